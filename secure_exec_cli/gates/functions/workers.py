"""The event loop on which async host functions run, for callers that have none."""

import os
from _queue import SimpleQueue
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from secure_exec_cli.system.threads import ProcessLock, start_real_thread

if TYPE_CHECKING:
    import asyncio

_loops: "dict[int, asyncio.AbstractEventLoop]" = {}  # by process: a fork has no thread to run its parent's
_lock = ProcessLock()


def shared_loop() -> "asyncio.AbstractEventLoop":
    """It lasts as long as the process, so a client that one call opens on it can serve the next."""
    with _lock:
        if os.getpid() not in _loops:
            _loops[os.getpid()] = start_event_loop(lambda loop: loop.run_forever())
        return _loops[os.getpid()]


def start_event_loop(run: "Callable[[asyncio.AbstractEventLoop], object]") -> "asyncio.AbstractEventLoop":
    """A real thread can run only one loop, and under gevent only one that it has made itself."""
    import asyncio

    made: SimpleQueue[asyncio.AbstractEventLoop | OSError] = SimpleQueue()

    def work() -> None:
        try:
            made.put(loop := asyncio.new_event_loop())
        except OSError as error:  # no descriptor can be had
            made.put(error)
        else:
            run(loop)

    start_real_thread(work)
    if isinstance(loop := made.get(), OSError):
        raise loop
    return loop


def cancel_task(task: "asyncio.Task[None]") -> None:
    with suppress(RuntimeError):  # its loop is closed
        task.get_loop().call_soon_threadsafe(task.cancel)
