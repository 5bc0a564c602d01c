"""The one way to write a whole file: readers find the old content or the new, however this process ends."""

import contextlib
import os
import sys
from collections.abc import Iterable

_OPEN_FILES = "/proc/self/fd"


def replace_file(
    name: str,
    pieces: Iterable[bytes],
    *,
    mode: int | None = None,
    exclusive: bool = False,
    is_durable: bool = True,
) -> None:
    """Put `pieces` at `name`. Without `mode`, the file has that of any new one."""
    with contextlib.closing(Draft(name, None, 0o666 if mode is None else mode)) as draft:
        if mode is not None:
            os.fchmod(draft.descriptor, mode)  # whatever the umask
        with open(draft.descriptor, "wb", closefd=False) as file:
            file.writelines(pieces)
        if is_durable:
            os.fsync(draft.descriptor)
        draft.publish(exclusive=exclusive)


class Draft:
    """A file that takes the place of `name` once it is complete. Closing it sooner leaves no trace.

    On Linux it has no name while it is written, so the system removes it even after SIGKILL.
    """

    def __init__(self, name: str, folder: int | None, mode: int) -> None:
        self._name = name
        self._folder = folder
        parent, last = os.path.split(name)
        self._beside = os.path.join(parent, f".{last[:40]}.{os.urandom(8).hex()}.tmp")
        nameless = _open_nameless(parent or os.curdir, folder, mode)
        self._is_named = nameless is None
        self.descriptor = self._create(self._beside, mode) if nameless is None else nameless

    def publish(self, *, exclusive: bool = False) -> None:
        """With `exclusive`, raise `FileExistsError` rather than replace a file."""
        if not self._is_named:
            try:
                self._link(self._name)
                return
            except FileExistsError:
                if exclusive:
                    raise
            self._link(self._beside)  # no call puts a nameless file in the place of another
            self._is_named = True
        elif exclusive:
            os.close(self._create(self._name, 0o600))
        os.replace(self._beside, self._name, src_dir_fd=self._folder, dst_dir_fd=self._folder)
        self._is_named = False

    def close(self) -> None:
        if self._is_named:
            with contextlib.suppress(OSError):
                os.unlink(self._beside, dir_fd=self._folder)
        os.close(self.descriptor)

    def _create(self, name: str, mode: int) -> int:
        return os.open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode, dir_fd=self._folder)

    def _link(self, name: str) -> None:
        # Python follows the link in /proc only if it is given a `src_dir_fd`, which the system ignores.
        source = f"{_OPEN_FILES}/{self.descriptor}"
        os.link(source, name, src_dir_fd=self.descriptor, dst_dir_fd=self._folder)


def _open_nameless(path: str, folder: int | None, mode: int) -> int | None:
    if sys.platform == "linux" and os.access(_OPEN_FILES, os.F_OK):
        with contextlib.suppress(OSError):  # not every file system has them
            return os.open(path, os.O_RDWR | os.O_TMPFILE, mode, dir_fd=folder)
    return None
