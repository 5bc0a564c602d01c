"""The snippet's standard streams."""

import errno
import io
import os
from collections.abc import Callable
from typing import BinaryIO, Literal

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.basics.stream_reader import CHUNK_BYTES, StreamReader
from secure_exec_cli.limits import MIB
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import op
from secure_exec_cli.ops.tasks import Task

OutputCallback = Callable[[bytes], object]
_RECORDS_BYTES = 256 << 10  # each read is three crossings


@op("stdio.write")
def write(run: RunContext, fd: Literal[1, 2], data: str | bytes) -> None:
    run.get(Stdio).write(fd, _encode(data))


@op("stdio.read_later")
def read_later(run: RunContext) -> Task[bytes]:
    """The next chunk of stdin. Empty at its end."""
    stdio = run.get(Stdio)
    stdio.check_stdin_is_free()
    return stdio.read_later(CHUNK_BYTES)


@op("stdio.read_records")
def read_records(run: RunContext) -> Task[bytes]:
    """The same, for a run that takes its records from stdin."""
    return run.get(Stdio).read_later(_RECORDS_BYTES)


@op("stdio.end_line")
def end_line(run: RunContext) -> None:
    if (stdio := run.get(Stdio)).is_mid_line:
        stdio.write(1, b"\n")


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
        self.is_collecting = True
        self.has_records = False
        self.is_mid_line = False
        self._stdin = stdin
        self._reader: StreamReader | None = None
        self._waiting: Task[bytes] | None = None
        self.listener: Callable[[int, bytes], None] | None = None  # a gate's, which hears both streams
        self._callbacks = {1: on_stdout, 2: on_stderr}
        self._capture = capture
        self._captured = {1: io.BytesIO(), 2: io.BytesIO()}  # they give up their bytes without a copy

    @property
    def stdout(self) -> bytes:
        return self._captured[1].getvalue()

    @property
    def stderr(self) -> bytes:
        return self._captured[2].getvalue()

    @property
    def is_reading(self) -> bool:
        return self._waiting is not None and self.run.tasks.is_open(self._waiting.ticket)

    def write(self, fd: Literal[1, 2], data: bytes) -> None:
        for start in range(0, len(data), MIB):  # in steps, between which the deadline can fall
            self.run.budget.check()
            self._deliver(fd, data[start : start + MIB])

    def print(self, fd: int, data: str | bytes) -> None:
        """Deliver what has waited, even if the run has been stopped since it was printed."""
        if self.is_collecting:
            self._deliver(1 if fd == 1 else 2, _encode(data))

    def check_stdin_is_free(self) -> None:
        """A second reader would take records away without a word."""
        if self.has_records:
            raise OpError("ERR_INVALID_STATE", "Standard input is being read as records: use `it`")

    def read(self, max_bytes: int) -> bytes:
        self.check_stdin_is_free()
        return self._read(max_bytes)

    def read_later(self, max_bytes: int) -> Task[bytes]:
        if self.is_reading:
            raise OpError("EBUSY", "Standard input is already being read")
        try:
            is_ready = self._open_stdin().is_ready()
        except OSError as error:
            raise _read_error(error) from None
        if not is_ready:
            self._waiting = self.run.tasks.start(lambda: self._read(max_bytes))
            return self._waiting
        task: Task[bytes] = self.run.tasks.create()
        try:
            task.settle(self._read(max_bytes))
        except OpError as error:
            task.settle(error)
        return task

    def close(self) -> None:
        if self._reader:
            self._reader.close()

    def _deliver(self, fd: Literal[1, 2], data: bytes) -> None:
        """As much as fits the limit."""
        if fitting := data[: max(0, int(min(len(data), self.run.budget.remaining("output"))))]:
            if fd == 1:
                self.is_mid_line = not fitting.endswith(b"\n")
            if self._capture:
                self._captured[fd].write(fitting)
            if callback := self._callbacks[fd]:
                callback(fitting)
            if self.listener:
                self.listener(fd, fitting)
        self.run.budget.charge("output", len(data))

    def _read(self, max_bytes: int) -> bytes:
        try:
            return self._open_stdin().read(max_bytes)
        except OSError as error:
            raise _read_error(error) from None

    def _open_stdin(self) -> StreamReader:
        if self._reader is None:
            stream = io.BytesIO(self._stdin) if isinstance(self._stdin, bytes) else self._stdin
            self._reader = StreamReader(stream, self.run.budget)
        return self._reader


def _encode(text: str | bytes) -> bytes:
    if isinstance(text, bytes):
        return text
    try:
        return text.encode()
    except UnicodeEncodeError:  # each lone surrogate becomes U+FFFD
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def _read_error(error: OSError) -> OpError:
    """Worded as Node does, and free of the host's paths."""
    number = error.errno or errno.EIO
    code = errno.errorcode.get(number, "EIO")
    return OpError(code, f"{code}: {os.strerror(number).lower()}, read", errno=-number, syscall="read")
