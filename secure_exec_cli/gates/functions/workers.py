"""The event loop on which async host functions run, for callers that have none."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from secure_exec_cli.system.threads import ProcessLock, start_thread

if TYPE_CHECKING:
    import asyncio

_loops: "dict[int, asyncio.AbstractEventLoop]" = {}  # by process: a fork has no thread to run its parent's
_lock = ProcessLock()


def shared_loop() -> "asyncio.AbstractEventLoop":
    """It lasts as long as the process, so a client that one call opens on it can serve the next."""
    with _lock:
        if os.getpid() not in _loops:
            import asyncio

            start_thread((loop := asyncio.new_event_loop()).run_forever)
            _loops[os.getpid()] = loop
        return _loops[os.getpid()]


def cancel_task(task: "asyncio.Task[None]") -> None:
    with suppress(RuntimeError):  # its loop is closed
        task.get_loop().call_soon_threadsafe(task.cancel)
