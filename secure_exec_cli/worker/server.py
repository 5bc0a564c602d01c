"""The worker's end of a line: it does what the caller requests, and asks the caller for all else."""

import marshal
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from secure_exec_cli.boundary import line as kinds
from secure_exec_cli.boundary import wire
from secure_exec_cli.boundary.caller import find_request
from secure_exec_cli.boundary.guest_threads import interrupters
from secure_exec_cli.boundary.line import LineEnd, describe_failure, failure_from, pack_message
from secure_exec_cli.boundary.wire import Part
from secure_exec_cli.worker.kept import drop

if TYPE_CHECKING:
    from secure_exec_cli.boundary.tool import ImportCall

# The caller is told of a smaller amount, and not asked. If that passes the limit, an interrupt follows.
_UNASKED_BYTES = 256 << 10


class RemoteCaller(LineEnd):
    """The `Caller` of each request on one line."""

    guest_bytes = 0
    spent: int | None = None
    interrupts = 0  # of the whole worker

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self._descriptor = descriptor
        self._counted_ns = 0
        self._seen_interrupts = 0

    def serve(self) -> None:
        """Until the caller closes the line."""
        with suppress(EOFError, OSError):
            while True:
                self._perform(*marshal.loads(self.receive(int)[0][2]))
        os.close(self._descriptor)

    def refuse(self, error: BaseException) -> None:
        """When it cannot have a thread."""
        with suppress(EOFError, OSError):
            self.receive(int)
            self._counted_ns = time.thread_time_ns()
            self._tell(kinds.RAISED, describe_failure(error))
        os.close(self._descriptor)

    def call_op(self, call: Sequence[Part]) -> Part:
        self._send_parts(kinds.OP, call)
        return self._await_answer()

    def note_op(self, call: Sequence[Part], *, can_wait: bool = False) -> None:
        (self._postpone if can_wait else self._send_parts)(kinds.OP_NOTE, call)

    def call_import(self, call: "ImportCall") -> int:
        self._send_parts(kinds.IMPORT, call.to_parts())
        while True:
            parts = self.receive(int)
            if self.heard.kind == kinds.RAISED:
                raise failure_from(wire.decode(parts, int))
            if answer := call.obey(parts):
                self.send(kinds.MEMORY, answer)  # the next message accounts for its CPU time
            elif self.heard.kind == kinds.RETURNED:
                return int(parts[0][1])

    def print(self, fd: int, data: str | bytes) -> None:
        self._postpone(kinds.SERVICE_NOTE, [*map(wire.encode, ("print", fd, data))])

    def check_in(self) -> None:
        self._seen_interrupts = RemoteCaller.interrupts
        self._ask("check_in")

    def check_progress(self) -> None:
        if self._seen_interrupts != RemoteCaller.interrupts:
            self.check_in()

    def check_room(self, size: int, what: str) -> None:
        if size > _UNASKED_BYTES:
            self._ask("check_room", min(size, wire.LARGEST_EXACT), what)

    def hold(self, size: int, what: str) -> None:
        if size > _UNASKED_BYTES:
            self._ask("hold", size, what)
        else:
            self._tell(kinds.SERVICE_NOTE, ("hold", size, what))

    def release(self, size: int) -> None:
        self._tell(kinds.SERVICE_NOTE, ("release", size))

    def ask_esbuild(self, request: bytes) -> bytes:
        return bytes(self._ask("ask_esbuild", request)[2])

    def offload(self, *arguments: object) -> object:
        return wire.decode([self._ask("offload", *arguments)], int)[0]

    def _perform(self, request: str, arguments: tuple[object, ...]) -> None:
        self._counted_ns, self._seen_interrupts = time.thread_time_ns(), RemoteCaller.interrupts
        self.guest_bytes, self.spent = 0, None
        try:
            kind, parts = kinds.RETURNED, [*map(wire.encode, find_request(request)(self, *arguments))]
        except BaseException as error:
            kind, parts = kinds.RAISED, [*map(wire.encode, describe_failure(error))]
        self._send_parts(kind, parts)
        if self.spent:
            drop(self.spent)

    def _ask(self, *values: object) -> Part:
        self._tell(kinds.SERVICE, values)
        return self._await_answer()

    def _tell(self, kind: int, values: Sequence[object]) -> None:
        self._send_parts(kind, [*map(wire.encode, values)])

    def _postpone(self, kind: int, parts: Sequence[Part]) -> None:
        """To wake the caller costs more than all else about a note."""
        if len(self.postponed) > wire.SHORT_BYTES:
            self._send_parts(kind, parts)
        else:
            self.postponed += b"".join(pack_message(kind, parts, 0, self.guest_bytes))

    def _send_parts(self, kind: int, parts: Sequence[Part]) -> None:
        before, self._counted_ns = self._counted_ns, time.thread_time_ns()
        self.send(kind, parts, self._counted_ns - before, self.guest_bytes)

    def _await_answer(self) -> Part:
        parts = self.receive(int)
        if self.heard.kind == kinds.RAISED:
            raise failure_from(wire.decode(parts, int))
        return parts[0]

    def _read(self, most_bytes: int) -> bytes:
        if data := os.read(self._descriptor, most_bytes):
            return data
        raise EOFError

    def _write(self, pieces: list[bytes | memoryview]) -> int:
        return os.writev(self._descriptor, pieces)


def _count_interrupt() -> None:
    RemoteCaller.interrupts += 1


interrupters.add(_count_interrupt)
