"""All that one request may have of the caller. It is the same whether it asks directly or over a line."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from secure_exec_cli.boundary import wire
from secure_exec_cli.boundary.wire import Part
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import BadCall, RunStopped

if TYPE_CHECKING:
    from secure_exec_cli.boundary.line import LineEnd
    from secure_exec_cli.boundary.tool import ImportCall

_LONGEST_WHAT = 100


class Processes(Protocol):
    """The backend's part: it starts what a worker cannot."""

    def ask_esbuild(self, request: bytes, budget: Budget) -> bytes: ...

    def offload(self, arguments: Sequence[object], budget: Budget) -> object: ...


class Services:
    """For a request that runs no guest, and so has no ops."""

    guest_bytes = 0
    spent: int | None = None
    held_bytes = 0
    worker_cpu_s = 0.0  # by the worker's own word

    def __init__(self, processes: Processes, budget: Budget) -> None:
        self.budget = budget
        self._processes = processes

    def serve(self, values: list[Any]) -> object:
        """A service that a worker asked for, with whatever it sent."""
        match values:
            case ["check_in"]:
                self.check_in()
            case ["print", int(fd), str(data) | bytes(data)] if fd in (1, 2):
                self.print(fd, data)
            case ["check_room", int(size), str(what)]:
                self.check_room(size, what[:_LONGEST_WHAT])
            case ["hold", int(size), str(what)] if size >= 0:
                self.hold(size, what[:_LONGEST_WHAT])
            case ["release", int(size)] if 0 <= size <= self.held_bytes:
                self.release(size)
            case ["ask_esbuild", bytes(request)]:
                return self.ask_esbuild(request)
            case ["offload", *arguments]:
                return self.offload(*arguments)
            case _:
                raise BadCall("it asked for a service that there is not")
        return None

    def check_message(self, size: int) -> None:
        self.budget.check_room(size, "the size of what it handed to the host")

    def poll(self) -> RunStopped | None:
        """The reason that it must end, if there is one."""
        return self.budget.poll()

    def call_op(self, call: Sequence[Part]) -> Part:
        raise BadCall("it called an op, and runs no guest")

    def note_op(self, call: Sequence[Part], *, can_wait: bool = False) -> None:
        if self.call_op(call)[0] != wire.NOTHING:
            raise BadCall("it did not wait for the answer of an op")

    def call_import(self, call: "ImportCall") -> int:
        raise BadCall("it called an import, and runs no tool")

    def serve_import(self, parts: list[Part], line: "LineEnd") -> list[Part]:
        """The same, when it comes over a line."""
        raise BadCall("it called an import, and runs no tool")

    def print(self, fd: int, data: str | bytes) -> None:
        raise BadCall("it printed, and runs no guest")

    def check_in(self) -> None:
        self.budget.check_progress()

    def check_progress(self) -> None:
        self.budget.check_progress()

    def check_room(self, size: int, what: str) -> None:
        self.budget.check_room(size, what)

    def hold(self, size: int, what: str) -> None:
        self.budget.hold(size, what)
        self.held_bytes += size

    def release(self, size: int) -> None:
        self.budget.release(size)
        self.held_bytes -= size

    def ask_esbuild(self, request: bytes) -> bytes:
        return self._processes.ask_esbuild(request, self.budget)

    def offload(self, *arguments: object) -> object:
        return self._processes.offload(arguments, self.budget)
