"""Where a sandbox has work done that needs no authority."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, TypeVar

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import OpError, WorkerLost
from secure_exec_cli.isolation.esbuild import EsbuildPool
from secure_exec_cli.isolation.services import Services
from secure_exec_cli.limits import MIB
from secure_exec_cli.result import Layer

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

    def drop(self, number: int, *, is_spent: bool = False) -> None:
        """From any thread, and from a finalizer. A worker has already dropped what it found to be spent."""


class Backend(ABC):
    """Any number of threads may share it."""

    def __init__(self, isolation: IsolationChoice) -> None:
        self.isolation = isolation
        self.esbuild = EsbuildPool(is_confined=isolation != "none")

    @abstractmethod
    def prepare(self, budget: Budget) -> tuple[Layer, ...]:
        """At the start of a job. Gives the layers that are in force."""

    @abstractmethod
    def use(self, work: Callable[[Transport], T]) -> T:
        """For work that needs nothing which a transport has kept."""

    @abstractmethod
    def separate(self) -> "Backend":
        """One of the same kind that nothing of this one can have taken over. Close it after use."""

    @abstractmethod
    def close(self) -> None:
        """End its processes, once they have no work and keep nothing. Later work starts others."""

    @abstractmethod
    def ask_apart(
        self,
        budget: Budget,
        most_bytes: int | None,
        request: str,
        *arguments: object,
        kind: type[Services] = Services,
    ) -> Sequence[Any]:
        """In a worker of its own, for work that cannot be interrupted. Past its memory, `WorkerLost`."""

    def ask(self, budget: Budget, request: str, *arguments: object) -> Sequence[Any]:
        return self.use(lambda transport: transport.ask(Services(self, budget), request, *arguments))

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
