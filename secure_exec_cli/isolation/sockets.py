"""The caller's ends of the sockets to one worker: one for orders, and a line for each request under way."""

import _socket
import select
import sys
import time
from collections.abc import Callable

from secure_exec_cli.boundary.line import DROP, INTERRUPT, NEW_LINE, ORDER, LineEnd
from secure_exec_cli.isolation.process import SocketEnd, WorkerChild
from secure_exec_cli.system.green import is_patched, new_poller
from secure_exec_cli.system.threads import ProcessLock

_MOST_IDLE_LINES = 8
_INBOX_BYTES = 1 << 16
_QUIETLY = getattr(_socket, "MSG_NOSIGNAL", 0)  # the application may not ignore SIGPIPE
# macOS may shut down a socket that its sender closes while it is on its way.
_MUST_HOLD_SENT_ENDS = sys.platform == "darwin"

# The one lock of all workers. A finalizer may want it inside any block, so two could deadlock.
lock = ProcessLock()


class HungUp(Exception):
    """The worker's end has closed."""

    def __init__(self, *, has_read_all: bool) -> None:
        self.has_read_all = has_read_all


class CallersLine(LineEnd):
    """However fast or slow the worker is, `on_tick` is called every `tick_s`, and may raise."""

    on_tick: Callable[[], object]
    tick_s: float

    def __init__(self, end: SocketEnd) -> None:
        super().__init__()
        self.end = end
        self.tick_at = 0.0
        self._inbox = memoryview(bytearray(_INBOX_BYTES))  # `recv` shrinks a new one, and fragments the heap
        self.make_pollers()

    def make_pollers(self) -> None:
        self._readable, self._writable = new_poller(), new_poller()
        self._readable.register(self.end.fileno(), select.POLLIN)
        self._writable.register(self.end.fileno(), select.POLLOUT)

    def close(self, child: WorkerChild) -> None:
        child.close_end(self.end)

    def _read(self, most_bytes: int) -> bytes:
        self._wait(self._readable)
        try:
            if count := self.end.recv_into(self._inbox, min(most_bytes, _INBOX_BYTES)):
                return bytes(self._inbox[:count])
        except ConnectionError:
            raise HungUp(has_read_all=False) from None
        raise HungUp(has_read_all=True)

    def _write(self, pieces: list[bytes | memoryview]) -> int:
        try:
            return self.end.sendmsg(pieces, (), _QUIETLY)
        except BlockingIOError:
            self._wait(self._writable)
            return 0
        except ConnectionError:
            raise HungUp(has_read_all=False) from None

    def _wait(self, poller: "select.poll") -> None:
        while True:
            if (now := time.monotonic()) >= self.tick_at:
                self.tick_at = now + self.tick_s
                self._tick()
            if poller.poll((self.tick_at - now) * 1000):
                return

    def _tick(self) -> None:
        self.on_tick()


class _HoldingLine(CallersLine):
    """It keeps the worker's end open too, until the worker has answered on it or is lost."""

    def __init__(self, end: SocketEnd, theirs: SocketEnd, child: WorkerChild) -> None:
        super().__init__(end)
        self._theirs, self._child = theirs, child

    def close(self, child: WorkerChild) -> None:
        child.close_end(self._theirs)
        super().close(child)

    def _read(self, most_bytes: int) -> bytes:
        data = super()._read(most_bytes)
        self._child.close_end(self._theirs)
        return data

    def _tick(self) -> None:
        if self._child.is_lost:
            self._child.close_end(self._theirs)
        super()._tick()


class WorkerSockets:
    """Any thread may use it, and no call blocks."""

    def __init__(self, child: WorkerChild) -> None:
        self._child = child
        child.share_lock(lock)
        self._idle: list[CallersLine] = []
        self._undropped: list[int] = []

    def take_line(self) -> CallersLine | None:
        """None while the worker is behind with its orders."""
        try:
            line = self._idle.pop()
        except IndexError:
            return self._new_line()
        if is_patched():  # perhaps since its last request
            line.make_pollers()
        return line

    def give_back(self, line: CallersLine, *, is_reusable: bool) -> None:
        if is_reusable and len(self._idle) < _MOST_IDLE_LINES:
            self._idle.append(line)
        else:
            line.close(self._child)
        if self._undropped:
            self._send_drops()

    def interrupt(self) -> None:
        self._order(INTERRUPT, 0)  # if there is no room for this one, there will be another

    def drop(self, number: int) -> int:
        """Gives the number of drops that wait for room."""
        self._undropped.append(number)
        self._send_drops()
        return len(self._undropped)

    def _new_line(self) -> CallersLine | None:
        ours, theirs = self._child.socket_pair()
        is_sent = self._order(NEW_LINE, 0, theirs)
        if is_sent and _MUST_HOLD_SENT_ENDS:
            return _HoldingLine(ours, theirs, self._child)
        self._child.close_end(theirs)
        if is_sent:
            return CallersLine(ours)
        self._child.close_end(ours)
        return None

    def _send_drops(self) -> None:
        with lock:
            while self._undropped:
                if not self._order(DROP, number := self._undropped.pop()):
                    self._undropped.append(number)
                    break

    def _order(self, order: int, number: int, end: SocketEnd | None = None) -> bool:
        passed = (
            [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, end.fileno().to_bytes(4, sys.byteorder))] if end else []
        )
        with lock:
            try:
                self._child.control.sendmsg([ORDER.pack(order, number)], passed, _QUIETLY)
            except BlockingIOError:
                return False
            except OSError:  # it has gone, as its lines will find
                pass
        return True
