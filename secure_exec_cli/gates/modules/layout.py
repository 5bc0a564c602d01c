"""Where the module roots appear to a snippet, which never learns a host path. Nothing here reads a file.

`/workspace` stands for the root that holds the entry. For an entry outside every root it stands for the
entry's folder, which that does not grant, and for a snippet with no file it stands for the first root.
Any other root is `/modules/N`, and the packages that are granted by name are under `/modules/npm`.
"""

import os
import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from secure_exec_cli.gates.basics.sources import WORKSPACE
from secure_exec_cli.gates.modules.granted import GrantedPackages
from secure_exec_cli.policy.grants import ModuleRoot
from secure_exec_cli.policy.packages import PACKAGE_FOLDER, PACKAGES_RULE, PackagePolicy


class Root(NamedTuple):
    """A root that lies in no other."""

    host: str
    guest: str
    rule: str


class Layout:
    def __init__(
        self, granted: Sequence[ModuleRoot], entry_file: str | None, packages: PackagePolicy | None = None
    ) -> None:
        self.packages = GrantedPackages(packages)
        # Apart from `roots`, since no way leads between the two: that would show where the cache is.
        folder = self.packages.host_folder
        self._package_root = Root(folder, PACKAGE_FOLDER, PACKAGES_RULE) if folder else None

        written = {root.path: root.written for root in granted}
        outermost = [path for path in written if not any(_rest(path, other) for other in written)]
        self._entry_file = entry_file = entry_file and os.path.realpath(entry_file)
        if entry_file:
            homes = (path for path in outermost if _rest(entry_file, path))
            self._home = next(homes, os.path.dirname(entry_file))
        else:
            self._home = outermost[0] if outermost else ""

        self.roots: list[Root] = []
        for number, path in enumerate(outermost, 1):
            guest = f"/modules/{number}" + "/node_modules" * holds_packages(path, written[path])
            is_home = path == self._home and not guest.endswith("/node_modules")
            self.roots.append(Root(path, WORKSPACE if is_home else guest, f"modules: {written[path]}"))
        # Where a bare name is looked for when no folder above its importer has it.
        self.package_folders = [
            folder if holds_packages(path, written[path]) else f"{folder}/node_modules"
            for path in written
            if (folder := self.to_guest(path))
        ]
        self.entry_path = self.to_guest(entry_file) if entry_file else None  # if it is under a root

    def place_of(self, path: str) -> tuple[Root, str] | None:
        """The root that a normalised guest path leads into, and the rest of the path."""
        for root in (*self.roots, self._package_root):
            if root and (rest := _rest(path, root.guest)) is not None:
                return root, rest
        if self._home and (rest := _rest(path, WORKSPACE)) is not None:
            return self._place_of_host(f"{self._home.rstrip('/')}/{rest}")
        return None

    def join(self, folder: str, path: str) -> str:
        """Follow `path` from a guest folder. Climbing from one root into another works as on the host."""
        start = path.startswith("..") and self._to_host(folder)
        if start and (guest := self.to_guest(posixpath.normpath(f"{start}/{path}"))):
            return guest
        return "/" + posixpath.normpath(posixpath.join(folder, path)).lstrip("/")

    def from_entry(self, path: str) -> str | None:
        """The way from the entry's folder to a file in a root, for reports to the caller."""
        file = self._to_host(path)
        return file and self._entry_file and posixpath.relpath(file, os.path.dirname(self._entry_file))

    def _to_host(self, path: str) -> str | None:
        if (place := self.place_of(path)) and place[0] is not self._package_root:
            return posixpath.join(place[0].host, place[1])
        return self._home if path == WORKSPACE else None

    def to_guest(self, host_path: str) -> str | None:
        place = self._place_of_host(host_path)
        return f"{place[0].guest}/{place[1]}".rstrip("/") if place else None

    def _place_of_host(self, host_path: str) -> tuple[Root, str] | None:
        for root in self.roots:
            if (rest := _rest(host_path, root.host)) is not None:
                return root, rest
        return None


def holds_packages(path: str, written: str) -> bool:
    return "node_modules" in (os.path.basename(path), os.path.basename(written.rstrip("/")))


def _rest(path: str, folder: str) -> str | None:
    """What is left of `path` below `folder`. Empty for the folder itself, and None outside it."""
    if path == folder:
        return ""
    prefix = folder.rstrip("/") + "/"
    return path[len(prefix) :] if path.startswith(prefix) else None
