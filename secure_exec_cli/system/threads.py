"""Threads that are reused, and that never hold up the process's exit."""

import os
from _queue import SimpleQueue
from collections.abc import Callable

Work = Callable[[], object]


class ThreadPool:
    """Starts each job at once, on an idle thread or a new one. Make one for the life of the process.

    A `ThreadPoolExecutor` would not do: one stuck job holds up the process's exit, and enough starve it.
    """

    def __init__(self, start_thread: Callable[[Work], object], *, most_idle: int) -> None:
        self._start_thread = start_thread
        self._most_idle = most_idle
        self._idle: list[SimpleQueue[Work]] = []
        os.register_at_fork(after_in_child=self._idle.clear)

    def start(self, job: Work) -> None:
        """Start `job`, which must not raise."""
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            self._start_thread(lambda: self._serve(inbox))
        inbox.put(job)

    def _serve(self, inbox: SimpleQueue[Work]) -> None:
        while True:
            inbox.get()()
            if len(self._idle) >= self._most_idle:
                return
            self._idle.append(inbox)
