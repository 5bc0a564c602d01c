"""One started tool: its three pipes and its ending, shared by its own thread and the snippet's."""

import threading
from typing import TypedDict

from secure_exec_cli.boundary.guest_threads import interrupt_all
from secure_exec_cli.budget import Budget
from secure_exec_cli.ops.tasks import Task

PIPE_BYTES = 256 << 10
# Linux's numbers, which are the guest's on every host.
SIGABRT, SIGKILL, SIGPIPE = 6, 9, 13


class State(TypedDict):
    wanted: int  # the bytes of stdin that it is waiting for
    code: int | None
    signal: int | None


class StartedTool:
    """The snippet's side never waits on a pipe. It waits for news: anything that the tool has done."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.stop = threading.Event()
        self.ended = threading.Event()
        self._changed = threading.Condition()
        self._pipes = (bytearray(), bytearray(), bytearray())
        self._closed: set[int] = set()
        self._state = State(wanted=0, code=None, signal=None)
        self._signal: int | None = None
        self._last_words = b""  # they follow its stderr, however full that is
        self._has_news = False
        self._listener: Task[None] | None = None

    # The tool's side.

    def read(self, max_bytes: int) -> bytes:
        with self._changed:
            while max_bytes and not (self._pipes[0] or 0 in self._closed or self.stop.is_set()):
                self._state["wanted"] = min(max_bytes, PIPE_BYTES)
                self._announce()
                self._changed.wait()
            if len(self._pipes[0]) == PIPE_BYTES:
                self._announce()
            return self._remove(0, max_bytes)

    def write(self, fd: int, data: bytes) -> None:
        rest = memoryview(data)
        with self._changed:
            while rest and not self.stop.is_set():
                if fd in self._closed:
                    self.kill(SIGPIPE)
                elif count := self._add(fd, rest):
                    rest = rest[count:]
                    self._announce()
                else:
                    self._changed.wait()

    def end(self, code: int | None, last_words: str = "") -> None:
        """With no `code` and no signal sent, it has aborted."""
        with self._changed:
            if code is None or self._signal:
                self._state["signal"] = self._signal or SIGABRT
            else:
                self._state["code"] = code & 0xFF
            if not self._signal:
                self._last_words = last_words.encode(errors="replace")
            self._state["wanted"] = 0
            self.ended.set()
            self._announce()

    # The snippet's side.

    def give(self, data: bytes) -> int:
        with self._changed:
            self._state["wanted"] = 0
            self._changed.notify_all()
            return self._add(0, memoryview(data))

    def take(self, fd: int) -> bytes:
        with self._changed:
            self._changed.notify_all()
            data = self._remove(fd, PIPE_BYTES)
            if fd == 2:
                data, self._last_words = data + self._last_words, b""
            return data

    def discard(self) -> None:
        """Kill it if it still runs, and drop what nobody will read."""
        self.kill(SIGKILL)
        for fd in range(3):
            self.take(fd)

    def close(self, fd: int) -> None:
        with self._changed:
            self._closed.add(fd)
            self._changed.notify_all()

    def kill(self, signal: int) -> None:
        with self._changed:
            if not self.ended.is_set():
                self._signal = self._signal or signal
                self.stop.set()
                interrupt_all()
                self._changed.notify_all()

    def poll(self) -> State:
        with self._changed:
            self._has_news = False
            return self._state.copy()

    def wait_for_news(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._has_news, seconds)

    def listen(self, task: Task[None]) -> None:
        with self._changed:
            earlier, self._listener = self._listener, task
            if earlier:
                earlier.settle(None)
            if self._has_news:
                self._announce()

    def _announce(self) -> None:
        self._has_news = True
        self._changed.notify_all()
        if self._listener:
            self._listener.settle(None)
            self._listener = None

    def _add(self, fd: int, data: memoryview) -> int:
        fitting = data[: PIPE_BYTES - len(self._pipes[fd])]
        self._budget.hold(len(fitting), "its tools' pipes")
        self._pipes[fd].extend(fitting)
        return len(fitting)

    def _remove(self, fd: int, count: int) -> bytes:
        data = bytes(self._pipes[fd][:count])
        del self._pipes[fd][:count]
        self._budget.release(len(data))
        return data
