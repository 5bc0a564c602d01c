"""A worker process, as its caller sees it. Once it has read a request, nothing that it says is trusted."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from secure_exec_cli.boundary.guest_threads import THREAD_STACK_BYTES, interrupters
from secure_exec_cli.errors import WorkerLost, WorkerWasGone
from secure_exec_cli.isolation.exchange import Exchange
from secure_exec_cli.isolation.services import Services
from secure_exec_cli.isolation.sockets import CallersLine, WorkerSockets
from secure_exec_cli.limits import MIB
from secure_exec_cli.result import Layer
from secure_exec_cli.system.assets import PACKAGE, cache_home
from secure_exec_cli.system.children import Child
from secure_exec_cli.system.spawn import python_path
from secure_exec_cli.system.threads import ProcessLock
from secure_exec_cli.system.waiting import TICK_S, Check, ready, wait_until

_BOOT = (
    "import gc, sys; gc.disable(); sys.path.append(sys.argv[1]); "
    "from secure_exec_cli.worker.main import main; main()"
)
_LOADER_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")  # some builds of Python cannot start without
_LONGEST_START_S = 120.0  # it may have to compile the engine
_DYING_S = 0.25
_MOST_UNDROPPED = 100_000

# The cap on a worker's memory is a backstop against one that ignores the limits, and so is generous. It has
# Python and the spare VMs, and for each VM or request a snapshot, a stack and copies of what it handles.
_BASE_BYTES = 1024 * MIB
_BYTES_EACH = THREAD_STACK_BYTES + 80 * MIB
_COPIES = 3

_lock = ProcessLock()


class Worker(Child):
    """Any number of threads may ask it at once. Each request has a line and a thread of its own."""

    patience_s: float

    def __init__(self, role: str, *, is_confined: bool) -> None:
        """Raises `WorkerLost`."""
        self.layers: tuple[Layer, ...] = ()  # once it is ready
        self.changes = self._requests = 0
        self._why_lost = ""
        self._started_at = time.monotonic()
        flags = ["-I", "-S", *["-B"] * sys.dont_write_bytecode]  # -I would ignore the variable that says so
        settings = [os.path.dirname(PACKAGE), role, "confined" * is_confined, cache_home()]
        settings += filter(os.path.isabs, map(str, sys.path))
        env = {name: os.environ[name] for name in _LOADER_VARIABLES if name in os.environ}
        try:
            argv = [python_path(), *flags, "-c", _BOOT, *settings]
            self._sockets = sockets = WorkerSockets()
            super().__init__(argv, env, stdin=sockets.theirs.fileno(), is_urgent=True)
        except OSError as error:
            raise WorkerLost(f"could not be started: {error.strerror or error}") from None
        sockets.close_end(sockets.theirs)

    @property
    def is_lost(self) -> bool:
        return bool(self._why_lost) or self.status is not None

    def wait_until_ready(self, check: Check) -> None:
        def is_ready_within(seconds: float) -> bool:
            if not self._why_lost:
                ready(seconds, read=[self._sockets.control.fileno()])
            with _lock, suppress(BlockingIOError):
                self.layers = self.layers or self._read_layers()
            return bool(self.layers)

        wait_until(is_ready_within, check)

    def ask(self, services: Services, request: str, *arguments: object) -> Sequence[Any]:
        if not self.layers:
            self.wait_until_ready(services.budget.check)
        self._count(+1)
        try:
            line = self._take_line(services.budget.check)
            exchange = Exchange(self, line, services)
            try:
                return exchange.complete(request, arguments)
            finally:
                self._sockets.give_back(line, is_reusable=exchange.is_over)
        finally:
            self._count(-1)

    def sole_cpu_s(self) -> float | None:
        return self.take_cpu_s() if self._requests == 1 and sys.platform == "linux" else None

    def lose(self, why: str = "") -> WorkerLost:
        """Kill it. With no reason given, it has ended or hung up by itself."""
        if not (why or self._why_lost):
            self.wait(_DYING_S)
            why = "hung up" if self.status is None else self.describe_exit()
        self._why_lost = self._why_lost or why
        self.kill()
        return WorkerLost(self._why_lost)

    def close(self, grace_s: float = 0) -> None:
        self._why_lost = self._why_lost or "was closed"
        super().close(grace_s)
        self._sockets.close()

    def _read_layers(self) -> tuple[Layer, ...]:
        """It has read nothing untrusted yet, so this much can be believed."""
        if time.monotonic() > self._started_at + _LONGEST_START_S:
            self.lose("did not start in time")
        if not (self._why_lost or (report := self._sockets.control.recv(100).decode())):
            self.wait(_DYING_S)
            self.pump(0)
            last_words = self.stderr_tail.decode(errors="replace").strip().rpartition("\n")[2]
            self.lose(f"could not be started: {last_words or 'it ' + self.describe_exit()}")
        if self._why_lost:
            raise self.lose()
        return tuple(report.split())  # type: ignore[arg-type]

    def _take_line(self, check: Check) -> CallersLine:
        while not self._why_lost:
            if line := self._sockets.take_line():
                return line
            check()
            time.sleep(TICK_S)
        raise WorkerWasGone(self._why_lost)

    def _count(self, change: int) -> None:
        with _lock:
            self._requests += change
            self.changes += 1
            (interrupters.add if self._requests else interrupters.discard)(self._sockets.interrupt)

    def _disown(self) -> None:
        super()._disown()
        self._why_lost = "belongs to the process that this one was forked from"
        self._sockets.close()


class ThrowawayWorker(Worker):
    """For one request, with no VM. However many cores it uses, it is charged for one."""

    patience_s = 0

    def __init__(self, most_bytes: int | None, *, is_confined: bool) -> None:
        super().__init__("apart", is_confined=is_confined)
        self.cap_memory(most_bytes and most_bytes + THREAD_STACK_BYTES)

    def sole_cpu_s(self) -> float:
        if self.is_over_memory_cap():
            self.lose("ran out of memory")
        return self.take_cpu_s()


class SharedWorker(Worker):
    """For all the runs and sessions of one sandbox."""

    patience_s = 1.0  # far longer than any step of native code, since its other runs would die with it

    def __init__(self, *, transpiles: bool = False) -> None:
        self._kept: dict[int, int] = {}  # the bytes that each may take
        self._promised_bytes = self._cap_bytes = 0
        self._is_retired = False
        super().__init__("typescript" if transpiles else "javascript", is_confined=True)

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
                self.cap_memory(_BASE_BYTES + self._cap_bytes)
        return size

    def _forgo(self, size: int) -> None:
        with _lock:
            self._promised_bytes -= size
            is_unused = self._is_retired and not self._promised_bytes
            if is_done := is_unused or (self._why_lost and not self._requests):
                self._why_lost = self._why_lost or "was closed"
        if is_done:
            self.close()
