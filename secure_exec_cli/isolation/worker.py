"""Requests to a worker. Once it has read one, nothing that it says is trusted."""

import sys
import time
from collections.abc import Sequence
from typing import Any

from secure_exec_cli.boundary.guest_threads import THREAD_STACK_BYTES, interrupters
from secure_exec_cli.errors import WorkerLost, WorkerWasGone
from secure_exec_cli.isolation.exchange import WorkerExchange
from secure_exec_cli.isolation.process import WorkerChild, take_early
from secure_exec_cli.isolation.services import Services
from secure_exec_cli.isolation.sockets import CallersLine, WorkerSockets
from secure_exec_cli.limits import MIB
from secure_exec_cli.system.threads import ProcessLock
from secure_exec_cli.system.waiting import TICK_S, Check

_MOST_UNDROPPED = 100_000

# The cap on a worker's memory is a backstop against one that ignores the limits, and so is generous. It has
# Python and the spare VMs, and for each VM or request a snapshot, a stack and copies of what it handles.
_BASE_BYTES = 1024 * MIB
_BYTES_EACH = THREAD_STACK_BYTES + 80 * MIB
_COPIES = 3

_lock = ProcessLock()


class Worker:
    """Any number of threads may ask it at once. Each request has a line and a thread of its own."""

    patience_s: float

    def __init__(self, child: WorkerChild) -> None:
        self.child = child
        self.changes = self._requests = 0
        self._sockets = WorkerSockets(child)

    @property
    def is_lost(self) -> bool:
        return self.child.is_lost

    def ask(self, services: Services, request: str, *arguments: object) -> Sequence[Any]:
        if not self.child.layers:
            self.child.wait_until_ready(services.budget.check)
        self._count(+1)
        try:
            line = self._take_line(services.budget.check)
            exchange = WorkerExchange(self, line, services)
            try:
                return exchange.complete(request, arguments)
            finally:
                self._sockets.give_back(line, is_reusable=exchange.is_over)
        finally:
            self._count(-1)

    def sole_cpu_s(self) -> float | None:
        return self.child.take_cpu_s() if self._requests == 1 and sys.platform == "linux" else None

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

    def _count(self, change: int) -> None:
        with _lock:
            self._requests += change
            self.changes += 1
            (interrupters.add if self._requests else interrupters.discard)(self._sockets.interrupt)


class ThrowawayWorker(Worker):
    """For one request, with no VM. However many cores it uses, it is charged for one."""

    patience_s = 0

    def __init__(self, most_bytes: int | None, *, is_confined: bool) -> None:
        super().__init__(WorkerChild("apart", is_confined=is_confined))
        self.child.cap_memory(most_bytes and most_bytes + THREAD_STACK_BYTES)

    def sole_cpu_s(self) -> float:
        if self.child.is_over_memory_cap():
            self.lose("ran out of memory")
        return self.child.take_cpu_s()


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

    def drop(self, number: int) -> None:
        if self._sockets.drop(number) > _MOST_UNDROPPED:
            self.lose("stopped reading its orders")
        self._forgo(self._kept.pop(number))

    def retire(self) -> None:
        """End it as soon as it has no request and keeps nothing."""
        self._is_retired = True
        self._forgo(0)

    def _promise(self, size: int) -> int:
        size = _BYTES_EACH + _COPIES * size
        with _lock:
            self._promised_bytes += size
            if self._promised_bytes > self._cap_bytes and not self.is_lost:
                self._cap_bytes = self._promised_bytes
                self.child.cap_memory(_BASE_BYTES + self._cap_bytes)
        return size

    def _forgo(self, size: int) -> None:
        with _lock:
            self._promised_bytes -= size
            is_unused = self._is_retired and not self._promised_bytes
            if is_done := is_unused or (self.child.why_lost and not self._requests):
                self.lose("was closed")
        if is_done:
            self.close()
