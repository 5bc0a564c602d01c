"""Open files: their positions, their charges, and the table of descriptors."""

import errno
import io
import itertools
import stat
from typing import NamedTuple

from secure_exec_cli.gates.basics.stdio import Stdio
from secure_exec_cli.gates.files.confined import os_error
from secure_exec_cli.gates.files.scratch import Node
from secure_exec_cli.gates.files.volume import File, FileQuota, Flags, Status
from secure_exec_cli.limits import MIB
from secure_exec_cli.policy.mounts import CheckedPath
from secure_exec_cli.system.descriptors import check_spare_descriptor

MAX_DESCRIPTORS = 1024
MAX_MOUNTED_DESCRIPTORS = 128  # each is one of the host process's own
MAX_READ_BYTES = 1 << 31
STREAMS = ("/dev/stdin", "/dev/stdout", "/dev/stderr")
_CHUNK_BYTES = MIB
_LAST_POSITION = 2**63 - 1 - MAX_READ_BYTES


class Device:
    """A standard stream or /dev/null, as a `File`."""

    def __init__(self, path: str, stdio: Stdio) -> None:
        self._path = path
        self._stdio = stdio

    def status(self) -> Status:
        return Status(device_mode(self._path))

    def read(self, length: int, position: int) -> bytes:
        if self._path == "/dev/stdin":
            return self._stdio.read(min(length, _CHUNK_BYTES))
        if self._path in STREAMS:
            raise os_error(errno.EBADF)
        return b""

    def write(self, data: bytes, position: int) -> None:
        if self._path == "/dev/stdin":
            raise os_error(errno.EBADF)
        if self._path in STREAMS:
            self._stdio.write(1 if self._path == "/dev/stdout" else 2, data)

    def resize(self, size: int) -> None:
        raise os_error(errno.EINVAL)

    def set_mode(self, mode: int) -> None:
        raise os_error(errno.EPERM)

    def set_times(self, accessed_ns: int, modified_ns: int) -> None:
        raise os_error(errno.EPERM)

    def close(self) -> None:
        """The stream itself stays open."""


def device_mode(path: str) -> int:
    return stat.S_IFIFO | 0o600 if path in STREAMS else stat.S_IFCHR | 0o666


class FileHandle:
    """An open file. A `position` of None means its own, which then moves on."""

    def __init__(self, file: File, path: CheckedPath, flags: Flags, quota: FileQuota) -> None:
        self.file = file
        self.path = path
        self.is_device = isinstance(file, Device)
        self._flags = list(set(flags))
        self._quota = quota
        self._budget = quota.budget
        self._position = 0

    def read(self, length: int, position: int | None = None) -> bytes:
        if "read" not in self._flags:
            raise os_error(errno.EBADF)
        if length < 0 or not _is_position(position):
            raise os_error(errno.EINVAL)
        start = self._position if position is None else position
        if length > _CHUNK_BYTES:  # the host sets aside all that is asked for
            length = min(length, MAX_READ_BYTES, max(self.file.status().size - start, _CHUNK_BYTES))
            self._budget.check_room(length, "a file's content")
        data = self.file.read(length, start) if length else b""
        if position is None:
            self._position += len(data)
        return data

    def read_rest(self) -> bytes:
        expected = self.file.status().size - self._position
        if expected >= MAX_READ_BYTES:
            raise os_error(errno.EFBIG)
        content = io.BytesIO()  # which gives up its bytes without a copy
        while chunk := self.read(_CHUNK_BYTES):
            self._budget.check_room(max(expected, content.tell() + len(chunk)), "a file's content")
            self._budget.check()
            content.write(chunk)
        return content.getvalue()

    def write(self, data: bytes, position: int | None = None) -> None:
        if "write" not in self._flags:
            raise os_error(errno.EBADF)
        if not _is_position(position):
            raise os_error(errno.EINVAL)
        if not data:
            return
        size = self.file.status().size
        start = size if "append" in self._flags else self._position if position is None else position
        if not self.is_device:
            self._quota.charge_bytes(len(data) + max(start - size, 0))  # a hole counts as written
        self.file.write(data, start)
        if position is None:
            self._position = start + len(data)

    def resize(self, size: int) -> None:
        if "write" not in self._flags or not _is_position(size) or self.is_device:
            raise os_error(errno.EINVAL)
        self._quota.charge_bytes(max(size - self.file.status().size, 0))
        self.file.resize(size)

    def publish(self) -> None:
        """If the file is a draft, let it take effect. It can be written no more."""
        if "write" in self._flags and hasattr(self.file, "publish"):
            self._flags = []
            self.file.publish()

    def close(self) -> None:
        self.file.close()


def _is_position(position: int | None) -> bool:
    return position is None or 0 <= position <= _LAST_POSITION


class OpenFile(NamedTuple):
    """A handle on a scratch file, apart from any run."""

    node: Node
    path: CheckedPath
    flags: Flags
    position: int


class Descriptors:
    def __init__(self, streams: list[FileHandle]) -> None:
        self._handles = dict(enumerate(streams))
        self._lowest = len(STREAMS)

    def __getitem__(self, descriptor: int) -> FileHandle:
        if descriptor not in self._handles:
            raise os_error(errno.EBADF)
        return self._handles[descriptor]

    def check_room(self, path: CheckedPath) -> None:
        mounted = sum(1 for handle in self._handles.values() if handle.path.mount) if path.mount else 0
        if len(self._handles) >= MAX_DESCRIPTORS or mounted >= MAX_MOUNTED_DESCRIPTORS:
            raise os_error(errno.EMFILE)
        if path.mount:
            check_spare_descriptor()

    def add(self, handle: FileHandle) -> int:
        descriptor = next(number for number in itertools.count(self._lowest) if number not in self._handles)
        self._handles[descriptor] = handle
        return descriptor

    def close(self, descriptor: int) -> None:
        handle = self[descriptor]
        del self._handles[descriptor]
        handle.close()

    def in_scratch(self) -> tuple[dict[int, OpenFile], int]:
        """Those that can outlast the run, and a number above all the others, which must not be reused."""
        kept = {
            number: OpenFile(handle.file, handle.path, handle._flags, handle._position)
            for number, handle in self._handles.items()
            if isinstance(handle.file, Node) and not handle.path.mount
        }
        return kept, max([self._lowest, *(number + 1 for number in self._handles.keys() - kept.keys())])

    def reopen(self, kept: dict[int, OpenFile], lowest: int, quota: FileQuota) -> None:
        self._lowest = lowest
        for number, file in kept.items():
            handle = self._handles[number] = FileHandle(file.node, file.path, file.flags, quota)
            handle._position = file.position

    def close_all(self) -> None:
        for descriptor in list(self._handles):
            self.close(descriptor)
