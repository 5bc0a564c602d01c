"""The one way into a host folder that a snippet was granted. Nothing reached from here lies outside it.

The system is never given more than one name at a time, and never follows a link. So a folder that is
swapped for a link between a check and a use makes the use fail instead of leading out.

Every failure is an `OSError`. Show a snippet only its `errno`: its text may hold names from the host.
"""

import errno
import os
import stat
from typing import Self

MAX_LINKS = 40  # as on Linux
MAX_DEPTH = 128

_ENTER = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW


Identity = tuple[int, int]


class Refused(OSError):
    """A rule that only the disk can decide was broken. A denial shows the snippet its `strerror`."""

    def __init__(self, reason: str) -> None:
        super().__init__(errno.EACCES, reason)


class LeavesFolder(Refused):
    """A `..` or a link leads out of the folder."""

    def __init__(self) -> None:
        super().__init__("a link leads out of its mount. To allow it, --mount a folder that holds both ends")


class ConfinedFolder:
    """A host folder, held open. Paths start at it, with or without a leading slash."""

    def __init__(self, host_path: str) -> None:
        self.host_path = os.path.realpath(host_path)
        # An absolute link may spell the folder either way.
        self._spellings = (split(self.host_path), split(os.path.abspath(host_path)))
        self._descriptor = os.open(self.host_path, _ENTER)
        self.identity = identity(os.fstat(self._descriptor))

    def resolve(self, path: str) -> str:
        """The path of an existing entry with no link or dot in it: `a/b`, or empty for the folder itself."""
        with self.locate(path) as place:
            place.existing()
            return "/".join(place.parts)

    def open(self, path: str) -> int:
        """A descriptor, for reading, of a regular file or a folder. The caller closes it."""
        with self.locate(path) as place:
            return place.open(os.O_RDONLY)

    def locate(self, path: str, *, follow: bool = True, max_links: int = MAX_LINKS) -> "Place":
        """Walk to `path`, whose last part need not exist. `follow` is about a link in that last part."""
        if "\0" in path:
            raise os_error(errno.EINVAL)
        place = Place(self._descriptor)
        try:
            self._walk(place, steps_of(path), follow, max_links)
        except BaseException:
            place.close()
            raise
        return place

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, -1
        if descriptor >= 0:
            os.close(descriptor)

    def _walk(self, place: "Place", pending: list[str], follow: bool, links_left: int) -> None:
        while pending:
            name = pending.pop()
            if name == "..":
                place.leave()
            elif name != ".":
                try:
                    status = os.lstat(name, dir_fd=place.folder)
                except FileNotFoundError:
                    if pending:
                        raise
                    place.end_at(name, None)
                    return
                if stat.S_ISLNK(status.st_mode) and (pending or follow):
                    if (links_left := links_left - 1) < 0:
                        raise os_error(errno.ELOOP)
                    target = os.readlink(name, dir_fd=place.folder)
                    if target.startswith("/"):
                        target = self.relative(target)
                        place.close()
                    pending += steps_of(target)
                elif pending and not (pending == ["."] and stat.S_ISDIR(status.st_mode)):
                    place.enter(name)
                else:
                    place.end_at(name, status)
                    return
        place.end_at_folder()

    def relative(self, host_path: str) -> str:
        """What follows the folder in an absolute host path. Raises `LeavesFolder` if it starts elsewhere."""
        parts = split(host_path)
        for spelling in self._spellings:
            if parts[: len(spelling)] == spelling:
                return "/".join(parts[len(spelling) :])
        raise LeavesFolder


class ConfinedFile(ConfinedFolder):
    """One host file, at the empty path. Its folder is held in order to replace it, and is out of reach."""

    def __init__(self, host_path: str) -> None:
        folder, self._name = os.path.split(os.path.realpath(host_path))
        super().__init__(folder)

    def _walk(self, place: "Place", pending: list[str], follow: bool, links_left: int) -> None:
        if pending:
            raise os_error(errno.ENOTDIR)
        super()._walk(place, [self._name], False, 0)
        if place.status and not stat.S_ISREG(place.status.st_mode):
            raise Refused("what is mounted there is no longer a regular file")


