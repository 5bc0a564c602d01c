"""What one run has used of its limits: the ledger of its memory, and its budget."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from operator import call
from typing import NoReturn

from secure_exec_cli.errors import RunStopped
from secure_exec_cli.limits import LIMITS, MIB, Limits, format_duration, format_size
from secure_exec_cli.system.green import thread_cpu_s

_LEAST_HOST_ALLOWANCE, _MOST_HOST_ALLOWANCE = 16 * MIB, 64 * MIB
_TIE_S = 0.05
_LONGEST_WRITE_S = 10


class Ledger:
    """All the memory that is charged to one run: that of its guests, and what the host holds for them.

    The guests, which are the snippet's VM and its tools, may use the whole limit. The host gets what they
    leave, and an allowance on top, so that a snippet that fills its VM can still import and hash.
    """

    def __init__(self, limit: int | None) -> None:
        self.guests: dict[object, Callable[[], int]] = {}  # how to measure each, since they grow unasked
        self.host_bytes = 0
        self.peak_guest_bytes = 0
        self._limit = math.inf if limit is None else limit
        self._total = self._limit + min(max(self._limit, _LEAST_HOST_ALLOWANCE), _MOST_HOST_ALLOWANCE)
        self.assured_bytes = min(self._limit, _MOST_HOST_ALLOWANCE)  # the host's, whatever the guests hold

    def room_for_guests(self) -> float:
        return min(self._limit, self._total - self.host_bytes) - self.guest_bytes()

    def room_for_host(self) -> float:
        """For one more thing, which may never be larger than the limit itself."""
        return min(self._limit, self.room_in_all())

    def room_in_all(self) -> float:
        return self._total - self.host_bytes - self.guest_bytes()

    def guest_bytes(self) -> int:
        total = sum(map(call, list(self.guests.values())))
        self.peak_guest_bytes = max(self.peak_guest_bytes, total)
        return total


class Budget:
    """The host's record of one run: its clock, its totals, and the first reason it was stopped.

    Any thread may use it. Once `stopped` is set it never changes, so a snippet cannot catch a limit.
    """

    pause: threading.Event | None = None  # while the clock stands still; set when that is over
    pauses = 0
    _paused_at = math.inf

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.started = time.monotonic()
        self.deadline = math.inf if limits.timeout is None else self.started + limits.timeout
        self.cpu_s = 0.0
        self.ledger = Ledger(limits.memory)
        self.stopped: RunStopped | None = None
        self.writing = threading.RLock()  # held during a write to a file that must not be left half done
        self._most_cpu_s = math.inf if limits.cpu is None else limits.cpu
        self._used: dict[str, int] = {}
        self._thread_cpu_s: dict[int, float] = {}
        self._wakers: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    def check(self) -> None:
        """Raise `RunStopped` if the run must not go on."""
        is_in_doubt = self.stopped or time.monotonic() >= self.deadline or self.cpu_s >= self._most_cpu_s
        if is_in_doubt and (reason := self.poll()):
            raise reason

    def stand_still(self) -> None:
        """Wait out a pause. The snippet's own code does, or it would have time for nothing."""
        if pause := self.pause:
            pause.wait()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Neither the block's time nor its thread's computing counts. For one thread at a time."""
        self.check()
        cpu_before_s = thread_cpu_s()
        with self._lock:
            self.pause = pause = threading.Event()
            self.pauses += 1
            self._paused_at, deadline, self.deadline = time.monotonic(), self.deadline, math.inf
        try:
            self.check()
            yield
        finally:
            with self._lock:
                waited_s = time.monotonic() - self._paused_at
                self.started += waited_s
                self.deadline = deadline + waited_s
                self.cpu_s -= thread_cpu_s() - cpu_before_s  # its thread is charged for all that it did
                self.pause, self._paused_at = None, math.inf
            pause.set()
        self.check()

    def elapsed_s(self) -> float:
        """Since the run began, less its pauses."""
        if not self.pauses:
            return time.monotonic() - self.started
        with self._lock:
            return min(time.monotonic(), self._paused_at) - self.started

    def check_time_for(self, seconds: float) -> None:
        """Stop the run now if work that cannot be interrupted would take it past its deadline."""
        if seconds > self.remaining_s():
            raise self.stop(self._time_limit("timeout", "time"))

    def poll(self) -> RunStopped | None:
        """The reason that the run must not go on, if there is one."""
        if self.stopped is None:
            if time.monotonic() >= self.deadline:
                self.stop(self._time_limit("timeout", "time"))
            elif self.remaining_cpu_s() <= 0 and not self._is_tied_with_deadline():
                self.stop(self._time_limit("cpu", "CPU time"))
        return self.stopped

    def remaining_s(self) -> float:
        """Seconds to the deadline; infinite when there is none."""
        return max(0.0, self.deadline - time.monotonic())

    def remaining_cpu_s(self) -> float:
        return self._most_cpu_s - self.cpu_s

    def remaining(self, key: str) -> float:
        limit: int | None = getattr(self.limits, key)
        return math.inf if limit is None else limit - self._used.get(key, 0)

    def used(self, key: str) -> int:
        return self._used.get(key, 0)

    def charge(self, key: str, amount: int) -> None:
        """Add to a running total before the work is done. Passing the limit stops the run."""
        with self._lock:
            total = self._used[key] = self._used.get(key, 0) + amount
        self.check_size(key, total)

    def check_size(self, key: str, amount: int) -> None:
        """Stop the run if one `amount` passes the limit."""
        limit: int | None = getattr(self.limits, key)
        if limit is not None and amount > limit:
            self.exceed(key)

    def hold(self, size: int, what: str) -> None:
        """Enter `size` bytes in the ledger, before the host takes them. They stay until they are released."""
        self.check_room(size, what)
        with self._lock:
            self.ledger.host_bytes += size

    def hold_many(self, size: int, what: str) -> None:
        """As `hold`, for a sum of things. Unlike one thing, that may be larger than the limit itself."""
        if size > self.ledger.room_in_all():
            self.exceed("memory", f" with {what}")
        with self._lock:
            self.ledger.host_bytes += size

    def release(self, size: int) -> None:
        with self._lock:
            self.ledger.host_bytes -= size

    def check_room(self, size: int, what: str) -> None:
        """Stop the run unless the host may take `size` bytes for one step. `what` they are for is shown."""
        ledger = self.ledger
        if ledger.host_bytes + size > ledger.assured_bytes and size > ledger.room_for_host():
            self.exceed("memory", f" with {what}")

    def check_guests(self) -> None:
        """Stop the run if its guests have grown past their share."""
        if self.ledger.room_for_guests() < 0:
            self.exceed("memory")

    def charge_cpu(self, seconds: float) -> None:
        with self._lock:
            self.cpu_s += seconds

    def charge_thread_cpu(self) -> None:
        """Charge what the calling thread has used since it last called this. Its first call is free."""
        thread, now = threading.get_ident(), thread_cpu_s()
        self.charge_cpu(max(now - self._thread_cpu_s.get(thread, now), 0))
        self._thread_cpu_s[thread] = now

    def check_progress(self) -> None:
        """As `check`, between the steps of the host's own computing."""
        self.charge_thread_cpu()
        self.check()

    def exceed(self, key: str, detail: str = "") -> NoReturn:
        """Stop the run because it passed the limit `key`. `detail` follows the limit in the message."""
        limit: int | None = getattr(self.limits, key)
        if limit is None:
            message = f"The run needed more {key} than the sandbox can give{detail}"
        else:
            amount = str(limit) if LIMITS[key].unit == "count" else format_size(limit)
            message = f"The run passed its {key} limit of {amount}{detail} (limits.{key})"
        raise self.stop(RunStopped(LIMITS[key].code, message))

    def stop(self, reason: RunStopped) -> RunStopped:
        """Record `reason` unless there is an earlier one, and return the one that counts."""
        with self._lock:
            if self.stopped is not None:
                return self.stopped
            self.stopped = reason
            wakers, self._wakers = self._wakers, []
            if self.pause:
                self.pause.set()
        for wake in wakers:
            wake()
        return reason

    def on_stop(self, wake: Callable[[], object]) -> None:
        """Call `wake` when the run is stopped, or now if it has been. It must not block or raise."""
        with self._lock:
            if self.stopped is None:
                self._wakers.append(wake)
                return
        wake()

    def wait_for_writes(self) -> None:
        """After `stop`, when no more can begin. Only a disk that does not answer takes the whole time."""
        if self.writing.acquire(timeout=_LONGEST_WRITE_S):
            self.writing.release()

    def forget_wakers(self) -> None:
        """At the end of the run. They refer back to it, and a cycle waits for the garbage collector."""
        self._wakers = []

    def _time_limit(self, key: str, what: str) -> RunStopped:
        amount = format_duration(getattr(self.limits, key) or 0)
        return RunStopped(LIMITS[key].code, f"The run passed its {what} limit of {amount} (limits.{key})")

    def _is_tied_with_deadline(self) -> bool:
        """esbuild works beside the run, so a `cpu` that follows `timeout` can run out a moment before it."""
        return self.limits.cpu == self.limits.timeout and self.remaining_s() < _TIE_S
