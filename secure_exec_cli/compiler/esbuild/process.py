"""One esbuild child process: starting it, measuring it, capping it and ending it.

`subprocess` is avoided because importing it takes longer than starting esbuild.
"""

import fcntl
import os
import resource
import sys
import time
from contextlib import suppress

from secure_exec_cli.system.assets import asset_path

# The service refuses to start unless it is told its own version.
ESBUILD_VERSION = "0.28.2"
_SIGKILL = 9
# It serves one request at a time, and Go's spare threads would spend a quarter of its CPU looking for work.
_ENVIRONMENT = {"GOMAXPROCS": "1"}


class EsbuildProcess:
    """`stdin`, `stdout` and `stderr` are our ends of its pipes."""

    def __init__(self) -> None:
        self._fds: list[int] = []
        theirs: list[int] = []
        try:
            self.stdin, self.stdout, self.stderr, _ = (
                self._pipe(theirs, we_write=we_write) for we_write in (True, False, False, True)
            )
            # With --ping it writes to us every second, and exits when that fails. Its own process
            # group keeps the terminal's Ctrl-C away from it.
            self.pid = os.posix_spawn(
                asset_path("esbuild"),
                ["esbuild", f"--service={ESBUILD_VERSION}", "--ping"],
                _ENVIRONMENT,
                file_actions=[(os.POSIX_SPAWN_DUP2, fd, number) for number, fd in enumerate(theirs)],
                setpgroup=0,
            )
            self._tie_to_parent(theirs[3])
        except BaseException:
            self.close_pipes()
            raise
        finally:
            for fd in theirs:
                os.close(fd)
        os.set_blocking(self.stdin, False)
        self.is_new = True
        self._memory_cap: int | None = None

    def cap_memory(self, size: int | None) -> None:
        """Linux enforces the cap itself. Elsewhere the caller polls `is_over_memory_cap`."""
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

    def cpu_clock(self) -> float | None:
        """Seconds of CPU that it has used, where the system will say."""
        if sys.platform == "linux":
            with suppress(OSError):
                return time.clock_gettime(~self.pid << 3 | 2)  # what clock_getcpuclockid(3) returns
        return None

    def end(self) -> None:
        # Both fail only if the application reaps children that are not its own.
        with suppress(ProcessLookupError, ChildProcessError):
            if os.waitpid(self.pid, os.WNOHANG)[0] == 0:
                os.kill(self.pid, _SIGKILL)
                os.waitpid(self.pid, 0)

    def close_pipes(self) -> None:
        while self._fds:
            os.close(self._fds.pop())

    def _pipe(self, theirs: list[int], *, we_write: bool) -> int:
        reader, writer = map(_above_child_fds, os.pipe())
        theirs.append(reader if we_write else writer)
        self._fds.append(writer if we_write else reader)
        return self._fds[-1]

    def _tie_to_parent(self, lifeline: int) -> None:
        """Have Linux kill the child the moment that our end of an unused pipe closes, however we die."""
        if sys.platform == "linux":
            with suppress(OSError):  # some sandboxes lack this, and --ping does it within a second
                fcntl.fcntl(lifeline, fcntl.F_SETOWN, self.pid)
                fcntl.fcntl(lifeline, fcntl.F_SETSIG, _SIGKILL)
                fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _above_child_fds(fd: int) -> int:
    """Keep a pipe off 0 to 3, where the child's `dup2` calls, or a `print` of ours, would hit it."""
    if fd > 3:
        return fd
    try:
        return fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 4)
    finally:
        os.close(fd)


def _darwin_footprint(pid: int) -> int:
    import ctypes

    usage = (ctypes.c_uint64 * 12)()  # struct rusage_info_v0, left at zero if the process has gone
    ctypes.CDLL(None).proc_pid_rusage(pid, 0, usage)
    return int(usage[9])  # ri_phys_footprint
