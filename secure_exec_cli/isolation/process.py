"""A worker's process, from its start until it is ready, and its end.

A command starts one before it loads anything else, so this imports nothing slow, not even `typing`.
"""

import _socket  # `socket` is slow to import, and gevent replaces it
import os
import sys
import time
from contextlib import AbstractContextManager, suppress

from secure_exec_cli.errors import SecureExecError, WorkerLost
from secure_exec_cli.system.assets import PACKAGE, cache_home
from secure_exec_cli.system.children import Child
from secure_exec_cli.system.spawn import off_standard_streams, python_path
from secure_exec_cli.system.waiting import Check, ready, wait_until

_BOOT = (
    "import gc, sys; gc.disable(); sys.path.append(sys.argv[1]); "
    "from secure_exec_cli.worker.main import main; main()"
)
# Some installations of Python cannot start without these.
_LOADER_VARIABLES = (
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    *["PYTHONHOME"] * (not sys.flags.ignore_environment),
)
_LONGEST_START_S = 120.0  # it may have to compile the engine
_DYING_S = 0.25

_early: list["WorkerChild"] = []


class SocketEnd(_socket.socket):
    __del__ = _socket.socket.close  # a worker may last until the process exits, which deserves no warning


class WorkerChild(Child):
    """A fresh interpreter, since a fork would have the caller's memory. Any thread may use it."""

    def __init__(self, role: str, *, is_confined: bool = True) -> None:
        """worker/loading.py has the roles. Raises `WorkerLost`."""
        self.layers: tuple[str, ...] = ()  # once it is ready
        self.why_lost = ""
        self._ends: set[SocketEnd] = set()
        self._started_at = time.monotonic()
        flags = ["-P", "-S", *["-B"] * sys.dont_write_bytecode]
        settings = [os.path.dirname(PACKAGE), role, "confined" * is_confined, cache_home()]
        settings += filter(os.path.isabs, map(str, sys.path))
        env = {name: os.environ[name] for name in _LOADER_VARIABLES if name in os.environ}
        try:
            argv = [python_path(), *flags, "-c", _BOOT, *settings]
            self.control, theirs = self.socket_pair()
            super().__init__(argv, env, stdin=theirs.fileno(), is_urgent=True)
        except OSError as error:
            raise WorkerLost(f"could not be started: {error.strerror or error}") from None
        self.close_end(theirs)

    @property
    def is_lost(self) -> bool:
        return bool(self.why_lost) or self.status is not None

    def share_lock(self, lock: AbstractContextManager[object]) -> None:
        """Before a second thread uses it."""
        self._lock = lock

    def wait_until_ready(self, check: Check) -> None:
        def is_ready_within(seconds: float) -> bool:
            descriptor = self.control.fileno()  # first, since another thread may close it
            if not self.why_lost:
                ready(seconds, read=[descriptor])
            with suppress(BlockingIOError):
                self._read_layers()
            if not self.layers and time.monotonic() > self._started_at + _LONGEST_START_S:
                raise self.lose("did not start in time")
            return bool(self.layers)

        wait_until(is_ready_within, check)

    def lose(self, why: str = "") -> WorkerLost:
        """Kill it. With no reason given, it has ended or hung up by itself."""
        if not (why or self.why_lost):
            self.wait(_DYING_S)
            why = "hung up" if self.status is None else self.describe_exit()
        self.why_lost = self.why_lost or why
        self.kill()
        return WorkerLost(self.why_lost)

    def socket_pair(self) -> tuple[SocketEnd, SocketEnd]:
        """Our end, which never blocks, and its own."""
        descriptors = off_standard_streams([end.detach() for end in _socket.socketpair()])
        ours, theirs = (SocketEnd(_socket.AF_UNIX, _socket.SOCK_STREAM, 0, each) for each in descriptors)
        ours.setblocking(False)
        theirs.setblocking(True)  # whatever the application's default timeout is
        self._ends.update((ours, theirs))
        return ours, theirs

    def close_end(self, end: SocketEnd) -> None:
        self._ends.discard(end)
        end.close()

    def close(self, grace_s: float = 0) -> None:
        """When none of its sockets is in use."""
        self.why_lost = self.why_lost or "was closed"
        super().close(grace_s)
        self._close_ends()

    def _read_layers(self) -> None:
        """It has read nothing untrusted yet, so this much can be believed."""
        with self._lock, suppress(ConnectionError):  # it died with orders unread
            if not (self.layers or self.why_lost):
                self.layers = tuple(self.control.recv(100).decode().split())
        if self.layers:
            return
        self.wait(_DYING_S)
        with self._lock:  # which `close` needs
            if not self.why_lost:
                self.pump(0)
        last_words = self.stderr_tail.decode(errors="replace").strip().rpartition("\n")[2]
        raise self.lose(f"could not be started: {last_words or 'it ' + self.describe_exit()}")

    def _close_ends(self) -> None:
        with self._lock:  # or an order might go to whatever has its number next
            for end in self._ends.copy():
                self.close_end(end)

    def _disown(self) -> None:
        super()._disown()
        self.why_lost = "belongs to the process that this one was forked from"
        self._close_ends()


def start_early(role: str) -> None:
    """Start a worker for the first sandbox that wants one. Until then, it is sent nothing."""
    with suppress(WorkerLost, SecureExecError):  # the first run reports the failure
        _early.append(WorkerChild(role))


def take_early() -> WorkerChild | None:
    return _early.pop() if _early else None
