"""--result-file, --junit and --suggest-policy: checked before the run, and written in one step after it."""

import errno
import os
import stat
from collections.abc import Iterable

from secure_exec_cli.cli.inert import json_pieces
from secure_exec_cli.cli.report import print_problem
from secure_exec_cli.errors import UsageError
from secure_exec_cli.result import Result
from secure_exec_cli.system.replace import Draft, replace_file

_DESCRIPTOR_PATHS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


class ResultFile:
    def __init__(self, path: str, *, flag: str = "--result-file", is_new: bool = False) -> None:
        """Raise `UsageError` unless `path` can be written."""
        if path in ("", "-"):
            cure = ". For a result on stdout, use --json" if flag == "--result-file" else ""
            raise UsageError(f"{flag} needs a file name{cure}")
        if is_new and os.path.lexists(path):
            raise UsageError(f"{flag} never overwrites a file, and {path} exists")
        self._is_new = is_new
        self.path = path
        self._flag = flag
        self._target = os.path.realpath(path)  # replace what a link points to, not the link
        self._permissions: int | None = None
        # A pipe, a device or an inherited descriptor can only be written in place.
        self._is_stream = path.startswith(_DESCRIPTOR_PATHS)
        try:
            self._check()
        except OSError as error:
            raise UsageError(self._describe(error)) from None

    def save(self, result: Result) -> bool:
        return self.write(json_pieces(result._document()))

    def write(self, document: Iterable[bytes]) -> bool:
        """If writing fails, say why and leave the old file as it was."""
        try:
            if self._is_stream:
                with open(self.path, "ab") as file:
                    file.writelines(document)
            else:
                replace_file(self._target, document, mode=self._permissions, exclusive=self._is_new)
        except OSError as error:
            print_problem(self._describe(error))
            return False
        return True

    def _check(self) -> None:
        try:
            existing = os.stat(self.path)
        except FileNotFoundError:
            if self._is_stream or self.path.endswith(os.sep):
                raise
        else:
            if stat.S_ISDIR(existing.st_mode):
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
            if not os.access(self.path, os.W_OK):
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))
            if not stat.S_ISREG(existing.st_mode):
                self._is_stream = True
            self._permissions = stat.S_IMODE(existing.st_mode)
        if not self._is_stream:
            Draft(self._target, None, 0o600).close()

    def _describe(self, error: OSError) -> str:
        return f"Cannot write {self._flag} {self.path}: {error.strerror}"
