"""Requests to a worker. Once it has read one, nothing that it says is trusted."""

import os
import sys
import time
from collections.abc import Sequence
from typing import Any

from secure_exec_cli.boundary.guest_threads import THREAD_STACK_BYTES, interrupters
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import WorkerLost, WorkerWasGone
from secure_exec_cli.isolation.cpu_meter import CpuMeter
from secure_exec_cli.isolation.exchange import WorkerExchange
from secure_exec_cli.isolation.process import WorkerChild, take_early
from secure_exec_cli.isolation.services import Services
from secure_exec_cli.isolation.sockets import CallersLine, WorkerSockets, lock
from secure_exec_cli.limits import MIB
from secure_exec_cli.system.waiting import TICK_S, Check

_MOST_UNDROPPED = 100_000

# The cap on a worker's memory is a backstop against one that ignores the limits, and so is generous. It has
# Python and the spare VMs, and for each VM or request a snapshot, a stack and copies of what it handles.
_BASE_BYTES = 1024 * MIB
_BYTES_EACH = THREAD_STACK_BYTES + 80 * MIB
_COPIES = 3

_busy: set["Worker"] = set()  # with a request under way
os.register_at_fork(after_in_child=_busy.clear)  # those runs are the parent's to stop


class Worker:
    """Any number of threads may ask it at once. Each request has a line and a thread of its own."""

    patience_s: float
    _is_measurable = sys.platform == "linux"

    def __init__(self, child: WorkerChild) -> None:
        self.child = child
        self._meters: dict[Budget, CpuMeter] = {}  # of the runs that have a request under way
        self._measured: CpuMeter | None = None  # it has been the only one since the last measure
        self._exchanges: set[WorkerExchange] = set()
        self._sockets = WorkerSockets(child)

    @property
    def is_lost(self) -> bool:
        return self.child.is_lost

    def ask(self, services: Services, request: str, *arguments: object) -> Sequence[Any]:
        if not self.child.layers:
            self.child.wait_until_ready(services.budget.check)
        meter = self._enter(budget := services.budget)
        try:
            line = self._take_line(budget.check)
            self._exchanges.add(exchange := WorkerExchange(self, line, services, meter))
            try:
                return exchange.complete(request, arguments)
            finally:
                self._exchanges.discard(exchange)
                self._sockets.give_back(line, is_reusable=exchange.is_over)
        finally:
            self._leave(budget, meter)

    def measure(self) -> None:
        """Its word on CPU time is taken only while one run's cannot be told from another's."""
        with lock:
            if len(self._meters) != 1 or not self._is_measurable or self.is_lost:
                return
            [meter], seconds = self._meters.values(), self.child.take_cpu_s()
            was_alone, self._measured = self._measured is meter, meter
        if was_alone:
            meter.count(measured_s=seconds)
        else:
            meter.level()

    def lose(self, why: str = "") -> WorkerLost:
        return self.child.lose(why)

    def close(self) -> None:
        self.child.close()

    def _take_line(self, check: Check) -> CallersLine:
        while not self.child.why_lost:
            if line := self._sockets.take_line():
                return line
            check()
            time.sleep(TICK_S)
        raise WorkerWasGone(self.child.why_lost)

    def _enter(self, budget: Budget) -> CpuMeter:
        with lock:
            if not (meter := self._meters.get(budget)):
                meter = self._meters[budget] = CpuMeter(budget)
                self._measured = None
                _busy.add(self)
            meter.requests += 1
        return meter

    def _leave(self, budget: Budget, meter: CpuMeter) -> None:
        if self._measured is meter:
            self.measure()
        with lock:
            meter.requests -= 1
            if not meter.requests:
                del self._meters[budget]
                self._measured = None
            if not self._meters:
                _busy.discard(self)

    def _interrupt(self) -> None:
        self._sockets.interrupt()
        self.measure()  # the run's own thread may be waiting in an op
        if self.is_lost:
            for exchange in self._exchanges.copy():
                exchange.abandon()


def _interrupt_busy() -> None:
    for worker in _busy.copy():
        worker._interrupt()


interrupters.add(_interrupt_busy)


class ThrowawayWorker(Worker):
    """For one request, with no VM. However many cores it uses, it is charged for one."""

    patience_s = 0
    _is_measurable = True

    def __init__(self, most_bytes: int | None, *, is_confined: bool) -> None:
        super().__init__(WorkerChild("apart", is_confined=is_confined))
        self.child.cap_memory(most_bytes and most_bytes + THREAD_STACK_BYTES)

    def measure(self) -> None:
        if self.child.is_over_memory_cap():
            self.lose("ran out of memory")
        super().measure()


class SharedWorker(Worker):
    """For all the runs and sessions of one sandbox."""

    patience_s = 1.0  # far longer than any step of native code, since its other runs would die with it

    def __init__(self) -> None:
        super().__init__(take_early() or WorkerChild("javascript"))
        self._kept: dict[int, int] = {}  # the bytes that each may take
        self._promised_bytes = self._cap_bytes = 0
        self._is_retired = False

    def ask(self, services: Services, request: str, *arguments: object) -> Sequence[Any]:
        size = self._promise(services.budget.limits.memory or 1 << 32)
        try:
            return super().ask(services, request, *arguments)
        finally:
            self._forgo(size)

    def keep(self, number: int, most_bytes: int) -> None:
        self._kept[number] = self._promise(most_bytes)

    def drop(self, number: int, *, is_spent: bool = False) -> None:
        self._forgo(self._kept.pop(number))  # first, since the run's caller may be about to close it
        if not is_spent and self._sockets.drop(number) > _MOST_UNDROPPED:
            self.lose("stopped reading its orders")

    def retire(self) -> None:
        """End it as soon as it has no request and keeps nothing."""
        self._is_retired = True
        self._forgo(0)

    def _promise(self, size: int) -> int:
        size = _BYTES_EACH + _COPIES * size
        with lock:
            self._promised_bytes += size
            if self._promised_bytes > self._cap_bytes and not self.is_lost:
                self._cap_bytes = self._promised_bytes
                self.child.cap_memory(_BASE_BYTES + self._cap_bytes)
        return size

    def _forgo(self, size: int) -> None:
        with lock:
            self._promised_bytes -= size
            is_unused = self._is_retired and not self._promised_bytes
            if is_done := is_unused or (self.child.why_lost and not self._meters):
                self.lose("was closed")
        if is_done:
            self.close()
