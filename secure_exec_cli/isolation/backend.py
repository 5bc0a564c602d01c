"""Where a sandbox has work done that needs no authority. This one does it in the caller's own process."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from secure_exec_cli.boundary.caller import find_request
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import BadCall, OpError, WorkerLost
from secure_exec_cli.isolation.services import Services
from secure_exec_cli.limits import MIB
from secure_exec_cli.result import Layer

if TYPE_CHECKING:
    from secure_exec_cli.isolation.esbuild import EsbuildPool

# "available" is the commands' default: a worker, with as much confinement as the system has.
IsolationChoice = Literal["none", "available", "process"]

T = TypeVar("T")

_OFFLOAD_BASE_BYTES = 512 * MIB

new_number = itertools.count(1).__next__  # for something that a transport keeps, such as a VM


class Transport(Protocol):
    @property
    def is_lost(self) -> bool:
        """Whether all that it kept is gone."""

    def ask(self, services: Services, request: str, *arguments: object) -> Sequence[Any]:
        """What the request returns. Check it: it may be anything."""

    def keep(self, number: int, most_bytes: int) -> None:
        """Before the request that makes something under this number."""

    def drop(self, number: int) -> None:
        """From any thread, and from a finalizer."""


class _Directly:
    is_lost = False

    def ask(self, services: Services, request: str, *arguments: object) -> Sequence[Any]:
        return find_request(request)(services, *arguments)

    def keep(self, number: int, most_bytes: int) -> None:
        pass

    def drop(self, number: int) -> None:
        find_request("worker.kept:drop")(number)


class Backend:
    """Any number of threads may share it."""

    isolation: IsolationChoice = "none"

    def start_early(self, *, transpiles: bool) -> None:
        """Start its processes without waiting for them."""
        if transpiles:
            self.esbuild.warm_up()

    def prepare(self, budget: Budget) -> tuple[Layer, ...]:
        """At the start of a job. Gives the layers that are in force."""
        return ("wasm",)

    def use(self, work: Callable[[Transport], T]) -> T:
        """For work that needs nothing which a transport has kept."""
        return work(_DIRECTLY)

    def separate(self) -> "Backend":
        """One of the same kind that nothing of this one can have taken over. Close it after use."""
        return self

    def close(self) -> None:
        """End its processes, once they have no work and keep nothing. Later work starts others."""

    def ask(self, budget: Budget, request: str, *arguments: object) -> Sequence[Any]:
        return self.use(lambda transport: transport.ask(Services(self, budget), request, *arguments))

    def ask_apart(
        self, budget: Budget, most_bytes: int | None, request: str, *arguments: object
    ) -> Sequence[Any]:
        """In a worker of its own, for work that cannot be interrupted. Past its memory, `WorkerLost`."""
        from secure_exec_cli.isolation.worker import ThrowawayWorker

        with closing(ThrowawayWorker(most_bytes, is_confined=self.isolation != "none")) as worker:
            return worker.ask(Services(_NO_PROCESSES, budget), request, *arguments)

    def ask_esbuild(self, request: bytes, budget: Budget) -> bytes:
        return self.esbuild.ask(request, budget)

    def offload(self, arguments: Sequence[object], budget: Budget) -> object:
        most_bytes = budget.limits.memory and _OFFLOAD_BASE_BYTES + budget.limits.memory
        try:
            match self.ask_apart(budget, most_bytes, "compute.offload:perform", *arguments):
                case [bytes() | None as answer]:
                    return answer
        except WorkerLost:
            pass
        raise OpError("ERR_CRYPTO_OPERATION_FAILED", "The process that did the work ended without an answer")

    @cached_property
    def esbuild(self) -> "EsbuildPool":
        from secure_exec_cli.isolation.esbuild import EsbuildPool

        return EsbuildPool(is_confined=self.isolation != "none")


class _NoProcesses:
    def ask_esbuild(self, request: bytes, budget: Budget) -> bytes:
        raise BadCall("it asked for esbuild")

    def offload(self, arguments: Sequence[object], budget: Budget) -> object:
        raise BadCall("it asked for another worker")


_DIRECTLY, _NO_PROCESSES = _Directly(), _NoProcesses()
IN_PROCESS = Backend()


def backend_for(isolation: IsolationChoice) -> Backend:
    if isolation == "none":
        return IN_PROCESS
    from secure_exec_cli.isolation.worker_backend import WorkerBackend

    return WorkerBackend(isolation)
