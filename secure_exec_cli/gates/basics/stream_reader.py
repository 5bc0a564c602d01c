"""Reading a stream of the caller's under a run's deadline."""

import errno
import io
import os
import stat
import threading
import time
from typing import BinaryIO

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import UsageError
from secure_exec_cli.system.waiting import TICK_S, ready

CHUNK_BYTES = 64 << 10
_LONGEST_WAIT_S = 3600.0


def read_stream(stream: BinaryIO, budget: Budget, quota: str = "source") -> bytes:
    """The rest of `stream`, under the deadline and `quota`. Raises `OSError` if it is unreadable.

    Open a path with `O_NONBLOCK`: a plain open of a FIFO waits for a writer, and nothing can wake it.
    """
    reader = StreamReader(stream, budget)
    data = bytearray()
    while chunk := reader.read(CHUNK_BYTES):
        budget.check_size(quota, len(data) + len(chunk))
        data += chunk
    return bytes(data)


class StreamReader:
    """Reads a caller's stream, taking no byte that was not asked for.

    On a pipe or a terminal it waits in `poll`, never in `read`, so that the end of the run can wake it.
    The descriptor's flags are left alone, since other processes share them. A stream of any other
    kind (a decompressor, say) can only be asked, and blocks for as long as it likes.
    """

    def __init__(self, stream: BinaryIO, budget: Budget) -> None:
        if getattr(stream, "closed", False):
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        self._stream = stream
        self._budget = budget
        self._is_closed = False
        self._wakeups: set[int] = set()
        self._lock = threading.RLock()
        self._never_waits = type(stream) is io.BytesIO
        self._pipe: io.FileIO | None = None
        raw: object = stream.raw if isinstance(stream, io.BufferedReader | io.BufferedRandom) else stream
        if type(raw) is io.FileIO:
            if stat.S_ISREG(os.fstat(raw.fileno()).st_mode) or not raw.readable():
                self._never_waits = True
            else:
                self._pipe = raw
                budget.on_stop(self.close)

    def is_ready(self) -> bool:
        """Whether `read` would return without waiting."""
        if self._pipe is None:
            return self._never_waits
        return self._has_buffered_bytes() or bool(ready(0, read=[self._pipe.fileno()]))

    def read(self, max_bytes: int) -> bytes:
        while True:
            self._budget.stand_still()  # the stream may be the terminal on which a question is answered
            self._budget.check()
            if self._is_closed:
                return b""
            chunk = self._read_stream(max_bytes) if self._pipe is None else self._read_pipe(max_bytes)
            if chunk is not None:
                return chunk
            self._wait()

    def close(self) -> None:
        self._is_closed = True
        with self._lock:
            while self._wakeups:
                os.write(self._wakeups.pop(), b"\0")

    def _read_stream(self, max_bytes: int) -> bytes | None:
        try:
            chunk = getattr(self._stream, "read1", self._stream.read)(max_bytes)
        except io.UnsupportedOperation:  # every BufferedIOBase has a read1, but need not implement it
            chunk = self._stream.read(max_bytes)
        if isinstance(chunk, str):
            raise UsageError("A stream must be binary: open it with 'rb', or pass its .buffer")
        return None if chunk is None else bytes(chunk)

    def _read_pipe(self, max_bytes: int) -> bytes | None:
        assert self._pipe is not None
        with self._lock:  # or a second reader could take the bytes between the poll and the read
            if self._has_buffered_bytes():
                return self._read_stream(max_bytes)
            if not self._is_closed and ready(0, read=[self._pipe.fileno()]):
                return self._pipe.read(max_bytes)
            return None

    def _has_buffered_bytes(self) -> bool:
        """Whether Python holds bytes that `poll` cannot see."""
        if not isinstance(self._stream, io.BufferedReader | io.BufferedRandom):
            return False
        # With an empty buffer, `peek` would block in the raw file. Make that answer "nothing yet".
        with self._lock:
            vars(self._pipe)["readinto"] = lambda buffer: None
            try:
                return bool(self._stream.peek())
            finally:
                del vars(self._pipe)["readinto"]

    def _wait(self) -> None:
        if self._pipe is None:
            time.sleep(TICK_S)
            return
        woken, wakeup = os.pipe()
        try:
            with self._lock:
                self._wakeups.add(wakeup)
            if not self._is_closed:
                seconds = min(self._budget.remaining_s(), _LONGEST_WAIT_S)
                ready(seconds, read=[self._pipe.fileno(), woken])
        finally:
            with self._lock:
                self._wakeups.discard(wakeup)
            os.close(wakeup)
            os.close(woken)
