"""What a computing op is given in place of a run. It belongs to one VM, and holds no authority."""

from collections.abc import Iterator
from typing import Any, TypeVar

from secure_exec_cli.boundary.caller import Caller
from secure_exec_cli.boundary.wire import STEP_BYTES
from secure_exec_cli.errors import OpError
from secure_exec_cli.ops.table import op
from secure_exec_cli.system.lru import Lru

T = TypeVar("T")

_MOST_CHECKED_KEYS = 64
_WHAT = "open hashes, ciphers and compression streams"


class Computing:
    """The objects that are held for the guest between ops, such as hashers, ciphers and deflaters."""

    caller: Caller  # while the VM runs

    def __init__(self, last_handle: int = 0) -> None:
        self.checked_keys: Lru[bytes, Any] = Lru(most_entries=_MOST_CHECKED_KEYS)
        self._objects: dict[int, tuple[object, int]] = {}
        self._last_handle = last_handle

    def add(self, value: object, size: int) -> int:
        """Hold `value`, which takes at most `size` bytes, and give its handle."""
        self.caller.hold(size, _WHAT)
        self._last_handle += 1
        self._objects[self._last_handle] = value, size
        return self._last_handle

    def grow(self, handle: int, size: int) -> None:
        """Before a step after which the object may take `size` bytes."""
        value, before = self._objects[handle]
        if size > before:
            self.caller.hold(size - before, _WHAT)
            self._objects[handle] = value, size

    def find(self, handle: int, kind: type[T]) -> T:
        value, _ = self._objects.get(handle, (None, 0))
        if not isinstance(value, kind):
            raise OpError("ERR_INVALID_STATE", "The handle is not open")
        return value

    def take(self, handle: int, kind: type[T]) -> T:
        value = self.find(handle, kind)
        self.release(handle)
        return value

    def release(self, handle: int) -> None:
        if found := self._objects.pop(handle, None):
            self.caller.release(found[1])

    def fork(self) -> "Computing":
        """For a copy of the VM. It holds nothing, and never reuses a handle that the copy may have."""
        return Computing(self._last_handle)


def slices(run: Computing, data: bytes) -> Iterator[memoryview]:
    """`data` in pieces, with the limits checked between them."""
    view = memoryview(data)
    for start in range(0, len(data), STEP_BYTES):
        if start:
            run.caller.check_progress()
        yield view[start : start + STEP_BYTES]


@op("held.release")
def release(run: Computing, handle: int) -> None:
    run.release(handle)
