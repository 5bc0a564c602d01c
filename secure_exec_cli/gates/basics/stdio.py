"""The snippet's standard streams, and reading any stream under a run's deadline."""

import errno
import io
import os
import stat
import threading
import time
from collections.abc import Callable
from typing import BinaryIO, Literal

from secure_exec_cli.errors import OpError, RunStopped, UsageError
from secure_exec_cli.gates.basics.outbox import Outbox
from secure_exec_cli.limits import MIB, Budget
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import op
from secure_exec_cli.ops.tasks import Task
from secure_exec_cli.system.waiting import TICK_S, ready

CHUNK_BYTES = 64 << 10
_LONGEST_WAIT_S = 3600.0
_EXIT_BROKEN_PIPE = 141

OutputCallback = Callable[[bytes], object]


@op("stdio.write")
def write(run: RunContext, fd: Literal[1, 2], data: str | bytes) -> None:
    run.get(Stdio).write(fd, _encode(data) if isinstance(data, str) else data)


@op("stdio.open_outbox")
def open_outbox(run: RunContext, address: int) -> bool:
    """Whether the host will collect stdout from `address`: at each op, interrupt and ending."""
    stdio = run.get(Stdio)
    if stdio.guest_memory:
        stdio.outbox = Outbox(stdio.guest_memory(), address)
    return stdio.outbox is not None


@op("stdio.read_later")
def read_later(run: RunContext) -> Task[bytes]:
    """The next chunk of stdin. Empty at its end."""
    return run.get(Stdio).read_later()


def read_stream(stream: BinaryIO, budget: Budget, quota: str = "source") -> bytes:
    """The rest of `stream`, under the deadline and `quota`. Raises `OSError` if it is unreadable.

    Open a path with `O_NONBLOCK`: a plain open of a FIFO waits for a writer, and nothing can wake it.
    """
    reader = _Reader(stream, budget)
    data = bytearray()
    while chunk := reader.read(CHUNK_BYTES):
        budget.check_size(quota, len(data) + len(chunk))
        data += chunk
    return bytes(data)


class Stdio(Capability):
    def __init__(
        self,
        run: RunContext,
        *,
        stdin: bytes | BinaryIO = b"",
        on_stdout: OutputCallback | None = None,
        on_stderr: OutputCallback | None = None,
        capture: bool = True,
    ) -> None:
        super().__init__(run)
        self.guest_memory: Callable[[], memoryview] | None = None
        self.outbox: Outbox | None = None
        self._stdin = stdin
        self._reader: _Reader | None = None
        self._is_reading = False
        self._callbacks = {1: on_stdout, 2: on_stderr}
        self._capture = capture
        self._captured = {1: io.BytesIO(), 2: io.BytesIO()}  # they give up their bytes without a copy

    @property
    def stdout(self) -> bytes:
        return self._captured[1].getvalue()

    @property
    def stderr(self) -> bytes:
        return self._captured[2].getvalue()

    def write(self, fd: Literal[1, 2], data: bytes) -> None:
        if len(data) > MIB:  # in steps, between which the deadline can fall
            for start in range(0, len(data), MIB):
                self.write(fd, data[start : start + MIB])
            return
        self.run.budget.check()
        self._charge_and_deliver(fd, data)

    def collect(self) -> None:
        """Deliver what waits in the outbox, even if the run has been stopped since it was printed."""
        if (outbox := self.outbox) and (data := outbox.take()):
            self._charge_and_deliver(1, data)

    def stop_collecting(self) -> None:
        self.guest_memory = self.outbox = None

    def read(self, max_bytes: int) -> bytes:
        try:
            return self._open_stdin().read(max_bytes)
        except OSError as error:
            raise _read_error(error) from None

    def read_later(self) -> Task[bytes]:
        if self._is_reading:
            raise OpError("EBUSY", "Standard input is already being read")
        try:
            is_ready = self._open_stdin().is_ready()
        except OSError as error:
            raise _read_error(error) from None
        if is_ready:
            task: Task[bytes] = self.run.tasks.create()
            try:
                task.settle(self.read(CHUNK_BYTES))
            except OpError as error:
                task.settle(error)
            return task
        self._is_reading = True
        try:
            return self.run.tasks.start(self._wait_for_chunk)
        except BaseException:
            self._is_reading = False
            raise

    def close(self) -> None:
        if self._reader:
            self._reader.close()

    def _charge_and_deliver(self, fd: Literal[1, 2], data: bytes) -> None:
        budget = self.run.budget
        room = budget.remaining("output")
        if fitting := data if len(data) <= room else data[: max(0, int(room))]:
            self._deliver(fd, fitting)
        budget.charge("output", len(data))

    def _deliver(self, fd: Literal[1, 2], data: bytes) -> None:
        if self._capture:
            self._captured[fd].write(data)
        if callback := self._callbacks[fd]:
            try:
                callback(data)
            except BrokenPipeError:
                message = f"The reader of {'stdout' if fd == 1 else 'stderr'} closed it"
                reason = RunStopped("ERR_CANCELLED", message, exit_code=_EXIT_BROKEN_PIPE)
                raise self.run.budget.stop(reason) from None

    def _open_stdin(self) -> "_Reader":
        if self._reader is None:
            stdin = self._stdin
            stream = io.BytesIO(stdin) if isinstance(stdin, bytes | bytearray | memoryview) else stdin
            self._reader = _Reader(stream, self.run.budget)
        return self._reader

    def _wait_for_chunk(self) -> bytes:
        try:
            return self.read(CHUNK_BYTES)
        finally:
            self._is_reading = False


class _Reader:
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


def _encode(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:  # each lone surrogate becomes U+FFFD
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def _read_error(error: OSError) -> OpError:
    """Worded as Node does, and free of the host's paths."""
    number = error.errno or errno.EIO
    code = errno.errorcode.get(number, "EIO")
    return OpError(code, f"{code}: {os.strerror(number).lower()}, read", errno=-number, syscall="read")
