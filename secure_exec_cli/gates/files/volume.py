"""What the file system asks of the places that hold files: scratch, and each mount.

A volume takes only what the policy's check returned, which holds no link. It fails with `OSError`.
"""

import contextlib
import sys
from collections.abc import Iterator
from typing import Literal, NamedTuple, Protocol

from secure_exec_cli.budget import Budget
from secure_exec_cli.policy.mounts import CheckedPath

MAX_NEW_ENTRIES = 20_000
# What the host holds for each, besides its name, as tracemalloc counts it.
_LISTED_ENTRY_BYTES = 200
_SCRATCH_ENTRY_BYTES = 400

# "anew" is for a draft: it takes the place of whatever has its name, as if that were unlinked first.
Flag = Literal["read", "write", "append", "create", "exclusive", "truncate", "folder", "no_follow", "anew"]
Flags = list[Flag]  # it may come from the guest, with repeats: whoever keeps it drops those


class Status(NamedTuple):
    mode: int
    device: int = 0
    inode: int = 0
    links: int = 1
    size: int = 0
    accessed_ns: int = 0
    modified_ns: int = 0
    changed_ns: int = 0
    born_ns: int = 0


class Entry(NamedTuple):
    type: int  # as in `Status.mode`
    inode: int


class File(Protocol):
    """An open file. Whoever writes to it has charged the quota."""

    def status(self) -> Status: ...
    def read(self, length: int, position: int) -> bytes: ...
    def write(self, data: bytes, position: int) -> None: ...
    def resize(self, size: int) -> None: ...
    def set_mode(self, mode: int) -> None: ...
    def set_times(self, accessed_ns: int, modified_ns: int) -> None: ...
    def close(self) -> None: ...


class WholeFile(File, Protocol):
    """The next content of a file, which nobody sees until it is published. Closing it sooner drops it."""

    def publish(self) -> None: ...


class Volume(Protocol):
    def status(self, path: CheckedPath) -> Status: ...
    def open(self, path: CheckedPath, flags: Flags, mode: int) -> File: ...
    def draft(self, path: CheckedPath, flags: Flags, mode: int) -> WholeFile:
        """Fails as `open` would, but changes nothing yet."""

    def entries(self, path: CheckedPath) -> dict[str, Entry]: ...
    def make_folder(self, path: CheckedPath, mode: int) -> None: ...
    def remove(self, path: CheckedPath, *, folder: bool) -> None: ...
    def rename(self, path: CheckedPath, new_path: CheckedPath) -> None: ...
    def link(self, path: CheckedPath, new_path: CheckedPath) -> None: ...
    def symlink(self, target: str, path: CheckedPath) -> None: ...
    def read_link(self, path: CheckedPath) -> str: ...
    def set_mode(self, path: CheckedPath, mode: int) -> None: ...
    def set_times(self, path: CheckedPath, accessed_ns: int, modified_ns: int) -> None: ...


class MountVolume(Volume, Protocol):
    def resolve(self, inside: str, *, follow: bool) -> list[str]:
        """The names from the mount's top to where `inside` leads. The policy then checks that path."""

    def link_text(self, path: CheckedPath) -> str:
        """A link's target as it is stored. It may name a host path, so it is not for the snippet."""


class FileQuota:
    """The `files` limit, for scratch and mounts together."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.entries = 0
        self.held_bytes = 0  # of the ledger, for the entries that live in memory
        self._is_writing = False

    @contextlib.contextmanager
    def uninterrupted(self) -> Iterator[None]:
        """The block does not begin in a run that is stopped, and a run that is stopped waits for its end."""
        with self.budget.writing:
            was_writing = self._is_writing
            if not was_writing:
                self.budget.check()
            self._is_writing = True
            try:
                yield
            finally:
                self._is_writing = was_writing

    def check_bytes(self, count: int) -> None:
        """Stop the run now if `count` more bytes would not fit."""
        if count > self.budget.remaining("files"):
            self.budget.exceed("files")

    def charge_bytes(self, count: int) -> None:
        self.budget.charge("files", count)

    def charge_entry(self) -> None:
        if self.entries >= MAX_NEW_ENTRIES:
            self.budget.exceed("files", f": it may add at most {MAX_NEW_ENTRIES} files and folders")
        self.entries += 1

    def refund_entry(self) -> None:
        self.entries = max(self.entries - 1, 0)

    def hold_entry(self, name: str) -> None:
        self.hold(_SCRATCH_ENTRY_BYTES + sys.getsizeof(name))

    def release_entry(self, name: str) -> None:
        size = min(_SCRATCH_ENTRY_BYTES + sys.getsizeof(name), self.held_bytes)
        self.budget.release(size)
        self.held_bytes -= size

    def hold(self, size: int) -> None:
        self.budget.hold_many(size, "its files and folders")
        self.held_bytes += size


def listed_bytes(name: str) -> int:
    """An entry of a listing, with its name as a string and twice more on its way to the guest."""
    return _LISTED_ENTRY_BYTES + sys.getsizeof(name) + 2 * len(name)
