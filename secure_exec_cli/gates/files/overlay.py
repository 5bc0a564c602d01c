"""Where a dry run's writes land: volumes in memory, which the snippet can read back."""

import contextlib
import errno
import functools
import posixpath
import stat
import sys
from collections.abc import Callable, Iterator

from secure_exec_cli.budget import Budget
from secure_exec_cli.gates.files.confined import MAX_LINKS, LeavesFolder, Refused, os_error, split, steps_of
from secure_exec_cli.gates.files.links import check_move
from secure_exec_cli.gates.files.mounted import Mounted
from secure_exec_cli.gates.files.scratch import Node, Scratch
from secure_exec_cli.gates.files.volume import Entry, FileQuota, Flags, Status
from secure_exec_cli.limits import MIB
from secure_exec_cli.policy.mounts import CheckedPath, MountPolicy

_SHADOW_BYTES = 800  # what the host holds for each, besides its path


class Shadow(Node):
    """An entry of a mount. Its children are copied when first asked for, and its bytes when first changed."""

    def __init__(self, disk: Mounted, path: str, budget: Budget) -> None:
        budget.hold(_SHADOW_BYTES + sys.getsizeof(path), "its changes to a mount")
        budget.check()
        self.origin = MountPolicy((disk.mount,)).check(path, "read")  # whatever other mount covers it
        self._disk = disk
        self._budget = budget
        self._original = status = disk.status(self.origin)
        self._is_copied = False
        super().__init__(status.inode, status.mode)
        del self.children  # leaves the name to the property below
        self.links = status.links
        self.accessed_ns, self.modified_ns, self.changed_ns, self.born_ns = status[-4:]

    @functools.cached_property
    def children(self) -> dict[str, Node]:  # type: ignore[override]
        names = self._disk.entries(self.origin) if self.is_folder else {}
        return {name: Shadow(self._disk, f"{self.origin.path}/{name}", self._budget) for name in names}

    def status(self) -> Status:
        size = self.size if self._is_copied else self._original.size
        return super().status()._replace(device=self._original.device, size=size)

    def read(self, length: int, position: int) -> bytes:
        if self._is_copied:
            return super().read(length, position)
        with contextlib.closing(self._disk.open(self.origin, ["read"], 0)) as file:
            return file.read(length, position)

    def write(self, data: bytes, position: int) -> None:
        self._copy(self._original.size)
        super().write(data, position)

    def resize(self, size: int) -> None:
        self._copy(min(size, self._original.size))
        super().resize(size)

    def read_link(self) -> str:
        return self._disk.read_link(self.origin)

    def _copy(self, size: int) -> None:
        if not self._is_copied:
            self._budget.hold(size, "its changes to a mount")
            for start in range(0, size, MIB):
                self._budget.check()
                super().write(self.read(min(MIB, size - start), start), start)
            self._is_copied = True


