"""The jobs of the command: a file or a pipe, read a line at a time."""

import errno
import os
import stat
from collections.abc import Iterator

from secure_exec_cli import Cancel
from secure_exec_cli.batch.jobs import JobEntry
from secure_exec_cli.batch.lines import as_records, read_lines
from secure_exec_cli.batch.problems import Problems
from secure_exec_cli.cli.streams import read_chunks
from secure_exec_cli.errors import UsageError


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

    def entries(self, problems: Problems | None) -> Iterator[JobEntry]:
        """With `problems`, its lines are samples."""
        lines = read_lines(read_chunks(self._fd, lambda: self._cancel.cancelled))
        try:
            yield from lines if problems is None else problems.jobs(as_records(lines))
        except OSError as error:
            if not self._cancel.cancelled:  # which cuts the data short
                raise self._unreadable(error) from None

    def count(self, problems: Problems | None) -> int | None:
        """How many jobs there are, if they can be read twice."""
        if not self.is_regular:
            return None
        start = os.lseek(self._fd, 0, os.SEEK_CUR)
        count = sum(1 for _ in self.entries(problems))
        os.lseek(self._fd, start, os.SEEK_SET)
        return count

    def _unreadable(self, error: OSError) -> UsageError:
        return UsageError(f"Cannot read the jobs in {self.name}: {error.strerror}")
