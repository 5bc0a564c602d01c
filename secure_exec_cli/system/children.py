"""The one way to run a child process: its pipes, what it consumes, and its end."""

import _thread
import atexit
import os
import resource
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress

from secure_exec_cli.system import spawn
from secure_exec_cli.system.green import is_patched, reaped_by_gevent, refuse_eventlet, unpatched, watch_exits
from secure_exec_cli.system.waiting import SLOW_TICK_S, TICK_S, ready

_CHUNK_BYTES = 1 << 16
_STDERR_CHUNK_BYTES = 4096  # half of what is kept, so that each part is seen with the one before

_LOST_STATUS = 255

_live: set["Child"] = set()


class Child:
    """One thread owns it, and calls `close` at the end. Any thread may ask its `status`, or `kill` it.

    No call blocks for long, so the owner checks its limits between one `pump` and the next.
    """

    def __init__(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        *,
        cwd: str | None = None,
        stdin: int | None = None,
        shares_stderr: bool = False,
        is_urgent: bool = False,
    ) -> None:
        """Raises `OSError`. One that `is_urgent` needs an absolute path, and starts in our own folder."""
        refuse_eventlet("os", "select", "thread")
        watch_exits()
        self.received = bytearray()  # from its stdout, for the owner to consume
        self.stderr_tail = b""
        self.is_finished = False  # it has exited, and all that it wrote has been read
        self._unsent = memoryview(b"")
        self._is_input_over = self._is_killed = False
        self._status: int | None = None
        self._memory_cap: int | None = None
        self._watchdog: int | None = None
        self._cpu_s, self._measured_at = 0.0, time.monotonic()
        self._lock: AbstractContextManager[object] = _thread.RLock()
        self._fds: set[int] = set()
        self.pid = 0
        self.is_urgent = is_urgent
        _live.add(self)
        try:
            (source, self._stdin), (self._stdout, stdout), (self._stderr, stderr), lifeline = (
                self._pipe() for _ in range(4)
            )
            streams = (source if stdin is None else stdin, stdout, 2 if shares_stderr else stderr)
            self.pid = (
                spawn.spawn_quickly(argv, env, streams) if is_urgent else spawn.spawn(argv, env, streams, cwd)
            )
            self._watchdog = spawn.tie_to_us(self.pid, lifeline)
        except BaseException:
            self.close()
            raise
        self._close_fds(source, stdout, stderr)
        os.set_blocking(self._stdin, False)

    def send(self, data: bytes, *, is_last: bool = False) -> None:
        """Queue `data` for its stdin. What it does not stay to read is dropped."""
        self._unsent = memoryview(bytes(self._unsent) + data)
        self._is_input_over = is_last
        self._write()

    @property
    def has_open_stdout(self) -> bool:
        return self._stdout in self._fds

    def awaited_pipes(self) -> tuple[list[int], list[int]]:
        """What `pump` would read, and write."""
        outputs = [fd for fd in (self._stdout, self._stderr) if fd in self._fds]
        return outputs, [self._stdin] if self._unsent else []

    def pump(self, seconds: float = TICK_S) -> None:
        """Move what can be moved through its pipes, waiting at most `seconds` for any of them."""
        if has_exited := self._status is not None:
            self.kill()  # whatever it started may hold the pipes open
        outputs, inputs = self.awaited_pipes()
        usable = ready(0 if has_exited else seconds, read=outputs, write=inputs) if outputs or inputs else []
        if self._stdout not in usable:  # it may have exited
            self.wait(0 if outputs or inputs else seconds)
        self.is_finished = has_exited and not usable
        for fd in usable:
            if fd == self._stdin:
                self._write()
            elif fd == self._stdout:
                self.received += self._read(fd, _CHUNK_BYTES)
            else:
                self.stderr_tail = (self.stderr_tail + self._read(fd, _STDERR_CHUNK_BYTES))[
                    -2 * _STDERR_CHUNK_BYTES :
                ]

    def take_cpu_s(self) -> float:
        """Its CPU time since the last call, as one core's. Where the system will not say, the clock's."""
        before, self._measured_at = self._measured_at, time.monotonic()
        elapsed_s = self._measured_at - before
        if sys.platform != "linux":
            return elapsed_s
        cpu_before_s = self._cpu_s
        try:
            self._cpu_s = time.clock_gettime(~self.pid << 3 | 2)  # what clock_getcpuclockid(3) returns
        except OSError:
            return elapsed_s
        return min(self._cpu_s - cpu_before_s, elapsed_s)

    def cap_memory(self, size: int | None) -> None:
        """Linux enforces the cap itself. Elsewhere the owner asks `is_over_memory_cap`."""
        if sys.platform == "linux" and size != self._memory_cap:
            soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
            if size is not None and size < sys.maxsize:
                soft = size if soft == resource.RLIM_INFINITY else min(size, soft)
            with suppress(ProcessLookupError):
                resource.prlimit(self.pid, resource.RLIMIT_DATA, (soft, hard))
        self._memory_cap = size

    def is_over_memory_cap(self) -> bool:
        if sys.platform == "darwin" and self._memory_cap is not None:
            return _darwin_footprint(self.pid) > self._memory_cap
        return False

    @property
    def status(self) -> int | None:
        """Its exit code once it has ended, or minus the signal that ended it."""
        with self._lock:
            if self._status is None:
                self._status = _exit_status(self.pid, os.WNOHANG)
            return self._status

    def describe_exit(self) -> str:
        status = self.status or 0
        return f"was killed by signal {-status}" if status < 0 else f"exited with code {status}"

    def wait(self, seconds: float) -> None:
        """Until it has exited, or the time is up."""
        give_up_at, step_s = time.monotonic() + seconds, TICK_S / 32
        while self.status is None and time.monotonic() < give_up_at:
            time.sleep(step_s := min(step_s * 2, TICK_S))

    def signal(self, number: int) -> None:
        with self._lock:
            if self.status is None:
                os.kill(self.pid, number)

    def kill(self) -> None:
        """With all that it has started. Only once, since the group's number may later be another's."""
        with self._lock:
            if self.pid and not self._is_killed:
                self._is_killed = True
                for group in filter(None, (self.pid, self._watchdog)):
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(group, spawn.SIGKILL)

    def close(self, grace_s: float = 0) -> None:
        """With `grace_s`, it first gets that long to leave by itself at the end of its input."""
        if grace_s:
            self._close_fds(self._stdin)
            self.wait(grace_s)
        self.kill()
        self._close_fds(*self._fds)
        if self.is_urgent and _is_on_event_loop():  # the system takes a while to free a large process
            with suppress(RuntimeError):
                _thread.start_new_thread(self._reap, ())  # `threading` would delay a command's worker
                return
        self._reap()

    def _reap(self) -> None:
        if self.pid and self._status is None:
            status = _exit_status(self.pid)  # not under the lock, which `kill` needs
            with self._lock:
                self._status = status if self._status is None else self._status
        watchdog, self._watchdog = self._watchdog, None
        if watchdog:
            _exit_status(watchdog)
        _live.discard(self)

    def _pipe(self) -> tuple[int, int]:
        self._fds.update(ends := spawn.new_pipe())
        return ends

    def _write(self) -> None:
        if self._stdin not in self._fds:
            self._unsent = memoryview(b"")
            return
        try:
            self._unsent = self._unsent[os.write(self._stdin, self._unsent) :] or memoryview(b"")
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        if self._is_input_over and not self._unsent:
            self._close_fds(self._stdin)

    def _read(self, fd: int, size: int) -> bytes:
        if not (data := os.read(fd, size)):
            self._close_fds(fd)
        return data

    def _close_fds(self, *fds: int) -> None:
        with self._lock:
            for fd in self._fds.intersection(fds):
                self._fds.remove(fd)
                spawn.close_now(fd)

    def _disown(self) -> None:
        """In a fork. Copies of its pipes here would keep it alive after its own parent."""
        self._lock, self._is_killed, self._status = _thread.RLock(), True, 0
        self._watchdog = None
        self._close_fds(*self._fds)


