"""Objects that the host holds for the guest between ops, such as hashers, ciphers and deflaters."""

from typing import TypeVar

from secure_exec_cli.errors import OpError
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import op

T = TypeVar("T")

_WHAT = "open hashes, ciphers and compression streams"


class Handles(Capability):
    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self._objects: dict[int, tuple[object, int]] = {}
        self._last_handle = 0

    def add(self, value: object, size: int) -> int:
        """Hold `value`, which takes at most `size` bytes, and give its handle."""
        self.run.budget.hold(size, _WHAT)
        self._last_handle += 1
        self._objects[self._last_handle] = value, size
        return self._last_handle

    def grow(self, handle: int, size: int) -> None:
        """Before a step after which the object may take `size` bytes."""
        value, before = self._objects[handle]
        if size > before:
            self.run.budget.hold(size - before, _WHAT)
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
        self.run.budget.release(self._objects.pop(handle, (None, 0))[1])

    def move_to(self, run: RunContext) -> None:
        super().move_to(run)
        run.budget.hold_many(sum(size for _, size in self._objects.values()), _WHAT)

    def fork(self) -> "Handles":
        """For a copy of the VM. It holds nothing, and never reuses a handle that the copy may have."""
        twin = Handles(self.run)
        twin._last_handle = self._last_handle
        return twin

    def close(self) -> None:
        self._objects.clear()


@op("held.release")
def release(run: RunContext, handle: int) -> None:
    run.get(Handles).release(handle)
