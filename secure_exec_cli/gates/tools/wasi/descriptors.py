"""A tool's own descriptors, and where the paths that it gives with them start.

WASI has no working folder, so each language makes one up from the folders that are open at the start:

| Descriptor | Name | Used by |
| --- | --- | --- |
| 3 | the working folder | Go and Zig, which take the first as theirs |
| 4 | `/` | Go, for every other path |
| 5 | `.` | wasi-libc (C and Rust), for every other path. It drops a leading slash: see `_start_of` |
"""

import contextlib
import errno
import itertools
import posixpath

from secure_exec_cli.budget import Budget
from secure_exec_cli.gates.files.confined import os_error
from secure_exec_cli.gates.files.file_system import FileSystem
from secure_exec_cli.gates.files.open_files import MAX_DESCRIPTORS, FileHandle
from secure_exec_cli.gates.files.volume import Entry, listed_bytes
from secure_exec_cli.gates.tools.wasi import abi
from secure_exec_cli.gates.tools.wasi.tool import RunningTool


class Descriptor:
    flags = 0
    rights = abi.ALL_RIGHTS


class Stream(Descriptor):
    def __init__(self, number: int) -> None:
        self.number = number
        unusable = abi.RIGHT_READ if number else abi.RIGHT_WRITE
        self.rights = abi.ALL_RIGHTS & ~(unusable | abi.RIGHT_SEEK | abi.RIGHT_TELL)


class Folder(Descriptor):
    """Only a path, so every use of it passes the gate again."""

    rights = abi.FOLDER_RIGHTS

    def __init__(self, path: str, preopened_as: str | None = None) -> None:
        self.path = path
        self.preopened_as = preopened_as
        # Kept between calls, so that removing entries while reading them skips none.
        self.listing: list[tuple[str, Entry]] = []
        self._held_bytes = 0

    def keep(self, listing: list[tuple[str, Entry]], budget: Budget) -> None:
        budget.release(self._held_bytes)
        self.listing, self._held_bytes = [], 0
        if size := sum(listed_bytes(name) for name, _ in listing):
            budget.hold(size, "a folder's entries")
            self.listing, self._held_bytes = listing, size


class FileDescriptor(Descriptor):
    """Open in the run's own table, so that it counts against the same caps as the snippet's files."""

    def __init__(self, number: int, handle: FileHandle, rights: int, flags: int) -> None:
        self.number = number
        self.rights = rights
        self.flags = flags
        self.position = 0
        self._handle = handle

    def handle(self, files: FileSystem) -> FileHandle:
        if files.descriptors[self.number] is not self._handle:  # the snippet closed it
            raise os_error(errno.EBADF)
        return self._handle

    def close(self, files: FileSystem) -> None:
        self.handle(files)
        files.descriptors.close(self.number)


class Table:
    def __init__(self, tool: RunningTool, cwd: str) -> None:
        self._tool = tool
        first = [Stream(0), Stream(1), Stream(2), Folder(cwd, cwd), Folder("/", "/"), Folder(cwd, ".")]
        self._open: dict[int, Descriptor] = dict(enumerate(first))

    def __getitem__(self, fd: int) -> Descriptor:
        if fd not in self._open:
            raise os_error(errno.EBADF)
        return self._open[fd]

    def file(self, fd: int, for_stream: int = errno.ESPIPE) -> FileDescriptor:
        found = self[fd]
        if not isinstance(found, FileDescriptor):
            raise os_error(errno.EISDIR if isinstance(found, Folder) else for_stream)
        return found

    def folder(self, fd: int) -> Folder:
        found = self[fd]
        if not isinstance(found, Folder):
            raise os_error(errno.ENOTDIR)
        return found

    def free_number(self) -> int:
        if len(self._open) >= MAX_DESCRIPTORS:
            raise os_error(errno.EMFILE)
        return next(fd for fd in itertools.count() if fd not in self._open)

    def put(self, fd: int, descriptor: Descriptor) -> None:
        self._open[fd] = descriptor

    def renumber(self, fd: int, new_fd: int) -> None:
        moved = self[fd]
        if fd != new_fd:
            self.close(new_fd)
            self._open[new_fd] = moved
            del self._open[fd]

    def close(self, fd: int) -> None:
        found, run = self[fd], self._tool.run
        del self._open[fd]
        if isinstance(found, Folder):
            found.keep([], run.budget)
        elif isinstance(found, FileDescriptor):
            with run.lock:
                if files := run.find(FileSystem):  # otherwise the run has ended, and closed it
                    found.close(files)

    def close_all(self) -> None:
        for fd in list(self._open):
            with contextlib.suppress(OSError):
                self.close(fd)

    def locate(self, memory: abi.Memory, fd: int, address: int, length: int) -> str:
        """The whole guest path. It is the gate that confines a tool, and not a folder's descriptor."""
        folder, path = self.folder(fd), memory.path(address, length)
        # WASI wants this refused. The folders of the start are exempt, since they stand for a working folder.
        if folder.preopened_as is None and posixpath.normpath(path).partition("/")[0] in ("", ".."):
            raise os_error(errno.EPERM)
        if not path or path.startswith("/"):
            return path
        start = folder.path
        if folder.preopened_as == ".":
            follows_slash = address > 0 and memory.read(address - 1, 1) == b"/"
            start = self._start_of(path, folder.path, follows_slash)
        return f"{start.rstrip('/')}/{path}"

    def _start_of(self, path: str, cwd: str, follows_slash: bool) -> str:
        """wasi-libc sends `a/b` for `/a/b` too, and says that the working folder is `/`.

        So its root holds both our top folders and the working folder's entries. Where that leaves a doubt,
        the dropped slash is usually still in memory, just before the path.
        """
        first, _, rest = path.partition("/")
        if first in (".", ".."):
            return cwd
        with self._tool.files() as files:
            is_at_top = first in files.scratch.root.children or files.run.policy.mounts.is_fixed(f"/{first}")
            if is_at_top and follows_slash:
                return "/"
            if is_at_top or (follows_slash and rest):
                return cwd if files.probe(f"{cwd}/{first}") else "/"
        return cwd
