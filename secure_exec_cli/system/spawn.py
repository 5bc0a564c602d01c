"""Starting a program in a process group of its own, which cannot outlive this process."""

import fcntl
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from types import ModuleType, SimpleNamespace

from secure_exec_cli.system.green import is_patched, unpatched

SIGKILL = 9  # `signal` is slow to import
_WATCHDOG = ("/bin/sh", "-c", 'read line; kill -s KILL -- "-$0"')


def spawn(argv: Sequence[str], env: Mapping[str, str], streams: Sequence[int], cwd: str | None) -> int:
    """The id of a new process with no terminal, whose only descriptors are copies of `streams`."""
    import subprocess

    popen = _unpatched_subprocess().Popen if is_patched() else subprocess.Popen
    stdin, stdout, stderr = streams
    process = popen(argv, env=env, cwd=cwd, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True)
    process.returncode = 0  # so that it is left for the caller to reap
    return int(process.pid)


def spawn_quickly(argv: Sequence[str], env: Mapping[str, str], streams: Sequence[int]) -> int:
    """As `spawn`, for a program of ours. Importing `subprocess` takes longer than starting esbuild."""
    copies = [(os.POSIX_SPAWN_DUP2, fd, number) for number, fd in enumerate(streams)]
    closings = [(os.POSIX_SPAWN_CLOSE, fd) for fd in _inheritable_descriptors() if fd >= len(streams)]
    posix_spawn = unpatched(os, "posix_spawn")  # gevent's fails on any real thread but the first
    return int(posix_spawn(argv[0], [*argv], env, file_actions=[*copies, *closings], setpgroup=0))


def python_path() -> str:
    """Where Python is embedded, as in uWSGI, `sys.executable` is the embedding program."""
    if os.path.basename(sys.executable or "").lower().startswith("python"):
        return sys.executable
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    for prefix in (sys.exec_prefix, sys.base_exec_prefix):
        if os.access(path := os.path.join(prefix, "bin", name), os.X_OK):
            return path
    raise OSError(
        f"No Python can be started: sys.executable is not one, and {sys.exec_prefix} has no bin/{name}"
    )


def new_pipe() -> tuple[int, int]:
    return off_standard_streams(os.pipe())


def off_standard_streams(ends: Sequence[int]) -> tuple[int, int]:
    """Move a pair of descriptors from 0, 1 or 2, where a `print` or a child's own streams would hit them."""
    if min(ends) > 2:
        return ends[0], ends[1]
    try:
        return fcntl.fcntl(ends[0], fcntl.F_DUPFD_CLOEXEC, 3), fcntl.fcntl(ends[1], fcntl.F_DUPFD_CLOEXEC, 3)
    finally:
        for fd in ends:
            close_now(fd)


def close_now(fd: int) -> None:
    """gevent's `os.close` leaves it until the thread next waits."""
    unpatched(os, "close")(fd)


def tie_to_us(group: int, lifeline: Sequence[int]) -> int | None:
    """Have `group` killed once the unused pipe `lifeline` closes, as it does however this process dies.

    Linux does that by itself. Elsewhere a shell waits on the pipe, and this gives its id.
    """
    if sys.platform == "linux":
        with suppress(OSError):  # some sandboxes lack it
            for end in lifeline:  # whichever closes first, the other signals
                fcntl.fcntl(end, fcntl.F_SETOWN, -group)
                fcntl.fcntl(end, fcntl.F_SETSIG, SIGKILL)
                fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)
            return None
    return spawn_quickly([*_WATCHDOG, str(group)], {}, lifeline[:1])


@cache
def _unpatched_subprocess() -> ModuleType:
    """A copy of our own. gevent's `Popen` fails on any real thread but the first, and it guts Python's."""
    from importlib.util import find_spec, module_from_spec

    spec = find_spec("subprocess")
    assert spec and spec.loader
    spec.loader.exec_module(module := module_from_spec(spec))
    vars(module)["os"] = SimpleNamespace(**vars(os) | {"close": close_now})
    return module


def _inheritable_descriptors() -> list[int]:
    try:
        candidates: Sequence[int] = [int(name) for name in os.listdir("/dev/fd")]
    except OSError:  # /proc is not mounted
        candidates = range(min(os.sysconf("SC_OPEN_MAX"), 1 << 16))
    found = []
    for fd in candidates:
        with suppress(OSError):
            if os.get_inheritable(fd):
                found.append(fd)
    return found