class Overlay(Scratch):
    """A mount as the snippet has changed it. `refuse` hears of what a real run would not have done."""

    def __init__(
        self, disk: Mounted, quota: FileQuota, inodes: Iterator[int], refuse: Callable[[CheckedPath], None]
    ) -> None:
        super().__init__(quota, inodes)
        self._top = disk.mount.guest
        self._disk = disk
        self._budget = quota.budget
        self._refuse = refuse
        parent, name = posixpath.split(self._top)
        self.provide(parent, stat.S_IFDIR).children[name] = Shadow(disk, self._top, quota.budget)

    def resolve(self, inside: str, *, follow: bool) -> list[str]:
        """As the disk would, with each link where the snippet has moved it."""
        parts: list[str] = []
        pending, links = steps_of(inside), 0
        while pending:
            self._budget.check()
            if (name := pending.pop()) == "..":
                if not parts:
                    raise LeavesFolder
                parts.pop()
            elif name != ".":
                node = self.find("/".join((self._top, *parts, name)))
                if isinstance(node, Shadow) and stat.S_ISLNK(node.mode) and (pending or follow):
                    if (links := links + 1) > MAX_LINKS:
                        raise os_error(errno.ELOOP)
                    if (target := self._disk.link_text(node.origin)).startswith("/"):
                        parts, target = [], node.read_link().removeprefix(self._top)
                    pending += steps_of(target)
                elif pending and not (node and node.is_folder):
                    raise os_error(errno.ENOTDIR if node else errno.ENOENT)
                else:
                    parts.append(name)
        return parts

    def link_text(self, path: CheckedPath) -> str:
        node = self._existing(path)
        assert isinstance(node, Shadow)  # no link is made here
        return self._disk.link_text(node.origin)

    def rename(self, path: CheckedPath, new_path: CheckedPath) -> None:
        try:
            check_move(self, self._disk.mount, path, new_path)
        except Refused:
            self._refuse(new_path)
        super().rename(path, new_path)

    def open(self, path: CheckedPath, flags: Flags, mode: int) -> Node:
        node = self.find(path.path)
        if isinstance(node, Shadow) and ("read" in flags or not stat.S_ISREG(node.mode)):
            self._disk.open(node.origin, ["read"], 0).close()  # which refuses a special or secret file
        return super().open(path, flags, mode)

    def link(self, path: CheckedPath, new_path: CheckedPath) -> None:
        self._refuse(new_path)

    def symlink(self, target: str, path: CheckedPath) -> None:
        self._refuse(path)


class StandIns(Scratch):
    """All that no folder of the host's stands behind. Whatever is asked for seems to be there, and empty."""

    def __init__(self, quota: FileQuota, inodes: Iterator[int]) -> None:
        super().__init__(quota, inodes)
        self._guessed: set[int] = set()  # the inodes of files that a real run may find with other content

    def resolve(self, inside: str, *, follow: bool) -> list[str]:
        return split(inside)

    def link_text(self, path: CheckedPath) -> str:
        return self.read_link(path)

    def holds(self, path: str) -> bool:
        with contextlib.suppress(OSError):
            return self.find(path) is not None
        return False

    def knows(self, path: str) -> bool:
        """Whether the snippet made what is at `path`, and did not only add to it or move it there."""
        return self.holds(path) and (node := self.find(path)) is not None and node.inode not in self._guessed

    def make_way(self, path: str) -> None:
        """Make the folders that lead to `path`."""
        folder = self.root
        for name in split(path)[:-1]:
            if not folder.is_folder:
                raise os_error(errno.ENOTDIR)
            if name not in folder.children:
                self._quota.charge_entry()
                self._quota.hold_entry(name)
                folder.children[name] = Node(next(self.inodes), stat.S_IFDIR | 0o755)
            folder = folder.children[name]

    def open(self, path: CheckedPath, flags: Flags, mode: int) -> Node:
        is_held = self.holds(path.path)
        if not (is_held or "create" in flags):
            return self._invent(path, is_folder="folder" in flags)
        node = super().open(path, flags, mode)
        if "truncate" in flags:
            self._guessed.discard(node.inode)
        elif not (is_held or "exclusive" in flags):
            self._guessed.add(node.inode)
        return node

    def entries(self, path: CheckedPath) -> dict[str, Entry]:
        return super().entries(path) if self.holds(path.path) else {}

    def remove(self, path: CheckedPath, *, folder: bool) -> None:
        if self.holds(path.path):
            super().remove(path, folder=folder)

    def rename(self, path: CheckedPath, new_path: CheckedPath) -> None:
        if not self.holds(path.path):
            self._guessed.add(self._add(path, self._existing(path)).inode)
        super().rename(path, new_path)

    def _existing(self, path: CheckedPath) -> Node:
        if self.holds(path.path):
            return super()._existing(path)
        return self._invent(path, is_folder=not posixpath.splitext(path.path)[1])

    def _invent(self, path: CheckedPath, *, is_folder: bool) -> Node:
        if is_folder:
            return Node(next(self.inodes), stat.S_IFDIR | 0o755)
        return Node(next(self.inodes), stat.S_IFREG | 0o644, b"{}" if path.path.endswith(".json") else b"")
