"""The files that live in the host's memory: /workspace, /tmp, and the folders that lead to mounts."""

import errno
import io
import itertools
import stat
import time
from collections.abc import Iterator

from secure_exec_cli.gates.files.confined import os_error, split
from secure_exec_cli.gates.files.volume import Entry, FileQuota, Flags, Status
from secure_exec_cli.limits import MIB
from secure_exec_cli.policy.mounts import CheckedPath, is_within

MAX_FILE_BYTES = 1 << 31  # matters only when the `files` limit is lifted
_DEVICE = 1
_FOLDER_BYTES = 4096


class Node:
    """A file, a folder or a link. It serves as its own open file."""

    def __init__(self, inode: int, mode: int, content: bytes = b"") -> None:
        self.inode = inode
        self.mode = mode
        self.content = content
        self.children: dict[str, Node] = {}
        self.links = 1
        self.is_listed = True
        self.given_as: str | None = None  # its name in /workspace, while it holds what the caller gave
        self.accessed_ns = self.modified_ns = self.changed_ns = self.born_ns = time.time_ns()

    @property
    def content(self) -> bytes:
        """Of a link, its target. To get or set it copies nothing: a write to bytes that are shared does."""
        return self._buffer.getvalue()

    @content.setter
    def content(self, content: bytes) -> None:
        self._buffer = io.BytesIO(content)

    @property
    def size(self) -> int:
        return self._buffer.seek(0, io.SEEK_END)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    def status(self) -> Status:
        links, size = (2, _FOLDER_BYTES) if self.is_folder else (self.links, self.size)
        times = (self.accessed_ns, self.modified_ns, self.changed_ns, self.born_ns)
        return Status(self.mode, _DEVICE, self.inode, links, size, *times)

    def read(self, length: int, position: int) -> bytes:
        if self.is_folder:
            raise os_error(errno.EISDIR)
        self._buffer.seek(position)
        return self._buffer.read(length)

    def write(self, data: bytes, position: int) -> None:
        if position + len(data) > MAX_FILE_BYTES:
            raise os_error(errno.EFBIG)
        self._buffer.seek(position)
        for start in range(0, len(data), MIB):  # in steps, so that the thread that keeps the time can run
            self._buffer.write(memoryview(data)[start : start + MIB])
        self.touch()

    def resize(self, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise os_error(errno.EFBIG)
        if size > self.size:
            self._buffer.seek(size - 1)
            self._buffer.write(b"\0")  # which fills the gap
        self._buffer.truncate(size)
        self.touch()

    def set_mode(self, mode: int) -> None:
        self.mode = stat.S_IFMT(self.mode) | mode
        self.changed_ns = time.time_ns()

    def set_times(self, accessed_ns: int, modified_ns: int) -> None:
        self.accessed_ns, self.modified_ns, self.changed_ns = accessed_ns, modified_ns, time.time_ns()

    def read_link(self) -> str:
        if not stat.S_ISLNK(self.mode):
            raise os_error(errno.EINVAL)
        return self.content.decode(errors="surrogateescape")

    def touch(self) -> None:
        self.modified_ns = self.changed_ns = time.time_ns()
        self.is_listed, self.given_as = True, None

    def close(self) -> None:
        """Nothing is held."""


class DraftNode(Node):
    """A `WholeFile` in memory."""

    def __init__(self, volume: "Scratch", path: CheckedPath, flags: Flags, mode: int) -> None:
        super().__init__(0, stat.S_IFREG | mode)
        self.volume = volume
        self._path = path
        self._flags = list(set(flags))
        self._sets_mode = False

    def set_mode(self, mode: int) -> None:
        super().set_mode(mode)
        self._sets_mode = True

    def publish(self) -> None:
        if "anew" in self._flags and self.volume.find(self._path.path):
            self.volume.remove(self._path, folder=False)
        node = self.volume.open(self._path, [*self._flags, "truncate"], stat.S_IMODE(self.mode))
        node.content = self.content
        if self._sets_mode:
            node.set_mode(stat.S_IMODE(self.mode))


class Scratch:
    """A `Volume` in memory. `root` is all of its content."""

    def __init__(self, quota: FileQuota, inodes: Iterator[int] | None = None) -> None:
        self._quota = quota
        self.inodes = inodes or itertools.count(1)  # volumes in memory share them, as they do a device
        self.root = Node(next(self.inodes), stat.S_IFDIR | 0o755)

    def provide(self, path: str, mode: int, content: bytes = b"") -> Node:
        """Put an entry of the host's in place, with its folders, at no charge."""
        node = self.root
        parts = split(path)
        for depth, name in enumerate(parts, 1):
            if name not in node.children:
                kind = (mode, content) if depth == len(parts) else (stat.S_IFDIR | 0o755, b"")
                node.children[name] = Node(next(self.inodes), *kind)
            node = node.children[name]
        return node

    def find(self, path: str) -> Node | None:
        folder, name = self._locate(path)
        return folder.children.get(name) if name else folder

    def status(self, path: CheckedPath) -> Status:
        return self._existing(path).status()

    def open(self, path: CheckedPath, flags: Flags, mode: int) -> Node:
        node = self.find(path.path)
        if node is None:
            if "create" not in flags:
                raise os_error(errno.ENOENT)
            return self._add(path, Node(next(self.inodes), stat.S_IFREG | mode))
        changes = "write" in flags or "truncate" in flags
        if "create" in flags and "exclusive" in flags:
            raise os_error(errno.EEXIST)
        if stat.S_ISLNK(node.mode):
            raise os_error(errno.ELOOP)
        if node.is_folder and (changes or "create" in flags):
            raise os_error(errno.EISDIR)
        if "folder" in flags and not node.is_folder:
            raise os_error(errno.ENOTDIR)
        if (changes and not node.mode & stat.S_IWUSR) or ("read" in flags and not node.mode & stat.S_IRUSR):
            raise os_error(errno.EACCES)
        if "truncate" in flags:
            node.resize(0)
        return node

    def draft(self, path: CheckedPath, flags: Flags, mode: int) -> DraftNode:
        if (self.find(path.path) and "anew" not in flags) or "create" not in flags:
            self.open(path, [flag for flag in flags if flag != "truncate"], mode)
        return DraftNode(self, path, flags, mode)

    def entries(self, path: CheckedPath) -> dict[str, Entry]:
        folder = self._existing(path)
        if not folder.is_folder:
            raise os_error(errno.ENOTDIR)
        return {
            name: Entry(stat.S_IFMT(node.mode), node.inode)
            for name, node in folder.children.items()
            if node.is_listed
        }

    def make_folder(self, path: CheckedPath, mode: int) -> None:
        self._add(path, Node(next(self.inodes), stat.S_IFDIR | mode))

    def remove(self, path: CheckedPath, *, folder: bool) -> None:
        node = self._existing(path)
        if node.is_folder != folder:
            raise os_error(errno.ENOTDIR if folder else errno.EISDIR)
        if node.children:
            raise os_error(errno.ENOTEMPTY)
        self._detach(path)
        node.links -= 1
        self._quota.refund_entry()

    def rename(self, path: CheckedPath, new_path: CheckedPath) -> None:
        replaced, node = self.find(new_path.path), self._existing(path)
        if replaced is node:
            return
        if is_within(new_path.path, path.path):
            raise os_error(errno.EINVAL)
        if is_within(path.path, new_path.path):
            raise os_error(errno.ENOTEMPTY)
        if replaced:
            self.remove(new_path, folder=node.is_folder)
        self._detach(path)
        self._attach(new_path, node)

    def link(self, path: CheckedPath, new_path: CheckedPath) -> None:
        node = self._existing(path)
        if node.is_folder:
            raise os_error(errno.EPERM)
        self._add(new_path, node).links += 1

    def symlink(self, target: str, path: CheckedPath) -> None:
        content = target.encode(errors="surrogateescape")
        self._quota.charge_bytes(len(content))
        self._add(path, Node(next(self.inodes), stat.S_IFLNK | 0o777, content))

    def read_link(self, path: CheckedPath) -> str:
        return self._existing(path).read_link()

    def set_mode(self, path: CheckedPath, mode: int) -> None:
        self._existing(path).set_mode(mode)

    def set_times(self, path: CheckedPath, accessed_ns: int, modified_ns: int) -> None:
        self._existing(path).set_times(accessed_ns, modified_ns)

    def _locate(self, path: str) -> tuple[Node, str]:
        """The folder that holds `path`, and its name there, which is empty for the root."""
        *way, name = split(path) or [""]
        folder = self.root
        for part in way:
            if part not in folder.children:
                raise os_error(errno.ENOENT)
            folder = folder.children[part]
            if not folder.is_folder:
                raise os_error(errno.ENOTDIR)
        return folder, name

    def _existing(self, path: CheckedPath) -> Node:
        node = self.find(path.path)
        if node is None:
            raise os_error(errno.ENOENT)
        return node

    def _add(self, path: CheckedPath, node: Node) -> Node:
        if self.find(path.path):
            raise os_error(errno.EEXIST)
        self._quota.charge_entry()
        self._attach(path, node)
        return node

    def _attach(self, path: CheckedPath, node: Node) -> None:
        folder, name = self._locate(path.path)
        self._quota.hold_entry(name)
        folder.children[name] = node
        node.is_listed = True
        folder.touch()

    def _detach(self, path: CheckedPath) -> None:
        folder, name = self._locate(path.path)
        del folder.children[name]
        self._quota.release_entry(name)
        folder.touch()