class Place:
    """Where a walk ended: the entry `name` of the open `folder`. Use it in a `with` block.

    The confined folder itself is the entry `.` of itself.
    """

    def __init__(self, root: int) -> None:
        self.parts: list[str] = []  # from the confined folder, with links resolved
        self.name = "."
        self.status: os.stat_result | None = None  # None if there is no such entry
        self.folder = self._root = root  # however deep it is, a walk holds one descriptor
        self.entered: list[Identity] = []  # the folders on the way, from just inside the confined one

    def existing(self) -> os.stat_result:
        if self.status is None:
            raise os_error(errno.ENOENT)
        return self.status

    def open(self, flags: int, mode: int = 0o666) -> int:
        # Checked before, as opening a device may have an effect, and after, as the entry may have changed.
        if self.status is not None and not stat.S_ISLNK(self.status.st_mode):
            check_ordinary(self.status)
        flags |= os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
        descriptor = os.open(self.name, flags, mode, dir_fd=self.folder)
        try:
            check_ordinary(os.fstat(descriptor))
        except BaseException:
            os.close(descriptor)
            raise
        return descriptor

    def enter(self, name: str) -> None:
        if len(self.parts) >= MAX_DEPTH:
            raise os_error(errno.ENAMETOOLONG)
        self._hold(os.open(name, _ENTER, dir_fd=self.folder))
        self.entered.append(identity(os.fstat(self.folder)))
        self.parts.append(name)

    def leave(self) -> None:
        if not self.parts:
            raise LeavesFolder
        del self.parts[-1], self.entered[-1]
        self._hold(os.open("..", _ENTER, dir_fd=self.folder) if self.parts else self._root)
        # Only back to the folder that the walk came through: the one that it was in may have been moved.
        if self.parts and identity(os.fstat(self.folder)) != self.entered[-1]:
            raise os_error(errno.ENOENT)

    def end_at(self, name: str, status: os.stat_result | None) -> None:
        self.parts.append(name)
        self.name = name
        self.status = status

    def end_at_folder(self) -> None:
        self.status = os.fstat(self.folder)
        if self.parts:
            name = self.parts[-1]
            self.leave()
            self.end_at(name, self.status)

    def close(self) -> None:
        self._hold(self._root)
        self.parts, self.entered = [], []

    def _hold(self, folder: int) -> None:
        held, self.folder = self.folder, folder
        if held != self._root:
            os.close(held)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class SourceFolder(ConfinedFolder):
    """One that is only read, and so needs no record of the folders on the way."""

    def enter_directly(self, path: str) -> int:
        """A descriptor of the folder at `path`, which has no link or dot. It is far quicker than `locate`."""
        first, *rest = names = path.split("/") if path else ["."]
        if len(names) >= MAX_DEPTH or ".." in names or "\0" in path:
            raise os_error(errno.EINVAL)
        folder = os.open(first, _ENTER, dir_fd=self._descriptor)
        for name in rest:
            try:
                folder = os.open(name, _ENTER, dir_fd=(outer := folder))
            finally:
                os.close(outer)
        return folder

    def open_directly(self, path: str) -> int:
        """As `open`, for a path with no link or dot."""
        folder, _, name = path.rpartition("/")
        if name == "..":
            raise LeavesFolder
        with Place(self._descriptor) as place:
            place.folder = self.enter_directly(folder)
            place.end_at(name, os.lstat(name, dir_fd=place.folder))
            return place.open(os.O_RDONLY)


def split(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".")]


def identity(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


def os_error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def code_of(error: OSError) -> str:
    return errno.errorcode.get(error.errno or 0, "EIO")


def steps_of(path: str) -> list[str]:
    """The parts of `path`, last first. A closing slash or dot stays as a step, since it demands a folder."""
    closing = ["."] if path.endswith(("/", "/.")) else []
    return [*closing, *reversed(split(path))]


def check_ordinary(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode) and not stat.S_ISDIR(status.st_mode):
        raise Refused("only regular files and folders can be opened")
