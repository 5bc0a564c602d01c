"""Writing what a snippet left into a host folder. It chose the names, so this is as wary as a mount."""

import errno
import os
import stat
from contextlib import closing
from itertools import accumulate

from secure_exec_cli.gates.files.confined import (
    MAX_DEPTH,
    ConfinedFolder,
    Identity,
    Place,
    Refused,
    identity,
    os_error,
)
from secure_exec_cli.gates.files.protected import Protected, identities_above
from secure_exec_cli.system.replace import Draft

_PLAIN_MODE = 0o666  # never executable, setuid or setgid
_PRIVATE_MODE = 0o600
_SHARED = stat.S_IRWXG | stat.S_IRWXO


class SaveFolder:
    """Held open from before the run, so that no snippet can put another in its place. Close it after use."""

    def __init__(self, path: str) -> None:
        self._folder = ConfinedFolder(path)
        self._above = [*identities_above(self._folder.host_path), self._folder.identity]
        self._saved: set[Identity] = set()
        self._entered: set[str] = set()  # it only saves time: each file's own walk checks them again

    def check(self, name: str, mode: int, protected: Protected) -> None:
        """Raise the `OSError` that `save` would, as far as that can be known without a change."""
        is_file = stat.S_ISREG(mode)
        if self._enter(name, protected, is_file=is_file, makes=False) and is_file:
            self._locate(name, protected, is_file=True).close()

    def save(self, name: str, mode: int, content: bytes, protected: Protected) -> None:
        """`mode` is the one that it had in memory, which says whether it is a file or an empty folder."""
        is_file = stat.S_ISREG(mode)
        self._enter(name, protected, is_file=is_file, makes=True)
        if is_file:
            self._replace(name, content, _PLAIN_MODE if mode & _SHARED else _PRIVATE_MODE, protected)

    def close(self) -> None:
        self._folder.close()

    def _enter(self, name: str, protected: Protected, *, is_file: bool, makes: bool) -> bool:
        """Whether the folders that `name` needs are there."""
        parts = name.split("/")
        if len(parts) > MAX_DEPTH:
            raise os_error(errno.ENAMETOOLONG)
        for way in accumulate(parts[:-1] if is_file else parts, "{}/{}".format):
            if way not in self._entered:
                with self._locate(way, protected, is_file=False) as place:
                    if place.status is None:
                        if not makes:
                            return False
                        os.mkdir(place.name, dir_fd=place.folder)
                self._entered.add(way)
        return True

    def _replace(self, name: str, content: bytes, new_mode: int, protected: Protected) -> None:
        """A file that has the name is never written through, as it may be a hard link."""
        with self._locate(name, protected, is_file=True) as place:
            mode = place.status.st_mode & _PLAIN_MODE if place.status else new_mode
            with closing(Draft(place.name, place.folder, mode)) as draft:
                if place.status:
                    os.fchmod(draft.descriptor, mode)  # whatever the umask
                with open(draft.descriptor, "wb", closefd=False) as file:
                    file.write(content)
                draft.publish()
                self._saved.add(identity(os.fstat(draft.descriptor)))

    def _locate(self, name: str, protected: Protected, *, is_file: bool) -> Place:
        place = self._folder.locate(name, follow=False, max_links=0)
        try:
            if place.status:
                self._check_existing(name, place.status, is_file)
            if is_file or place.status is None:
                protected.check([*self._above, *place.entered], place.name, place.status)
        except BaseException:
            place.close()
            raise
        return place

    def _check_existing(self, name: str, status: os.stat_result, is_file: bool) -> None:
        if stat.S_ISLNK(status.st_mode):
            raise Refused(f"{'it' if is_file else name} is a link there, and none is followed")
        if stat.S_ISDIR(status.st_mode) == is_file:
            raise os_error(errno.EISDIR if is_file else errno.ENOTDIR)
        if is_file and not stat.S_ISREG(status.st_mode):
            raise Refused("what has its name is not a regular file")
        if is_file and not status.st_mode & stat.S_IWUSR:
            raise Refused("the file that has its name is read-only")
        if identity(status) in self._saved:
            raise Refused("this disk takes its name for that of another file that was saved")
