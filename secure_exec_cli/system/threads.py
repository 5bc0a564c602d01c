"""The one way to start a thread. Threads are reused, and never hold up the process's exit."""

import os
import sys
import threading
from _queue import SimpleQueue
from collections.abc import Callable

from secure_exec_cli.errors import UsageError

Work = Callable[[], object]


def refuse_if_green(module: str) -> None:
    """A guest never yields to other green threads, so nothing would be left to keep its time."""
    gevent, eventlet = sys.modules.get("gevent.monkey"), sys.modules.get("eventlet.patcher")
    if gevent and gevent.is_module_patched(module):
        library = "gevent"
    elif eventlet and module == "threading" and eventlet.is_monkey_patched("thread"):
        library = "eventlet"
    else:
        return
    raise UsageError(
        f"{library} has replaced Python's {module} module, and secure-exec needs the real one to keep a "
        "run's limits. Start the secure-exec command from here instead, or use a process that is not patched"
    )


class ProcessLock:
    """A lock for the life of the process. A fork gets a new one, since it may have caught this one held."""

    def __init__(self) -> None:
        self._renew()
        os.register_at_fork(after_in_child=self._renew)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def _renew(self) -> None:
        self._lock = threading.RLock()  # a signal handler or a finalizer may run inside the block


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
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = self._add_thread()
        inbox.put(work)

    def _add_thread(self) -> SimpleQueue[Work]:
        refuse_if_green("threading")
        inbox: SimpleQueue[Work] = SimpleQueue()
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
                return
            self._idle.append(inbox)


start_thread = ThreadPool(most_idle=16).start
