"""The messages on a socket between the caller and its worker. A line serves one request at a time.

The caller sends a `REQUEST`, and the worker ends it with `RETURNED` or `RAISED`. In between, the worker may
ask for ops and services. The caller answers each in the same two ways, unless it was only a note.
"""

import io
import struct
from abc import ABC, abstractmethod
from collections.abc import Sequence

from secure_exec_cli.boundary.wire import SHORT_BYTES, SLOT, STEP_BYTES, Part, RoomCheck
from secure_exec_cli.errors import BadCall, OpError, RunStopped, StackExhausted, Trap

REQUEST, RETURNED, RAISED, OP, OP_NOTE, SERVICE, SERVICE_NOTE = range(7)
IMPORT, MEMORY = 7, 8  # only for a tool: see tool.py

# On the control socket, what the caller says: one of these, and the number of a kept object.
NEW_LINE, INTERRUPT, DROP = range(3)
ORDER = struct.Struct("<BQ")

# Its kind and its count of parts. From the worker, also the CPU nanoseconds that it has used since its last
# message, and the bytes that its guest holds. A slot for each part follows, and then their bytes.
HEADER = struct.Struct("<BBQQ")
_MOST_PARTS = 16
_MOST_BYTES = 2 << 32  # what the slots of a VM can point to
_CHUNK_BYTES = 1 << 16
_LONGEST_FAILURE = 2000


class Heading:
    kind = cpu_ns = guest_bytes = 0


class LineEnd(ABC):
    def __init__(self) -> None:
        self.heard = Heading()  # of the last message
        self.postponed = b""  # whole messages, which go before the next
        self._buffer = b""
        self._at = 0

    def send(self, kind: int, parts: Sequence[Part], cpu_ns: int = 0, guest_bytes: int = 0) -> None:
        unsent = pack_message(kind, parts, cpu_ns, guest_bytes)
        if self.postponed:
            unsent.insert(0, self.postponed)
            self.postponed = b""
        while (count := self._write(unsent)) < sum(map(len, unsent)):
            while count >= len(unsent[0]):
                count -= len(unsent.pop(0))
            unsent[0] = memoryview(unsent[0])[count:]

    def receive(self, check_room: RoomCheck) -> list[Part]:
        """If `check_room` raises, the message is passed over, and the next can still be read."""
        heard = self.heard
        heard.kind, count, heard.cpu_ns, heard.guest_bytes = HEADER.unpack(self._take(HEADER.size))
        if count > _MOST_PARTS:
            raise BadCall("a message has too many parts")
        if not count:
            return []
        slots = list(SLOT.iter_unpack(self._take(count * SLOT.size)))
        if (size := sum([slot[1] for slot in slots])) > SHORT_BYTES:
            self._admit(size, check_room)
        return [(kind, number, self._take(length) if length else b"") for kind, length, number in slots]

    @abstractmethod
    def _read(self, most_bytes: int) -> bytes:
        """At least one byte. Raises when there will be none."""

    @abstractmethod
    def _write(self, pieces: list[bytes | memoryview]) -> int:
        """The number of bytes that were written."""

    def _admit(self, size: int, check_room: RoomCheck) -> None:
        if size > _MOST_BYTES:
            raise BadCall("a message is too long")
        try:
            check_room(size)
        except Exception:
            for left in range(size, 0, -STEP_BYTES):
                self._take(min(left, STEP_BYTES))
            raise

    def _take(self, size: int) -> bytes:
        if size > _CHUNK_BYTES:
            return self._take_long(size)
        while (end := self._at + size) > len(self._buffer):
            self._buffer, self._at = self._buffer[self._at :] + self._read(_CHUNK_BYTES), 0
        start, self._at = self._at, end
        return self._buffer[start:end]

    def _take_long(self, size: int) -> bytes:
        """It takes memory only as the bytes come, and gives them up without a copy."""
        data = io.BytesIO()
        data.write(self._take(_CHUNK_BYTES))
        data.write(self._take(min(len(self._buffer) - self._at, size - _CHUNK_BYTES)))
        while left := size - data.tell():
            data.write(self._read(min(left, STEP_BYTES)))
        return data.getvalue()


def pack_message(kind: int, parts: Sequence[Part], cpu_ns: int, guest_bytes: int) -> list[bytes | memoryview]:
    head, pieces = HEADER.pack(kind, len(parts), cpu_ns, guest_bytes), []
    for kind, number, data in parts:
        head += SLOT.pack(kind, len(data), number)
        if data:
            pieces.append(data)
    return [head, *pieces]


def describe_failure(error: BaseException) -> tuple[str, ...]:
    """The values of a `RAISED` message."""
    if isinstance(error, OpError):
        return "OpError", error.message, error.code, error.name
    if isinstance(error, Trap | MemoryError | RunStopped):
        return type(error).__name__, str(error)
    return "RunStopped", f"{type(error).__name__}: {error}"


def failure_from(values: Sequence[object]) -> Exception:
    """No description can stand for a limit, a denial of the caller's, or any other kind of exception."""
    match [each[:_LONGEST_FAILURE] if type(each) is str else None for each in values]:
        case ["OpError", str(message), str(code), str(name)]:
            return OpError(code, message, name=name)
        case ["Trap", str(message)]:
            return Trap(message)
        case ["StackExhausted", str(message)]:
            return StackExhausted(message)
        case ["MemoryError", str(message)]:
            return MemoryError(message)
        case ["RunStopped", str(message)]:
            return RunStopped("ERR_INTERNAL", message)
    raise BadCall("a failure is of no known kind")
