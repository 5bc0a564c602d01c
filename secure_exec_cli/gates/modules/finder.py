"""Says what is at a path under the module roots. It opens no file: only `Tree` does, by a walk of its own."""

import os
import stat
from typing import Any, NamedTuple

from secure_exec_cli.gates.files.confined import LeavesFolder, Place, SourceFolder
from secure_exec_cli.gates.modules.layout import Layout, Root
from secure_exec_cli.system.lru import Lru

_MOST_REMEMBERED, _MOST_REMEMBERED_CHARACTERS = 4096, 1 << 19


class OutsideRoots(Exception):
    """The path is in no root, or a link leads it out of one."""


class Found(NamedTuple):
    path: str  # with links resolved
    is_folder: bool


class Finder:
    """It remembers what it has found for good, and what it has missed until it is told to forget."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._folders: dict[Root, SourceFolder] = {}
        self._found: Lru[str, Found] = new_path_memory()
        self._missed: Lru[str, bool] = new_path_memory()

    def find(self, path: str) -> Found | None:
        """Raises `OutsideRoots` for a link that leads out."""
        if (found := self._found.get(path)) or self._missed.get(path):
            return found
        if found := self._look(path):
            self._found.put(path, found, len(path) + len(found.path))
        else:
            self._missed.put(path, True, len(path))
        return found

    def forget_misses(self) -> None:
        self._missed = new_path_memory()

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
        except (OSError, UnicodeError):
            return []

    def folder_of(self, root: Root) -> SourceFolder:
        if root not in self._folders:
            self._folders[root] = SourceFolder(root.host)
        return self._folders[root]

    def close(self) -> None:
        while self._folders:
            self._folders.popitem()[1].close()

    def _look(self, path: str) -> Found | None:
        place = self._layout.place_of(path)
        if place is None:
            return None
        root, rest = place
        try:
            with _walk(self.folder_of(root), rest) as end:
                mode, real_path = end.existing().st_mode, "/".join((root.guest, *end.parts))
        except LeavesFolder:
            raise OutsideRoots from None
        except (OSError, UnicodeError):
            return None
        return Found(real_path, stat.S_ISDIR(mode)) if stat.S_ISDIR(mode) or stat.S_ISREG(mode) else None


def new_path_memory() -> Lru[str, Any]:
    """For facts about paths that a snippet chooses. The size of an entry is the length of its paths."""
    return Lru(most_entries=_MOST_REMEMBERED, most_size=_MOST_REMEMBERED_CHARACTERS)


def _walk(folder: SourceFolder, path: str) -> Place:
    try:
        return folder.locate_directly(path)
    except FileNotFoundError:
        raise
    except OSError:  # there may be a link on the way
        return folder.locate(path)
