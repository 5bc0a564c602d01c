"""Waits that can be given up: each goes in short steps, with a check between them that may raise."""

import select
import sys
import time
from collections.abc import Callable, Collection

from secure_exec_cli.system.green import new_poller, thread_cpu_s

# How soon a wait that is part of a run notices a limit or a cancellation.
TICK_S = 0.005
# For any other wait. A signal that lands on another thread is handled only when the step ends.
SLOW_TICK_S = 0.1

_FD_SETSIZE = 1024

Check = Callable[[], object]  # called between the steps of long work, and raises to end it


def wait_until(attempt: Callable[[float], object], check: Check, tick_s: float = TICK_S) -> None:
    """`attempt` blocks for at most the seconds that it is given, and answers whether the wait is over."""
    while not attempt(tick_s):
        check()


def sleep(seconds: float, check: Check) -> None:
    wake_at = time.monotonic() + seconds
    while (remaining_s := wake_at - time.monotonic()) > 0:
        check()
        time.sleep(min(remaining_s, TICK_S))


def cpu_deadline(seconds: float) -> Check:
    """Raises `TimeoutError` once this thread has computed for `seconds`, however busy the machine is."""
    due = thread_cpu_s() + seconds

    def check() -> None:
        if thread_cpu_s() >= due:
            raise TimeoutError

    return check


def ready(seconds: float | None, *, read: Collection[int] = (), write: Collection[int] = ()) -> list[int]:
    """The descriptors that can be used without blocking, once there is one or the time is up."""
    # The poll of macOS does not support terminals, and select does not support high numbers.
    if sys.platform == "darwin" and all(fd < _FD_SETSIZE for fd in (*read, *write)):
        readable, writable, _ = select.select(read, write, (), seconds)
        return readable + writable
    poller = new_poller()
    for fd in read:
        poller.register(fd, select.POLLIN)
    for fd in write:
        poller.register(fd, select.POLLOUT)
    return [fd for fd, _ in poller.poll(None if seconds is None else seconds * 1000)]
