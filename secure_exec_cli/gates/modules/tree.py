"""The files that an import can reach, by their guest paths."""

import os
import stat
from typing import NamedTuple

from secure_exec_cli.budget import Budget
from secure_exec_cli.compiler.compile import decode_source
from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.basics.stream_reader import read_stream
from secure_exec_cli.gates.basics.vault import FileTest
from secure_exec_cli.gates.files.confined import ConfinedFolder, LeavesFolder
from secure_exec_cli.gates.files.scratch import Node, Scratch
from secure_exec_cli.gates.modules.layout import Layout, Root
from secure_exec_cli.system.lru import Lru
from secure_exec_cli.system.sizes import decoded_size

TYPESCRIPT_ENDINGS = (".ts", ".tsx", ".mts", ".cts")
# All that a root gives. Node would also run `.env` or `id_rsa` as code, and its errors would quote them.
SOURCE_ENDINGS = (".js", ".mjs", ".cjs", ".jsx", ".json", *TYPESCRIPT_ENDINGS)
LONGEST_PATH = 4096
_MOST_REMEMBERED = 4096


class OutsideRoots(Exception):
    """The path is in no root, or a link leads it out of one."""


class SecretFile(OutsideRoots):
    """The file holds a secret, so no root includes it."""


class Found(NamedTuple):
    path: str  # with links resolved
    is_folder: bool


class Tree:
    """Whatever it reads counts against `budget`. Close it after use."""

    def __init__(self, layout: Layout, budget: Budget, is_secret: FileTest | None = None) -> None:
        self.layout = layout
        self.scratch: Scratch | None = None  # what the snippet wrote, which hides a root's file
        self.budget = budget
        self._is_secret = is_secret
        self._folders: dict[Root, ConfinedFolder] = {}
        self._found: Lru[str, Found] = Lru(most_entries=_MOST_REMEMBERED)

    def find(self, path: str) -> Found | None:
        """Raises `OutsideRoots` for a link that leads out."""
        self.budget.check()
        if len(path) > LONGEST_PATH or "\0" in path:
            return None
        node = self._written(path)
        if node and not node.is_folder:
            return Found(path, False)
        return self._found.get(path) or self._find_in_root(path) or (Found(path, True) if node else None)

    def read(self, path: str) -> str:
        """The text of a file whose path `find` gave."""
        if node := self._written(path):
            self.budget.check_size("source", len(node.content))
        data = bytes(node.content) if node else self._read_from_root(path)
        self.budget.check_room(decoded_size(data), "its modules")
        return decode_source(data)

    def names_in(self, path: str) -> list[str]:
        """What a folder of a root holds, in order, for the type checker. Empty if it is no such folder."""
        if (place := self.layout.place_of(path)) is None:
            return []
        try:
            folder = self._folder(place[0]).open(place[1])
            try:
                return sorted(name for name in os.listdir(folder) if name.isprintable())
            finally:
                os.close(folder)
        except (OSError, UnicodeError):
            return []

    def is_written(self, path: str) -> bool:
        return self._written(path) is not None

    def close(self) -> None:
        while self._folders:
            self._folders.popitem()[1].close()

    def _written(self, path: str) -> Node | None:
        try:
            node = self.scratch.find(path) if self.scratch else None
        except OSError:
            return None
        return node if node and (node.is_folder or (node.is_listed and stat.S_ISREG(node.mode))) else None

    def _find_in_root(self, path: str) -> Found | None:
        place = self.layout.place_of(path)
        if place is None:
            return None
        root, rest = place
        try:
            with self._folder(root).locate(rest) as end:
                mode = end.existing().st_mode
                found = Found("/".join((root.guest, *end.parts)), stat.S_ISDIR(mode))
        except LeavesFolder:
            raise OutsideRoots from None
        except (OSError, UnicodeError):
            return None
        if not found.is_folder and not stat.S_ISREG(mode):
            return None
        self._found.put(path, found)
        return found

    def _read_from_root(self, path: str) -> bytes:
        place = self.layout.place_of(path)
        if place is None or not is_importable(path):
            raise OutsideRoots
        try:
            # With no link followed, the name that was checked is the name of the file that is read.
            with (
                self._folder(place[0]).locate(place[1], max_links=0) as end,
                open(end.name, "rb", buffering=0, opener=lambda _, flags: end.open(flags)) as file,
            ):
                status = os.fstat(file.fileno())
                if self._is_secret and self._is_secret(status):
                    raise SecretFile
                self.budget.check_size("source", status.st_size)
                self.budget.check_room(status.st_size, "its modules")
                return read_stream(file, self.budget)
        except OSError as error:
            reason = os.strerror(error.errno or 0)
            raise OpError("ERR_MODULE_NOT_FOUND", f"Cannot read module '{path}': {reason}") from None

    def _folder(self, root: Root) -> ConfinedFolder:
        if root not in self._folders:
            self._folders[root] = ConfinedFolder(root.host)
        return self._folders[root]


def is_importable(path: str) -> bool:
    """Whether a root gives this file. Outside a package, a name with no ending is often a key."""
    in_package = path.rpartition("/node_modules/")[2] if "/node_modules/" in path else ""
    is_hidden = in_package.startswith(".") or "/." in in_package
    has_no_ending = "/" in in_package and "." not in in_package.rpartition("/")[2]
    return path.endswith(SOURCE_ENDINGS) or (has_no_ending and not is_hidden)
