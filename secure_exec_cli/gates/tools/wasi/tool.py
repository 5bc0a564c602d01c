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
from secure_exec_cli.isolation.tool import ToolInstance
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.system.green import thread_cpu_s
from secure_exec_cli.system.waiting import TICK_S, wait_until


class Streams(Protocol):
    """A tool's standard streams. Either method may block, and may raise `OSError` for the tool to see."""

    def read(self, max_bytes: int, /) -> bytes: ...

    def write(self, fd: Literal[1, 2], data: bytes, /) -> None: ...


class Shared(Capability):
    """What all the tools of a run have in common: one end, and one stream of random bytes."""

    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self.is_closed = False
        self.random_bytes = os.urandom if run.seed is None else random.Random(hex(run.seed)).randbytes

    def close(self) -> None:
        self.is_closed = True


class RunningTool:
    """Use it only on the thread that made it."""

    def __init__(self, run: RunContext, streams: Streams, stop: threading.Event) -> None:
        self.run = run
        self.streams = streams
        self.instance = ToolInstance(run.backend, run.budget)
        self._stop = stop
        self._started_cpu_s = self._charged_cpu_s = thread_cpu_s()
        self.shared = run.get(Shared)
        self._account_at = 0.0

    def account(self) -> None:
        self._account_at = time.monotonic() + TICK_S
        self.charge_cpu()
        self.run.budget.check_guests()

    def check(self) -> None:
        if time.monotonic() >= self._account_at:  # no interrupt reaches calls that are not in a loop
            self.account()
        if self.run.budget.pause and not self.why_killed():  # or its worker would seem slow to stop
            self.run.budget.stand_still()
        self.run.budget.check()
        if reason := self.why_killed():
            raise reason

    def why_killed(self) -> RunStopped | None:
        """The run itself may go on."""
        is_killed = self._stop.is_set() or self.shared.is_closed
        return RunStopped("ERR_CANCELLED", "The tool was killed") if is_killed else None

    def cpu_s(self) -> float:
        return thread_cpu_s() - self._started_cpu_s + self.instance.worker_cpu_s

    def charge_cpu(self) -> None:
        if threading.get_ident() == self.run.guest_thread:
            self.run.budget.charge_thread_cpu()
        else:
            before, self._charged_cpu_s = self._charged_cpu_s, thread_cpu_s()
            self.run.budget.charge_cpu(self._charged_cpu_s - before)

    @contextlib.contextmanager
    def files(self) -> Iterator[FileSystem]:
        """The run's files, which no other thread touches during the block."""
        wait_until(lambda seconds: self.run.lock.acquire(timeout=seconds), self.check)
        try:
            self.check()
            yield self.run.get(FileSystem)
        finally:
            self.run.lock.release()
