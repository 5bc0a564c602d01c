"""Reading a jobs file or a pipe a line at a time, however it was saved."""

import codecs
import errno
import itertools
import json
import os
import stat
from collections.abc import Iterable, Iterator

from secure_exec_cli import Cancel
from secure_exec_cli.batch.jobs import MAX_LINE_BYTES, Line
from secure_exec_cli.cli.streams import read_chunks
from secure_exec_cli.errors import UsageError

_NOT_UTF8 = b"\xff"


class JobsFile:
    """Reads by descriptor, because a thread left waiting in `sys.stdin` would keep Python from exiting."""

    def __init__(self, path: str, cancel: Cancel) -> None:
        self.name = "stdin" if path == "-" else path
        self._cancel = cancel
        try:
            self._fd = 0 if path == "-" else os.open(path, os.O_RDONLY)
            self.status = os.fstat(self._fd)
            if stat.S_ISDIR(self.status.st_mode):
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        except OSError as error:
            raise self._unreadable(error) from None
        self.is_regular = stat.S_ISREG(self.status.st_mode)
        is_in_folder = self.is_regular and path != "-" and not path.startswith(("/dev/stdin", "/dev/fd/"))
        self.folder = os.path.realpath(os.path.dirname(path)) if is_in_folder else os.getcwd()

    def lines(self) -> Iterator[Line]:
        return split_lines(as_utf8(self._chunks()))

    def count(self) -> int | None:
        """How many jobs there are, if they can be read twice."""
        if not self.is_regular:
            return None
        start = os.lseek(self._fd, 0, os.SEEK_CUR)
        count = sum(1 for _ in self.lines())
        os.lseek(self._fd, start, os.SEEK_SET)
        return count

    def _chunks(self) -> Iterator[bytes]:
        try:
            yield from read_chunks(self._fd, lambda: self._cancel.cancelled)
        except OSError as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: OSError) -> UsageError:
        return UsageError(f"Cannot read the jobs in {self.name}: {error.strerror}")


def as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Convert UTF-16 and UTF-32. Damage stays damage, so that it spoils its own line and no other."""
    start = b""
    while len(start) < 4 and (chunk := next(chunks, None)) is not None:
        start += chunk
    chunks = itertools.chain([start], chunks)
    encoding = json.detect_encoding(start)
    if encoding.startswith("utf-8"):
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)("surrogatepass")
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode(errors="surrogatepass")
    except UnicodeError:
        raise UsageError(f"The jobs start as {encoding.upper()}, but do not stay so") from None
    if decoder.getstate()[0]:
        yield _NOT_UTF8


def split_lines(chunks: Iterable[bytes], max_bytes: int = MAX_LINE_BYTES) -> Iterator[Line]:
    """The lines that are not blank. Of one that is too long, only enough is kept to show that it is."""
    number, held, ended_in_cr = 1, bytearray(), False
    for chunk in itertools.chain(filter(None, chunks), [b"\n"]):
        rest = chunk.removeprefix(b"\n") if ended_in_cr else chunk
        ended_in_cr = chunk.endswith(b"\r")
        for piece in rest.splitlines(keepends=True):
            held += piece.rstrip(b"\r\n")[: max_bytes + 1 - len(held)]
            if piece.endswith((b"\r", b"\n")):
                data = bytes(held)
                if len(data) <= max_bytes:  # any line may have a BOM, since files get joined
                    data = data.removeprefix(codecs.BOM_UTF8).strip()
                if data:
                    yield Line(number, data)
                number += 1
                held.clear()
