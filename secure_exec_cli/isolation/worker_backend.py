"""A sandbox's worker, from its start to its replacement."""

import weakref
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import Any, TypeVar, cast

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import BadCall, PolicyError, RunStopped, WorkerLost, WorkerWasGone
from secure_exec_cli.isolation.backend import Backend, IsolationChoice, Transport, new_number
from secure_exec_cli.isolation.esbuild import EsbuildPool
from secure_exec_cli.isolation.services import Services
from secure_exec_cli.isolation.sockets import lock
from secure_exec_cli.isolation.worker import SharedWorker, ThrowawayWorker
from secure_exec_cli.result import Layer

T = TypeVar("T")

_NO_CONFINEMENT = (
    'isolation = "process" needs seccomp, which this system does not offer. Leave it unset, and a command '
    'uses the layers that there are, or set it to "none"'
)


class WorkerBackend(Backend):
    """It shares neither its worker nor its esbuild with another."""

    def __init__(self, isolation: IsolationChoice) -> None:
        super().__init__(isolation)
        self._current: list[SharedWorker] = []  # at most one
        weakref.finalize(self, _retire, self._current, self.esbuild).atexit = False

    def __reduce__(self) -> tuple[object, ...]:
        """A copy of a sandbox has processes of its own."""
        return WorkerBackend, (self.isolation,)

    def prepare(self, budget: Budget) -> tuple[Layer, ...]:
        self._retire_if_lost()
        with lock:
            worker = self._worker()
            if is_starting := not (child := worker.child).layers:
                worker.keep(claim := new_number(), 0)  # so that a `close` leaves it until it has started
        if is_starting:
            try:
                with budget.paused():  # the start of a worker is no part of a run
                    child.wait_until_ready(budget.check)
            finally:
                worker.drop(claim, is_spent=True)
        if self.isolation == "process" and "seccomp" not in child.layers:
            raise PolicyError(_NO_CONFINEMENT)
        return cast(tuple[Layer, ...], child.layers)

    def use(self, work: Callable[[Transport], T]) -> T:
        with suppress(WorkerWasGone):
            return work(self._worker())
        self._retire_if_lost()
        try:
            return work(self._worker())
        except WorkerWasGone as gone:  # `work` may be a step of a run, which must not be tried again for this
            raise WorkerLost(gone.why) from None

    def separate(self) -> Backend:
        return WorkerBackend(self.isolation)

    def close(self) -> None:
        _retire(self._current, self.esbuild)

    def ask_apart(
        self,
        budget: Budget,
        most_bytes: int | None,
        request: str,
        *arguments: object,
        kind: type[Services] = Services,
    ) -> Sequence[Any]:
        return ask_throwaway(True, budget, most_bytes, kind, request, *arguments)

    def _retire_if_lost(self) -> None:
        with lock:
            if not (self._current and self._current[0].is_lost):
                return
            lost = self._current.pop()
            self.esbuild.close()  # it may have taken over one of these too
        lost.retire()

    def _worker(self) -> SharedWorker:
        with lock:
            if not self._current:
                self._current.append(SharedWorker())
            return self._current[0]


def ask_throwaway(
    is_confined: bool,
    budget: Budget,
    most_bytes: int | None,
    kind: type[Services],
    request: str,
    *arguments: object,
) -> Sequence[Any]:
    """`WorkerLost` means that the work killed it. If there was none to try, the run is stopped."""
    try:
        worker = ThrowawayWorker(most_bytes, is_confined=is_confined)
    except WorkerLost as lost:
        raise budget.stop(RunStopped("ERR_INTERNAL", str(lost))) from None
    with closing(worker):
        return worker.ask(kind(_NoProcesses(), budget), request, *arguments)


class _NoProcesses:
    def ask_esbuild(self, request: bytes, budget: Budget) -> bytes:
        raise BadCall("it asked for esbuild")

    def offload(self, arguments: Sequence[object], budget: Budget) -> object:
        raise BadCall("it asked for another worker")


def _retire(workers: list[SharedWorker], esbuild: EsbuildPool) -> None:
    with lock:
        retired, workers[:] = workers.copy(), []
    esbuild.close()
    for worker in retired:
        worker.retire()
