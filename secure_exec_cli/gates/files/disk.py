"""Files that are open on the host's disk, and writes to them that never end half done.

Nothing here decides what may be opened: `mounted.py` has done that.
"""

import atexit
import errno
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from secure_exec_cli.errors import RunStopped
from secure_exec_cli.gates.files.confined import Place
from secure_exec_cli.gates.files.volume import Entry, FileQuota, Status, listed_bytes
from secure_exec_cli.limits import MIB
from secure_exec_cli.system.replace import Draft

_FIRST_DEVICE = 2  # scratch has 1
_WRITTEN_BYTES_PER_S = 100 * MIB  # a slow disk's
_DISK_IS_FULL = (errno.ENOSPC, errno.EDQUOT)


class Disk:
    """What the mounts of one run share, so that a file has one identity through all of them."""

    def __init__(self, quota: FileQuota) -> None:
        self.quota = quota
        self.open_files: set[DiskFile] = set()
        self._devices: dict[int, int] = {}  # the guest's number for each of the host's

    def is_shared(self, file: "DiskFile") -> bool:
        """Whether another name or descriptor would keep the old content if a new file took its name."""
        status = os.fstat(file.descriptor)
        others = (os.fstat(other.descriptor) for other in self.open_files - {file})
        return status.st_nlink > 1 or any(os.path.samestat(status, other) for other in others)

    def guard_writes(self) -> None:
        """Until it is closed, the process does not exit in the middle of a write."""
        _in_use.add(self)

    def entries(self, folder: int) -> dict[str, Entry]:
        found, size, budget = {}, 0, self.quota.budget
        with os.scandir(folder) as entries:
            for entry in entries:
                size += listed_bytes(entry.name)
                budget.check_room(size, "a folder's entries")
                budget.check()
                found[entry.name] = Entry(_type_of(entry), entry.inode())
        return found

    def to_status(self, status: os.stat_result) -> Status:
        device = self._devices.setdefault(status.st_dev, _FIRST_DEVICE + len(self._devices))
        times = (status.st_atime_ns, status.st_mtime_ns, status.st_ctime_ns)
        return Status(
            status.st_mode, device, status.st_ino, status.st_nlink, status.st_size, *times, min(times)
        )

    def close(self) -> None:
        _in_use.discard(self)


class DiskFile:
    """A `File`. `check_change` refuses to alter one that the host trusts."""

    def __init__(
        self, descriptor: int, disk: Disk, check_change: Callable[[], None], *, appends: bool
    ) -> None:
        self.descriptor = descriptor
        self._check_change = check_change
        self._disk = disk
        self._appends = appends

    def status(self) -> Status:
        return self._disk.to_status(os.fstat(self.descriptor))

    def read(self, length: int, position: int) -> bytes:
        return os.pread(self.descriptor, length, position)

    def write(self, data: bytes, position: int) -> None:
        view = memoryview(data)
        with self._disk.quota.uninterrupted():
            self.overwrite(position, len(data), lambda length, start: view[start : start + length])

    def overwrite(self, position: int, length: int, read: Callable[[int, int], bytes | memoryview]) -> None:
        """The part that needs new space goes first, so that a full disk changes nothing."""
        size = os.fstat(self.descriptor).st_size
        overlap = 0 if self._appends else min(max(size - position, 0), length)
        done = overlap
        try:
            while done < length:
                count = length if self._appends else min(length - done, MIB)  # others may append too
                done += os.pwrite(self.descriptor, read(count, done), position + done)
        except OSError:
            if not self._appends or os.fstat(self.descriptor).st_size == size + done:
                os.ftruncate(self.descriptor, size)
            raise
        done = 0
        while done < overlap:
            done += os.pwrite(self.descriptor, read(min(overlap - done, MIB), done), position + done)

    def resize(self, size: int) -> None:
        os.ftruncate(self.descriptor, size)

    def set_mode(self, mode: int) -> None:
        self._check_change()
        os.fchmod(self.descriptor, mode)

    def set_times(self, accessed_ns: int, modified_ns: int) -> None:
        self._check_change()
        os.utime(self.descriptor, ns=(accessed_ns, modified_ns))

    def close(self) -> None:
        self._disk.open_files.discard(self)
        os.close(self.descriptor)


