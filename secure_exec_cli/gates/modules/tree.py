"""The files that an import can reach, by their guest paths."""

import os
import stat
from typing import TYPE_CHECKING

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.basics.vault import FileTest
from secure_exec_cli.gates.modules.file_size import PLAIN_ENDINGS, is_package_javascript, read_whole
from secure_exec_cli.gates.modules.finder import Finder, Found, OutsideRoots, check_system
from secure_exec_cli.gates.modules.layout import Layout
from secure_exec_cli.source.compile import decode_source
from secure_exec_cli.system.sizes import decoded_size

if TYPE_CHECKING:
    from secure_exec_cli.gates.files.scratch import Node, Scratch

TYPESCRIPT_ENDINGS = (".ts", ".tsx", ".mts", ".cts")
# All that a root gives. Node would also run `.env` or `id_rsa` as code, and its errors would quote them.
SOURCE_ENDINGS = (*PLAIN_ENDINGS, ".jsx", ".json", *TYPESCRIPT_ENDINGS)
LONGEST_PATH = 4096


class SecretFile(OutsideRoots):
    """The file holds a secret, so no root includes it."""


class Tree:
    """Whatever it reads counts against `budget`. Close it after use."""

    def __init__(self, layout: Layout, budget: Budget, is_secret: FileTest | None = None) -> None:
        self.layout = layout
        self.finder = Finder(layout)
        self.scratch: Scratch | None = None  # what the snippet wrote, which hides a root's file
        self.budget = budget
        self.package_source = budget.limits.source  # the limit of that name
        self._is_secret = is_secret

    def find(self, path: str) -> Found | None:
        """Raises `OutsideRoots` for a link that leads out."""
        if not self.scratch and path in self.finder.known:
            return self.finder.known[path]
        self.budget.check()
        if len(path) > LONGEST_PATH or "\0" in path:
            return None
        node = self.scratch and self._written(path)
        if node and not node.is_folder:
            return Found(path, False)
        return self.finder.find(path) or (Found(path, True) if node else None)

    def read(self, path: str) -> str:
        """The text of a file whose path `find` gave."""
        if node := self._written(path):
            self.budget.check_size("source", len(node.content))
        data = bytes(node.content) if node else self._read_from_root(path)
        self.budget.check_room(decoded_size(data), "its modules")
        return decode_source(data)

    def is_written(self, path: str) -> bool:
        return self.scratch is not None and self._written(path) is not None

    def close(self) -> None:
        self.finder.close()

    def _written(self, path: str) -> "Node | None":
        try:
            node = self.scratch.find(path) if self.scratch else None
        except OSError:
            return None
        return node if node and (node.is_folder or (node.is_listed and stat.S_ISREG(node.mode))) else None

    def _read_from_root(self, path: str) -> bytes:
        place = self.layout.place_of(path)
        if place is None or not is_importable(path):
            raise OutsideRoots
        try:
            # With no link followed, the name that was checked is the name of the file that is read.
            file = self.finder.folder_of(place[0]).open_directly(place[1])
            try:
                status = os.fstat(file)
                if self._is_secret and self._is_secret(status):
                    raise SecretFile
                most_bytes = self.package_source if is_package_javascript(path) else self.budget.limits.source
                return read_whole(file, status.st_size, self.budget, most_bytes)
            finally:
                os.close(file)
        except OSError as error:
            check_system(error, path)
            reason = os.strerror(error.errno or 0)
            raise OpError("ERR_MODULE_NOT_FOUND", f"Cannot read module '{path}': {reason}") from None


def is_importable(path: str) -> bool:
    """Whether a root gives this file. Outside a package, a name with no ending is often a key."""
    in_package = path.rpartition("/node_modules/")[2] if "/node_modules/" in path else ""
    is_hidden = in_package.startswith(".") or "/." in in_package
    has_no_ending = "/" in in_package and "." not in in_package.rpartition("/")[2]
    return path.endswith(SOURCE_ENDINGS) or (has_no_ending and not is_hidden)
