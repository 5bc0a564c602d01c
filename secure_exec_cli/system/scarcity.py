"""The system's own limits on this process, which may be lower than a policy's."""

import errno
import os
from functools import cache

from secure_exec_cli.errors import Starved

_MIB = 1 << 20
# What Python, esbuild and an op's copies need beside the VM.
_HOST_BYTES = 48 * _MIB
_NO_THREAD = "The system would not give this process another thread"
# In our words, Python's, the system's and those of esbuild's runtime.
_PYTHONS_NO_THREAD = "can't start new thread"
_THREAD_SIGNS = (_NO_THREAD, _PYTHONS_NO_THREAD, os.strerror(errno.EAGAIN), "create new OS thread")
_MEMORY_SIGNS = ("Cannot allocate memory", "mmap failed", "fatal error: failed to reserve")


@cache
def most_vm_bytes() -> int:
    """Past its container's limit the kernel kills the whole process, so a VM is stopped short of that."""
    limit = _container_bytes()
    return 1 << 32 if limit is None else min(max(limit - _HOST_BYTES, limit // 4), 1 << 32)


def is_system_tighter(memory_limit: int | None, stack_bytes: int) -> bool:
    """Whether a VM would be refused memory by the system before it reached `memory_limit`."""
    import resource

    wanted = min(memory_limit or 1 << 32, 1 << 32)
    data = resource.getrlimit(resource.RLIMIT_DATA)[0]
    room = wanted if data == resource.RLIM_INFINITY else data - _HOST_BYTES - stack_bytes
    return min(most_vm_bytes(), room) < wanted


def system_limits() -> str:
    """Those that are set, to follow a message."""
    import resource

    found = []
    if (size := _container_bytes()) is not None:
        found.append(f"its container has {size // _MIB}MiB")
    if (size := resource.getrlimit(resource.RLIMIT_DATA)[0]) != resource.RLIM_INFINITY:
        found.append(f"ulimit -d is {size // _MIB}MiB")
    if (size := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        found.append(f"ulimit -v is {size // _MIB}MiB, and each VM reserves over 4GiB of address space")
    return f" ({'; '.join(found)})" if found else ""


def explain_scarcity(error: BaseException) -> str | None:
    """A message for `error`, if it means that the system had no memory or thread to give."""
    if _PYTHONS_NO_THREAD in str(error):
        return _NO_THREAD + system_limits()
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in _MEMORY_SIGNS):
        return f"The system would not give this process more memory{system_limits()}"
    return None


def is_thread_shortage(message: str) -> bool:
    """Whether a failure's message says that the system refused a thread or a process."""
    return any(sign in message for sign in _THREAD_SIGNS)


def starvation() -> Starved:
    cure = "Raise ulimit -u or the container's limit on processes"
    return Starved(
        f"The system would not give the threads and processes for one job{system_limits()}. {cure}"
    )


def _container_bytes(membership: str = "/proc/self/cgroup", root: str = "/sys/fs/cgroup") -> int | None:
    """The lowest memory limit of this process's cgroup and those above it, in either version."""
    limits = []
    for line in _read(membership).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers in ("", "memory"):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            parts = path.rstrip("/").split("/")
            for depth in range(len(parts)):
                text = _read(os.path.join(root, controllers, *parts[: depth + 1], name)).strip()
                if text.isdigit() and int(text) < 1 << 62:  # version 1 spells "none" as a huge number
                    limits.append(int(text))
    return min(limits, default=None)


def _read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.readall())
    except OSError:
        return ""
