"""Where a dry run's writes land: volumes in memory, which the snippet can read back."""

import contextlib
import errno
import functools
import posixpath
import stat
from collections.abc import Callable, Iterator

from secure_exec_cli.gates.files.confined import os_error, split
from secure_exec_cli.gates.files.mounted import Mounted
from secure_exec_cli.gates.files.scratch import Node, Scratch
from secure_exec_cli.gates.files.volume import FileQuota, Flags, Status
from secure_exec_cli.limits import MIB, Budget

_SHADOW_BYTES = 600  # what the host holds for each, besides its path


class Shadow(Node):
    """An entry of a mount. Its children are copied when first asked for, and its bytes when first changed."""

    def __init__(self, disk: Mounted, origin: str, budget: Budget) -> None:
        budget.hold(_SHADOW_BYTES + len(origin), "its changes to a mount")
        budget.check()
        self.origin = origin
        self._disk = disk
        self._budget = budget
        self._original = status = disk.status(origin)
        self._is_copied = False
        super().__init__(status.inode, status.mode)
        del self.children  # leaves the name to the property below
        self.links = status.links
        self.accessed_ns, self.modified_ns, self.changed_ns, self.born_ns = status[-4:]

    @functools.cached_property
    def children(self) -> dict[str, Node]:  # type: ignore[override]
        names = self._disk.entries(self.origin) if self.is_folder else {}
        return {name: Shadow(self._disk, f"{self.origin}/{name}", self._budget) for name in names}

    def status(self) -> Status:
        size = len(self.content) if self._is_copied else self._original.size
        return super().status()._replace(device=self._original.device, size=size)

    def read(self, length: int, position: int) -> bytes:
        if self._is_copied:
            return super().read(length, position)
        with contextlib.closing(self._disk.open(self.origin, ("read",), 0)) as file:
            return file.read(length, position)

    def write(self, data: bytes, position: int) -> None:
        self._copy(self._original.size)
        super().write(data, position)

    def resize(self, size: int) -> None:
        self._copy(min(size, self._original.size))
        super().resize(size)

    def _copy(self, size: int) -> None:
        if not self._is_copied:
            self._budget.hold(size, "its changes to a mount")
            for start in range(0, size, MIB):
                self._budget.check()
                self.content[start:] = self.read(min(MIB, size - start), start)
            self._is_copied = True


class Overlay(Scratch):
    """A mount as the snippet has changed it. `judge` hears of each change, `refuse` of each new link."""

    def __init__(
        self,
        disk: Mounted,
        quota: FileQuota,
        budget: Budget,
        inodes: Iterator[int],
        *,
        judge: Callable[[str], None],
        refuse: Callable[[str], None],
    ) -> None:
        super().__init__(quota, inodes)
        self.root = Shadow(disk, "", budget)
        self._disk = disk
        self._budget = budget
        self._judge = judge
        self._refuse = refuse

    def resolve(self, path: str, *, follow: bool) -> list[str]:
        """Only the disk has links, so it resolves as much of the path as it holds."""
        parts = split(path)
        with contextlib.suppress(NotADirectoryError):
            node = self._existing(path) if path.endswith("/") else self.find(path)
            if not (node and follow and stat.S_ISLNK(node.mode)):
                return parts
        for depth in range(len(parts), 0, -1):
            self._budget.check()
            with contextlib.suppress(FileNotFoundError):
                way = self._disk.resolve("/".join(parts[:depth]), follow=follow or depth < len(parts))
                return way + parts[depth:]
        return parts

    def open(self, path: str, flags: Flags, mode: int) -> Node:
        node = self.find(path)
        if isinstance(node, Shadow) and ("read" in flags or not stat.S_ISREG(node.mode)):
            self._disk.open(node.origin, ("read",), 0).close()  # which refuses a special or secret file
        if "write" in flags or "truncate" in flags or ("create" in flags and node is None):
            self._judge(path)
        return super().open(path, flags, mode)

    def make_folder(self, path: str, mode: int) -> None:
        super().make_folder(path, mode)
        self._judge(path)

    def remove(self, path: str, *, folder: bool) -> None:
        super().remove(path, folder=folder)
        self._judge(path)

    def rename(self, path: str, new_path: str) -> None:
        super().rename(path, new_path)
        self._judge(path)
        self._judge(new_path)

    def link(self, path: str, new_path: str) -> None:
        self._refuse(new_path)

    def symlink(self, target: str, path: str) -> None:
        self._refuse(path)

    def read_link(self, path: str) -> str:
        node = self._existing(path)
        if not isinstance(node, Shadow):
            raise os_error(errno.EINVAL)
        return self._disk.read_link(node.origin)

    def set_mode(self, path: str, mode: int) -> None:
        super().set_mode(path, mode)
        self._judge(path)

    def set_times(self, path: str, accessed_ns: int, modified_ns: int) -> None:
        super().set_times(path, accessed_ns, modified_ns)
        self._judge(path)


class StandIns(Scratch):
    """All that no mount covers. Whatever is asked for seems to be there, and empty."""

    def holds(self, path: str) -> bool:
        with contextlib.suppress(OSError):
            return self.find(path) is not None
        return False

    def make_way(self, path: str) -> None:
        """Make the folders that lead to `path`."""
        folder = self.root
        for name in split(path)[:-1]:
            if not folder.is_folder:
                raise os_error(errno.ENOTDIR)
            if name not in folder.children:
                self._quota.charge_entry()
                folder.children[name] = Node(next(self.inodes), stat.S_IFDIR | 0o755)
            folder = folder.children[name]

    def open(self, path: str, flags: Flags, mode: int) -> Node:
        if "create" in flags or self.holds(path):
            return super().open(path, flags, mode)
        return self._invent(path, is_folder="folder" in flags)

    def entries(self, path: str) -> dict[str, int]:
        return super().entries(path) if self.holds(path) else {}

    def remove(self, path: str, *, folder: bool) -> None:
        if self.holds(path):
            super().remove(path, folder=folder)

    def rename(self, path: str, new_path: str) -> None:
        if not self.holds(path):
            self._add(path, self._existing(path))
        super().rename(path, new_path)

    def _existing(self, path: str) -> Node:
        if self.holds(path):
            return super()._existing(path)
        return self._invent(path, is_folder=not posixpath.splitext(path)[1])

    def _invent(self, path: str, *, is_folder: bool) -> Node:
        if is_folder:
            return Node(next(self.inodes), stat.S_IFDIR | 0o755)
        return Node(next(self.inodes), stat.S_IFREG | 0o644, b"{}" if path.endswith(".json") else b"")
