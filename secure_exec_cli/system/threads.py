"""The one way to start a thread. Threads are reused, and never hold up the process's exit.

Where gevent has patched threads, ours are greenlets.
"""

import _thread
import os
import threading
from _queue import SimpleQueue
from collections.abc import Callable

from secure_exec_cli.system.green import (
    end_hub,
    is_patched,
    new_queue,
    refuse_eventlet,
    unpatched,
    watch_exits,
)

Work = Callable[[], object]


class ProcessLock:
    """A lock for the life of the process. A fork gets a new one, since it may have caught this one held.

    It keeps out other threads, but not other greenlets, so the block must not wait.
    """

    def __init__(self) -> None:
        self._renew()
        os.register_at_fork(after_in_child=self._renew)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def _renew(self) -> None:
        self._lock = _thread.RLock()  # a signal handler or a finalizer may run inside the block


_stack_size_lock = ProcessLock()


class ThreadPool:
    """Starts each piece of work at once, on an idle thread or a new one. Make one for the whole process.

    A `ThreadPoolExecutor` would not do: one stuck job holds up the process's exit, and enough starve it.
    """

    def __init__(self, *, most_idle: int, stack_bytes: int = 0) -> None:
        self._most_idle = most_idle
        self._stack_bytes = stack_bytes
        self._idle: list[SimpleQueue[Work]] = []
        os.register_at_fork(after_in_child=self._idle.clear)

    def start(self, work: Work) -> None:
        """Start `work`, which must not raise. Raises `RuntimeError` if the system has no thread to give."""
        watch_exits()  # `work` may start a child
        if is_patched("threading"):
            _thread.start_new_thread(work, ())  # a greenlet, which is too cheap to keep
            return
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = self._add_thread()
        inbox.put(work)

    def _add_thread(self) -> SimpleQueue[Work]:
        refuse_eventlet("thread")
        inbox: SimpleQueue[Work] = new_queue()
        with _stack_size_lock:  # the size is a setting of the whole process
            usual = threading.stack_size(self._stack_bytes)
            try:
                threading.Thread(target=self._serve, args=(inbox,), name="secure-exec", daemon=True).start()
            finally:
                threading.stack_size(usual)
        return inbox

    def _serve(self, inbox: SimpleQueue[Work]) -> None:
        while True:
            inbox.get()()
            if len(self._idle) >= self._most_idle:
                break
            self._idle.append(inbox)
        end_hub()


start_thread = ThreadPool(most_idle=16).start


def start_real_thread(work: Work) -> None:
    """As `start_thread`, but never a greenlet."""

    def serve() -> None:
        work()
        end_hub()

    if is_patched("threading"):
        unpatched(_thread, "start_new_thread")(serve, ())
    else:
        start_thread(work)
