"""The one way to start a thread. Threads are reused, and never hold up the process's exit.

gevent may patch the process at any time, so each primitive is chosen when it is needed. Where it has patched
threads, ours are greenlets. Where it has not, they are real. Either way, whoever waits lets others run.
"""

import _thread
import os
import sys
import threading
import time
from _queue import Empty, SimpleQueue
from collections import OrderedDict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any, Generic, TypeVar, cast

from secure_exec_cli.errors import UsageError

T = TypeVar("T")
Work = Callable[[], object]

_LONGEST_WAIT_S = 3600.0  # gevent takes a wait with no end for a deadlock
_MOST_REAPED = 1024
# Kept on each greenlet that has asked for it: its CPU time, less the real thread's while it is running.
_CPU_OFFSET = "secure_exec_cpu_offset_s"

reaped_by_gevent: OrderedDict[int, int] = OrderedDict()  # the wait status of each process


def is_patched(module: str = "") -> bool:
    """Whether gevent has patched `module`, or with no name, anything."""
    monkey = sys.modules.get("gevent.monkey")
    return bool(monkey and (monkey.is_module_patched(module) if module else monkey.is_anything_patched()))


def unpatched(module: ModuleType, name: str) -> Any:
    monkey = sys.modules.get("gevent.monkey")
    return monkey.get_original(module.__name__, name) if monkey else getattr(module, name)


def watch_exits() -> None:
    """Once the application has started a child, gevent reaps ours too. Only its first hub can hear of it."""
    if is_patched("subprocess") and not hasattr(_real_thread, "exits"):
        loop = sys.modules["gevent"].get_hub().loop
        watcher = _real_thread.exits = loop.default and loop.child(0, ref=False)
        if watcher:
            watcher.start(_note_exit, watcher)


def _note_exit(watcher: Any) -> None:
    reaped_by_gevent[watcher.rpid] = watcher.rstatus
    if len(reaped_by_gevent) > _MOST_REAPED:
        reaped_by_gevent.popitem(last=False)


def refuse_eventlet(*modules: str) -> None:
    patcher = sys.modules.get("eventlet.patcher")
    if patcher and (module := next(filter(patcher.is_monkey_patched, modules), None)):
        raise UsageError(
            f"eventlet has replaced Python's {module} module, and secure-exec needs the real one to keep a "
            "run's limits. Start the secure-exec command from here instead, or use gevent"
        )


_real_thread = unpatched(_thread, "_local")()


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
        _end_hub()


start_thread = ThreadPool(most_idle=16).start


def start_real_thread(work: Work) -> None:
    """As `start_thread`, but never a greenlet."""

    def serve() -> None:
        work()
        _end_hub()

    if is_patched("threading"):
        unpatched(_thread, "start_new_thread")(serve, ())
    else:
        start_thread(work)


def _end_hub() -> None:
    """gevent gives each real thread that waits a hub, whose descriptors would outlive the thread."""
    if is_patched():
        sys.modules["gevent"].get_hub().destroy()


def new_queue() -> SimpleQueue[T]:
    """Its `put` is safe from any thread, and from a signal handler."""
    return cast(SimpleQueue[T], _GreenQueue()) if is_patched() else SimpleQueue()


class _GreenQueue(Generic[T]):
    """Python's own would block every greenlet of the thread, and gevent's serves only one real thread."""

    def __init__(self) -> None:
        self._items: deque[T] = deque()
        self._wakers: set[Work] = set()

    def put(self, item: T) -> None:
        self._items.append(item)
        for wake in self._wakers.copy():
            wake()

    def get(self, timeout: float | None = None) -> T:
        from gevent import get_hub
        from gevent.event import Event

        stirred = Event()
        self._wakers.add(wake := partial(get_hub().loop.run_callback_threadsafe, stirred.set))
        try:
            while True:
                with suppress(IndexError):
                    return self._items.popleft()
                if not stirred.wait(_LONGEST_WAIT_S if timeout is None else timeout) and timeout is not None:
                    return self.get_nowait()
                stirred.clear()
        finally:
            self._wakers.discard(wake)

    def get_nowait(self) -> T:
        with suppress(IndexError):
            return self._items.popleft()
        raise Empty

    def qsize(self) -> int:
        return len(self._items)

    def empty(self) -> bool:
        return not self._items


def thread_cpu_s() -> float:
    """As `time.thread_time`, but where threads are greenlets, it stands still while another one runs."""
    if not is_patched("threading"):
        return time.thread_time()
    from greenlet import getcurrent, gettrace, settrace

    if _CPU_OFFSET not in (fields := vars(getcurrent())):
        fields[_CPU_OFFSET] = -time.thread_time()
        if not hasattr(_real_thread, "is_traced"):
            _real_thread.is_traced = True
            settrace(partial(_on_switch, gettrace()))
    return float(fields[_CPU_OFFSET]) + time.thread_time()


def _on_switch(earlier_trace: Callable[..., object] | None, event: str, pair: tuple[object, object]) -> None:
    origin, target = map(vars, pair)
    if _CPU_OFFSET in origin:
        origin[_CPU_OFFSET] += time.thread_time()
    if _CPU_OFFSET in target:
        target[_CPU_OFFSET] -= time.thread_time()
    if earlier_trace:
        earlier_trace(event, pair)