def _is_on_event_loop() -> bool:
    asyncio = sys.modules.get("_asyncio")
    return bool(asyncio and asyncio._get_running_loop())


def _exit_status(pid: int, options: int = 0) -> int | None:
    try:
        ended, status = os.waitpid(pid, options)
    except ChildProcessError:  # the application reaps children that are not its own
        return _status_from_gevent(pid) if is_patched("subprocess") else 0
    return os.waitstatus_to_exitcode(status) if ended else None


def _status_from_gevent(pid: int) -> int:
    """A real thread may ask just before gevent has told us. A failure must never pass for a success."""
    give_up_at = time.monotonic() + SLOW_TICK_S
    while pid not in reaped_by_gevent and time.monotonic() < give_up_at:
        unpatched(time, "sleep")(TICK_S / 8)
    status = reaped_by_gevent.pop(pid, None)
    return _LOST_STATUS if status is None else os.waitstatus_to_exitcode(status)


def _darwin_footprint(pid: int) -> int:
    import ctypes

    usage = (ctypes.c_uint64 * 12)()  # struct rusage_info_v0, left at zero if the process has gone
    ctypes.CDLL(None).proc_pid_rusage(pid, 0, usage)
    return int(usage[9])  # ri_phys_footprint


@atexit.register
def _kill_all() -> None:
    for child in (children := list(_live)):
        child.kill()
    for child in children:
        if child.is_urgent:  # ours, so it dies at once
            child._reap()
        child.wait(SLOW_TICK_S)


def _disown_all() -> None:
    while _live:
        _live.pop()._disown()


os.register_at_fork(after_in_child=_disown_all)
