"""Where host functions run: threads that are reused, and one event loop for callers that have none."""

import os
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from secure_exec_cli.system.threads import ThreadPool, Work

if TYPE_CHECKING:
    import asyncio

_loop: "asyncio.AbstractEventLoop | None" = None
_loop_lock = threading.Lock()


def _start_thread(serve: Work) -> None:
    threading.Thread(target=serve, name="secure-exec function", daemon=True).start()


start_on_worker = ThreadPool(_start_thread, most_idle=16).start


def shared_loop() -> "asyncio.AbstractEventLoop":
    """It lasts as long as the process, so a client that one call opens on it can serve the next."""
    global _loop
    with _loop_lock:
        if _loop is None:
            import asyncio

            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="secure-exec loop", daemon=True).start()
        return _loop


def cancel_task(task: "asyncio.Task[None]") -> None:
    with suppress(RuntimeError):  # its loop is closed
        task.get_loop().call_soon_threadsafe(task.cancel)


def _after_fork() -> None:
    global _loop, _loop_lock
    _loop, _loop_lock = None, threading.Lock()


os.register_at_fork(after_in_child=_after_fork)
