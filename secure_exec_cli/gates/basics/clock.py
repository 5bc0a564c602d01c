"""The time that a snippet sees, in milliseconds. Limits never use it."""

import math
import time

from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import op
from secure_exec_cli.system import waiting


class Clock(Capability):
    _earlier_ms = 0.0

    def resume(self, elapsed_ms: float, idle_ms: float) -> None:
        """Go on from where the last call of a session ended, `idle_ms` ago."""
        self._earlier_ms = elapsed_ms + max(idle_ms, 0)

    def zero(self) -> float | None:
        """When it showed zero, by `time.monotonic`, if nothing else decides what it shows."""
        return None if self.run.ask else self.run.budget.started - self._earlier_ms / 1000

    def elapsed_ms(self) -> float:
        return self._earlier_ms + self.run.budget.elapsed_s() * 1000

    def date_ms(self) -> float:
        return time.time() * 1000

    def origin_ms(self) -> float:
        return self.date_ms() - self.elapsed_ms()

    def sleep(self, duration_ms: float) -> None:
        waiting.sleep(duration_ms / 1000, self.run.budget.check)

    def wait_for_task(self, timeout_ms: float) -> int | None:
        return self.run.tasks.wait(timeout_ms / 1000)


class VirtualClock(Clock):
    """The same in every run: it stands still while the snippet computes, and jumps over its waits."""

    ORIGIN_MS = 1_735_689_600_000  # 2025-01-01T00:00:00Z
    # A loop that waits by reading the clock must end. Reads beyond these move it, at about their real cost.
    _FREE_READS = 1000
    _READ_US = 5

    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self._elapsed_us = 0
        self._reads = 0

    def resume(self, elapsed_ms: float, idle_ms: float) -> None:
        self._elapsed_us = math.ceil(elapsed_ms * 1000)

    def zero(self) -> None:
        return None

    def elapsed_ms(self) -> float:
        self._reads += 1
        if self._reads > self._FREE_READS:
            self._elapsed_us += self._READ_US
        return self._elapsed_us / 1000

    def date_ms(self) -> float:
        return self.ORIGIN_MS + self.elapsed_ms()

    def origin_ms(self) -> float:
        return self.ORIGIN_MS

    def sleep(self, duration_ms: float) -> None:
        if duration_ms >= 2**53:
            super().sleep(duration_ms)
        elif duration_ms > 0:
            self._elapsed_us += math.ceil(duration_ms * 1000)
            self._reads = 0

    def wait_for_task(self, timeout_ms: float) -> int | None:
        # A request that is under way gets its real time, or every timeout would beat it.
        pauses = self.run.budget.pauses
        ticket = super().wait_for_task(timeout_ms) if self.run.tasks.open_count else None
        if ticket is None and pauses == self.run.budget.pauses:
            self.sleep(timeout_ms)
        return ticket


@op("clock.elapsed")
def elapsed(run: RunContext) -> float:
    """Since the run began. It never goes back."""
    return run.get(Clock).elapsed_ms()


@op("clock.date")
def date(run: RunContext) -> float:
    return run.get(Clock).date_ms()


@op("clock.origin")
def origin(run: RunContext) -> float:
    """The date at which the run began."""
    return run.get(Clock).origin_ms()


@op("clock.sleep")
def sleep(run: RunContext, duration_ms: float) -> None:
    """Block the guest, as `Atomics.wait` does."""
    run.get(Clock).sleep(duration_ms)
