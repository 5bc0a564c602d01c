"""A sandbox's worker, from its start to its replacement."""

import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import PolicyError, UsageError, WorkerLost, WorkerWasGone
from secure_exec_cli.isolation.backend import Backend, IsolationChoice, Transport
from secure_exec_cli.isolation.esbuild import EsbuildPool
from secure_exec_cli.isolation.worker import SharedWorker
from secure_exec_cli.result import Layer
from secure_exec_cli.system.threads import ProcessLock

T = TypeVar("T")

_NO_CONFINEMENT = (
    'isolation = "process" needs seccomp, which this system does not offer. Leave it unset, and a command '
    'uses the layers that there are, or set it to "none"'
)

_lock = ProcessLock()


class WorkerBackend(Backend):
    """It shares neither its worker nor its esbuild with another."""

    def __init__(self, isolation: IsolationChoice) -> None:
        self.isolation = isolation
        self.esbuild = EsbuildPool(is_confined=True)
        self._current: list[SharedWorker] = []  # at most one
        weakref.finalize(self, _retire, self._current, self.esbuild).atexit = False

    def start_early(self, *, transpiles: bool) -> None:
        with suppress(WorkerLost, UsageError):  # the first run reports the failure
            self._current.append(SharedWorker(transpiles=transpiles))
        super().start_early(transpiles=transpiles)

    def prepare(self, budget: Budget) -> tuple[Layer, ...]:
        worker = self._worker()
        if not worker.layers:
            with budget.paused():  # the start of a worker is no part of a run
                worker.wait_until_ready(budget.check)
        if self.isolation == "process" and "seccomp" not in worker.layers:
            raise PolicyError(_NO_CONFINEMENT)
        return worker.layers

    def use(self, work: Callable[[Transport], T]) -> T:
        try:
            return work(self._worker())
        except WorkerWasGone:
            return work(self._worker())

    def separate(self) -> Backend:
        return WorkerBackend(self.isolation)

    def close(self) -> None:
        _retire(self._current, self.esbuild)

    def _worker(self) -> SharedWorker:
        with _lock:
            if not self._current or self._current[0].is_lost:
                _retire(self._current, self.esbuild)  # a lost worker may have taken over an esbuild
                self._current.append(SharedWorker())
            return self._current[0]


def _retire(workers: list[SharedWorker], esbuild: EsbuildPool) -> None:
    with _lock:
        while workers:
            workers.pop().retire()
    esbuild.close()
