"""Says what is at a path under the module roots. It opens no file: only `Tree` does, by a walk of its own."""

import errno
import os
import stat
from typing import NamedTuple, TypeVar

from secure_exec_cli.errors import RunStopped
from secure_exec_cli.gates.files.confined import LeavesFolder, SourceFolder
from secure_exec_cli.gates.modules.layout import Layout, Root

V = TypeVar("V")

_MOST_REMEMBERED_CHARACTERS = 1 << 20
_ENTRY_CHARACTERS = 64  # about what an entry takes besides its path, at four bytes each
_MOST_HELD_FOLDERS = 2  # more would save little, and all the runs of a process share its descriptors
_DOTS = frozenset(("", ".", ".."))
_SYSTEM_FAULTS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO)


class OutsideRoots(Exception):
    """The path is in no root, or a link leads it out of one."""


class Found(NamedTuple):
    path: str  # with links resolved
    is_folder: bool


class PathMemory(dict[str, V]):
    """Facts about paths that a snippet chooses. It forgets them all when it is full."""

    _characters = 0

    def put(self, path: str, fact: V, more_characters: int = 0) -> None:
        if self._characters > _MOST_REMEMBERED_CHARACTERS:
            self.clear()
        self._characters = (self._characters if self else 0) + len(path) + more_characters + _ENTRY_CHARACTERS
        self[path] = fact


class Finder:
    """It remembers each answer, and holds the latest folders open, until it is told to forget."""

    def __init__(self, layout: Layout) -> None:
        self.known: PathMemory[Found | None] = PathMemory()
        self._layout = layout
        self._roots: dict[Root, SourceFolder] = {}
        self._held: dict[str, int] = {}  # descriptors, by guest paths that have no link

    def find(self, path: str) -> Found | None:
        """Raises `OutsideRoots` for a link that leads out."""
        if path in self.known:
            return self.known[path]
        try:
            real_path, mode = self._look_directly(path) or self._walk_to(path)
        except LeavesFolder:
            raise OutsideRoots from None
        except (OSError, UnicodeError) as error:
            check_system(error, path)
            real_path, mode = "", 0
        is_folder = stat.S_ISDIR(mode)
        found = Found(real_path, is_folder) if is_folder or stat.S_ISREG(mode) else None
        self.known.put(path, found, 0 if real_path is path else len(real_path))
        return found

    def forget(self) -> None:
        self.known.clear()
        while self._held:
            os.close(self._held.popitem()[1])

    def names_in(self, path: str) -> list[str]:
        """What a folder of a root holds, in order, for the type checker. Empty if it is no such folder."""
        if (place := self._layout.place_of(path)) is None:
            return []
        try:
            folder = self.folder_of(place[0]).open(place[1])
            try:
                return sorted(name for name in os.listdir(folder) if name.isprintable())
            finally:
                os.close(folder)
        except (OSError, UnicodeError) as error:
            check_system(error, path)
            return []

    def folder_of(self, root: Root) -> SourceFolder:
        if root not in self._roots:
            self._roots[root] = SourceFolder(root.host)
        return self._roots[root]

    def close(self) -> None:
        self.forget()
        while self._roots:
            self._roots.popitem()[1].close()

    def _look_directly(self, path: str) -> tuple[str, int] | None:
        """As `_walk_to`, or None if the way has a link or anything else that needs the whole walk."""
        folder, _, name = path.rpartition("/")
        descriptor = self._held[folder] if folder in self._held else self._hold(folder)
        if descriptor is None or name in _DOTS:
            return None
        mode = os.lstat(name, dir_fd=descriptor).st_mode
        return None if stat.S_ISLNK(mode) else (path, mode)

    def _hold(self, folder: str) -> int | None:
        root, rest = self._layout.place_of(folder) or (None, "")
        is_plain = not rest or _DOTS.isdisjoint(rest.split("/"))
        if not root or not is_plain or folder != f"{root.guest}/{rest}".rstrip("/"):
            return None
        try:
            self._held[folder] = descriptor = self.folder_of(root).enter_directly(rest)
        except FileNotFoundError:
            raise
        except OSError:
            return None
        if len(self._held) > _MOST_HELD_FOLDERS:
            os.close(self._held.pop(next(iter(self._held))))
        return descriptor

    def _walk_to(self, path: str) -> tuple[str, int]:
        """The path with links resolved, and the mode of what is there."""
        if (place := self._layout.place_of(path)) is None:
            return "", 0
        with self.folder_of(place[0]).locate(place[1]) as end:
            return "/".join((place[0].guest, *end.parts)), end.existing().st_mode


def check_system(error: Exception, path: str) -> None:
    """End the run if `error` says nothing of `path`. Taken for "not found", it would lead to another file."""
    if isinstance(error, OSError) and error.errno in _SYSTEM_FAULTS:
        raise RunStopped("ERR_INTERNAL", f"The system could not open {path}: {os.strerror(error.errno)}")