class DiskDraft(DiskFile):
    """A `WholeFile` for `place`, where the file `old` may be. Closing it closes that too.

    It is renamed over the file, unless that would lose something. Then it is copied into the file.
    """

    def __init__(self, place: Place, old: DiskFile | None, mode: int, disk: Disk, *, exclusive: bool) -> None:
        self._name = place.name
        self._old = old
        self._exclusive = exclusive
        self._mode: int | None = None
        self._beside: Draft | None = None
        with ExitStack() as held:
            if old:
                held.callback(old.close)
            self._folder = folder = os.dup(place.folder)
            held.callback(os.close, folder)
            with self._unless_in_place_will_do():
                self._beside = held.enter_context(closing(Draft(place.name, folder, 0o600 if old else mode)))
            descriptor = self._beside.descriptor if self._beside else _open_elsewhere(held)
            super().__init__(descriptor, disk, lambda: None, appends=False)
            self._held = held.pop_all()

    def write(self, data: bytes, position: int) -> None:
        def read(length: int, start: int) -> memoryview:
            self._disk.quota.budget.check()
            return memoryview(data)[start : start + length]

        self.overwrite(position, len(data), read)

    def set_mode(self, mode: int) -> None:
        self._mode = mode

    def publish(self) -> None:
        old, quota = self._old, self._disk.quota
        quota.budget.check()
        with quota.uninterrupted():
            if self._beside and not (old and self._disk.is_shared(old)):
                # Only now, since the file may have been moved or changed while the draft was written.
                if not os.access(self._name, os.F_OK, dir_fd=self._folder, follow_symlinks=False):
                    quota.charge_entry()
                with self._unless_in_place_will_do():
                    if old:
                        _copy_traits(old.descriptor, self.descriptor)
                    if self._mode is not None:
                        os.fchmod(self.descriptor, self._mode)
                    self._beside.publish(exclusive=self._exclusive)
                    return
            assert old is not None
            size = self.status().size
            quota.budget.check_time_for(size / _WRITTEN_BYTES_PER_S)
            if self._mode is not None:
                old.set_mode(self._mode)
            old.overwrite(0, size, self.read)
            old.resize(size)

    def close(self) -> None:
        self._held.close()

    @contextmanager
    def _unless_in_place_will_do(self) -> Iterator[None]:
        """The folder may take no new file, the owner may be another user, or the file may be a bind mount."""
        try:
            yield
        except OSError as error:
            if self._old is None or error.errno in _DISK_IS_FULL:
                raise


def _type_of(entry: os.DirEntry[str]) -> int:
    if entry.is_symlink():
        return stat.S_IFLNK
    if entry.is_file():
        return stat.S_IFREG
    return stat.S_IFDIR if entry.is_dir() else stat.S_IFMT(entry.stat(follow_symlinks=False).st_mode)


def _open_elsewhere(held: ExitStack) -> int:
    if sys.platform == "linux":  # where a container may have no writable folder at all
        descriptor = os.memfd_create("draft")
        held.callback(os.close, descriptor)
    else:
        draft = Draft(os.path.join(os.environ.get("TMPDIR", "/tmp"), "draft"), None, 0o600)
        descriptor = held.enter_context(closing(draft)).descriptor
    return descriptor


def _copy_traits(old: int, new: int) -> None:
    """The owner, the permissions and, on Linux, the extended attributes, which include any ACL."""
    wanted, given = os.fstat(old), os.fstat(new)
    if (wanted.st_uid, wanted.st_gid) != (given.st_uid, given.st_gid):
        os.fchown(new, wanted.st_uid, wanted.st_gid)
    if sys.platform == "linux":
        try:
            attributes, inherited = (
                {name: os.getxattr(file, name) for name in os.listxattr(file)} for file in (old, new)
            )
        except OSError as error:
            if error.errno != errno.ENOTSUP:
                raise
            attributes = inherited = {}
        for name in inherited.keys() - attributes.keys():
            os.removexattr(new, name)
        for name, value in attributes.items() - inherited.items():
            os.setxattr(new, name, value)
    os.fchmod(new, wanted.st_mode & 0o777)  # a write clears setuid and setgid


_in_use: set[Disk] = set()
os.register_at_fork(after_in_child=_in_use.clear)


@atexit.register
def _finish_writes() -> None:
    """A run on a daemon thread would otherwise be frozen wherever it is."""
    for disk in list(_in_use):
        disk.quota.budget.stop(RunStopped("ERR_CANCELLED", "The process is exiting"))
        disk.quota.budget.wait_for_writes()
