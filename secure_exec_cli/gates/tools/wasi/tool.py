"""What every WASI call is given: the running tool, with its share of the run's budgets."""

import contextlib
import os
import random
import threading
import time
from collections.abc import Iterator
from typing import Literal, Protocol

from secure_exec_cli.errors import RunStopped
from secure_exec_cli.gates.files.file_system import FileSystem
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.system.waiting import TICK_S
from secure_exec_cli.vm.wasi.instance import WasiInstance


class Streams(Protocol):
    """A tool's standard streams. Either method may block, and may raise `OSError` for the tool to see."""

    def read(self, max_bytes: int, /) -> bytes: ...

    def write(self, fd: Literal[1, 2], data: bytes, /) -> None: ...


class Killed(RunStopped):
    """The tool was told to stop. The run itself may go on."""

    def __init__(self) -> None:
        super().__init__("ERR_CANCELLED", "The tool was killed")


class Shared(Capability):
    """What all the tools of a run have in common: one memory limit, and one stream of random bytes."""

    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self.is_closed = False
        self.random_bytes = os.urandom if run.seed is None else random.Random(hex(run.seed)).randbytes
        self._instances: dict[WasiInstance, int] = {}
        self._lock = threading.Lock()
        run.check_shared_memory = self.check_memory

    @contextlib.contextmanager
    def counting(self, instance: WasiInstance, other_bytes: int) -> Iterator[None]:
        """`other_bytes` is what the host holds for the tool outside its linear memory."""
        with self._lock:
            self._instances[instance] = other_bytes
        try:
            yield
        finally:
            held = self.held_bytes()
            with self._lock:
                del self._instances[instance]
            self.run.budget.check_size("memory", held)

    def check_memory(self) -> None:
        """The snippet's VM grows without asking, so this is also called from its thread."""
        self.run.budget.check_size("memory", self.held_bytes())

    def held_bytes(self) -> int:
        """What the snippet and all its tools hold now."""
        with self._lock:
            if self.is_closed:  # and the snippet's VM may be gone
                return 0
            tools = sum(instance.peak_bytes() + other for instance, other in self._instances.items())
            total = self.run.guest_bytes() + tools
            self.run.peak_shared_bytes = max(self.run.peak_shared_bytes, total)
            return total

    def close(self) -> None:
        with self._lock:
            self.is_closed = True
        self.run.check_shared_memory = int


class RunningTool:
    """Use it only on the thread that made it."""

    def __init__(self, run: RunContext, streams: Streams, stop: threading.Event) -> None:
        self.run = run
        self.streams = streams
        self._stop = stop
        self._started_cpu_s = self._charged_cpu_s = time.thread_time()
        self.shared = run.get(Shared)
        self._account_at = 0.0

    def account(self) -> None:
        self._account_at = time.monotonic() + TICK_S
        self.charge_cpu()
        self.shared.check_memory()

    def check(self) -> None:
        if time.monotonic() >= self._account_at:  # no interrupt reaches calls that are not in a loop
            self.account()
        self.run.budget.check()
        if self._stop.is_set() or self.shared.is_closed:
            raise Killed

    def cpu_s(self) -> float:
        return time.thread_time() - self._started_cpu_s

    def charge_cpu(self) -> None:
        if threading.get_ident() == self.run.guest_thread:
            self.run.charge_thread_cpu()
        else:
            before, self._charged_cpu_s = self._charged_cpu_s, time.thread_time()
            self.run.budget.charge_cpu(self._charged_cpu_s - before)

    @contextlib.contextmanager
    def files(self) -> Iterator[FileSystem]:
        """The run's files, which no other thread touches during the block."""
        while not self.run.lock.acquire(timeout=TICK_S):
            self.check()
        try:
            self.check()
            yield self.run.get(FileSystem)
        finally:
            self.run.lock.release()
