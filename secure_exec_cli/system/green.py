"""Living in a process that gevent has patched. In any other, each of these is the plain thing.

gevent may patch at any time, so a primitive is chosen when it is needed. Whoever waits lets others run.
"""

import _thread
import select
import sys
import time
from _queue import Empty, SimpleQueue
from collections import OrderedDict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import ModuleType

from secure_exec_cli.errors import UsageError

TYPE_CHECKING = False  # importing `typing` would delay the start of the command's worker
if TYPE_CHECKING:
    from threading import Lock
    from typing import Any

_LONGEST_WAIT_S = 3600.0  # gevent takes a wait with no end for a deadlock
_MOST_REAPED = 1024
# Kept on each greenlet that has asked for it: its CPU time, less the real thread's while it is running.
_CPU_OFFSET = "secure_exec_cpu_offset_s"

reaped_by_gevent: OrderedDict[int, int] = OrderedDict()  # the wait status of each process


def is_patched(module: str = "") -> bool:
    """Whether gevent has patched `module`, or with no name, anything."""
    monkey = sys.modules.get("gevent.monkey")
    return bool(monkey and (monkey.is_module_patched(module) if module else monkey.is_anything_patched()))


def unpatched(module: ModuleType, name: str) -> "Any":
    monkey = sys.modules.get("gevent.monkey")
    return monkey.get_original(module.__name__, name) if monkey else getattr(module, name)


def watch_exits() -> None:
    """Once the application has started a child, gevent reaps ours too. Only its first hub can hear of it."""
    if is_patched("subprocess") and not hasattr(_real_thread, "exits"):
        loop = sys.modules["gevent"].get_hub().loop
        watcher = _real_thread.exits = loop.default and loop.child(0, ref=False)
        if watcher:
            watcher.start(_note_exit, watcher)


def _note_exit(watcher: "Any") -> None:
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


def end_hub() -> None:
    """gevent gives each real thread that waits a hub, whose descriptors would outlive the thread."""
    if is_patched():
        sys.modules["gevent"].get_hub().destroy()


def new_queue() -> "SimpleQueue[Any]":
    """Its `put` is safe from any thread, and from a signal handler."""
    return _GreenQueue() if is_patched() else SimpleQueue()  # type: ignore[return-value]


class _GreenQueue:
    """Python's own would block every greenlet of the thread, and gevent's serves only one real thread."""

    def __init__(self) -> None:
        self._items: deque[object] = deque()
        self._wakers: set[Callable[[], object]] = set()

    def put(self, item: object) -> None:
        self._items.append(item)
        for wake in self._wakers.copy():
            wake()

    def get(self, timeout: float | None = None) -> object:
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

    def get_nowait(self) -> object:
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


def acquire_within(lock: "Lock", seconds: float) -> bool:
    """For a lock that is held across waits: a real one would block the greenlet that holds it."""
    if not is_patched():
        return lock.acquire(timeout=seconds)
    if not (is_free := lock.acquire(blocking=False)):
        sys.modules["gevent"].sleep(seconds)
    return is_free


def new_poller() -> "select.poll":
    return _GreenPoller() if is_patched() else select.poll()  # type: ignore[return-value]


class _GreenPoller:
    """gevent's own belongs to one real thread, and lets others run even when it is given no time to wait."""

    def __init__(self) -> None:
        self._events: dict[int, int] = {}

    def register(self, fd: int, events: int) -> None:
        self._events[fd] = events

    def poll(self, timeout_ms: float | None) -> list[tuple[int, int]]:
        from gevent.select import poll

        poller = unpatched(select, "poll")() if timeout_ms == 0 else poll()
        for fd, events in self._events.items():
            poller.register(fd, events)
        return list(poller.poll(timeout_ms))


def adopt(sock: "Any") -> None:
    """Let this thread use a socket. One of gevent's can wait only on the real thread that made it."""
    if hasattr(sock, "hub") and sock.hub is not (hub := sys.modules["gevent"].get_hub()) and not sock.closed:
        sock.hub = hub
        sock._read_event, sock._write_event = (hub.loop.io(sock.fileno(), events) for events in (1, 2))
