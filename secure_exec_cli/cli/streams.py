"""The process's own streams, as descriptors.

A thread that is stuck writing to a full pipe is abandoned at the deadline. Had it gone through
`sys.stdout`, it would hold a lock that Python needs in order to exit.
"""

import os
import sys
from collections.abc import Callable, Iterator

from secure_exec_cli.system.waiting import SLOW_TICK_S, ready

STDOUT = 1
STDERR = 2

_CHUNK_BYTES = 1 << 16
_ATOMIC_WRITE_BYTES = 512  # the least that POSIX promises a writable pipe will take at once

_moved: dict[int, int] = {}


def reserve_stdout() -> int:
    """Leave stdout to `write_all` and the descriptor returned. All else that is printed goes to stderr."""
    if STDOUT not in _moved:
        _moved[STDOUT] = os.dup(STDOUT)
        os.dup2(STDERR, STDOUT)
        sys.stdout = sys.stderr
    return _moved[STDOUT]


def write_all(fd: int, data: bytes, patience_s: float | None = None) -> None:
    """Write every byte. With `patience_s`, raise `TimeoutError` once the reader stalls for that long."""
    fd, rest = _moved.get(fd, fd), memoryview(data)
    while rest:
        if patience_s is not None and not ready(patience_s, write=[fd]):
            raise TimeoutError("nothing is reading it")
        try:
            rest = rest[os.write(fd, rest if patience_s is None else rest[:_ATOMIC_WRITE_BYTES]) :]
        except BlockingIOError:  # whoever shares the descriptor made it non-blocking
            ready(patience_s, write=[fd])


def read_chunks(fd: int, is_cancelled: Callable[[], bool] = lambda: False) -> Iterator[bytes]:
    """Python runs a signal's handler only between calls, so no one call waits for long."""
    while not is_cancelled():
        if ready(SLOW_TICK_S, read=[fd]):
            if not (chunk := os.read(fd, _CHUNK_BYTES)):
                return
            yield chunk


def fill_closed_descriptors() -> None:
    """Occupy any of 0, 1 and 2 that is closed, or the next file opened would become a standard stream.

    Stdout becomes a broken pipe rather than /dev/null, so that lost output is never a success.
    """
    for fd in (0, STDOUT, STDERR):
        try:
            os.fstat(fd)
        except OSError:
            if fd == STDOUT:
                _, writer = os.pipe()  # the reading end takes the lowest free number, which is `fd`
                os.dup2(writer, fd)
                os.close(writer)
            else:
                os.open(os.devnull, os.O_RDWR)
