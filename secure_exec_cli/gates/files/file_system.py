"""The files of one run. Methods take guest paths, and raise `OSError` or `AccessDenied`."""

import errno
import os
import posixpath
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any

from secure_exec_cli.errors import AccessDenied
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.basics.stdio import Stdio
from secure_exec_cli.gates.files.asking import AskingPathGate
from secure_exec_cli.gates.files.confined import os_error, split
from secure_exec_cli.gates.files.gate import MAX_PATH_BYTES, PathGate, Target, check_text
from secure_exec_cli.gates.files.left import left_in
from secure_exec_cli.gates.files.misses import Misses, Need
from secure_exec_cli.gates.files.open_files import STREAMS, Descriptors, Device, FileHandle, device_mode
from secure_exec_cli.gates.files.scratch import Scratch
from secure_exec_cli.gates.files.volume import Entry, File, FileQuota, Flags, Status
from secure_exec_cli.limits import MIB
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.policy.mounts import DEVICES, WORKSPACE, FileMount, is_scratch, is_within

_PERMISSIONS = 0o777  # never setuid, setgid or sticky
_CHANGING = frozenset(("write", "create", "truncate"))


class FileSystem(Capability):
    _gate_class = PathGate

    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self.umask = 0o022
        self.quota = FileQuota(run.budget)
        self.scratch = run.scratch = Scratch(self.quota)
        self.gate = (AskingPathGate if run.ask else self._gate_class)(run, self.scratch, self.quota)
        self._misses = Misses(run, self.gate, self.scratch)
        streams = [Target(self.gate.policy.check(path, "write"), self.scratch) for path in STREAMS]
        self.descriptors = Descriptors([self._open(stream, ["read", "write"], 0) for stream in streams])
        self._furnish()

    def open(self, path: str, flags: Flags, mode: int = 0o666) -> int:
        with self._reach_to_open(path, flags) as target:
            self.descriptors.check_room(target.checked)
            return self.descriptors.add(self._open(target, flags, mode))

    def read_file(self, path: str, flags: Flags) -> bytes:
        with self._reach_to_open(path, flags) as target, closing(self._open(target, flags, 0o666)) as handle:
            return handle.read_rest()

    def write_file(self, path: str, data: bytes, flags: Flags, mode: int = 0o666) -> None:
        """The file gets all of `data` or none, however the run ends."""
        with self._reach_to_open(path, flags) as target:
            if target.checked.path not in DEVICES:
                self.quota.check_bytes(len(data))
            is_patch = "write" in flags and "append" not in flags and "truncate" not in flags
            if is_patch and len(data) >= _status_of(target).size:
                flags = [*flags, "truncate"]  # none of the old content will be left
            with self._writing(target, flags, mode) as handle:
                handle.write(data)

    def copy_file(self, path: str, new_path: str, flags: Flags) -> None:
        self._copy(path, new_path, flags, copies_mode=True)

    def open_draft(self, path: str, flags: Flags, mode: int) -> int:
        """For a whole file that is written in pieces. It takes effect at `publish`."""
        with self._reach_to_open(path, flags) as target:
            self.descriptors.check_room(target.checked)
            return self.descriptors.add(self._draft(target, flags, mode))

    def status(self, path: str, *, follow: bool = True) -> Status:
        with self._reach(path, "entry", follow=follow or path.endswith("/")) as target:
            return target.volume.status(target.checked)

    def probe(self, path: str) -> Status | None:
        """The status, or None for a path that is missing or out of reach. That is not a denial."""
        try:
            with self.gate.reach(path, "read", is_probe=True) as target:
                return target.volume.status(target.checked)
        except (OSError, AccessDenied):
            return None

    def exists(self, path: str) -> bool:
        """The one probe that the snippet makes itself."""
        if not (is_there := self.probe(path) is not None):
            self._misses.add(path[: MAX_PATH_BYTES + 1], "entry")
        return is_there

    def check_access(self, path: str, wanted: int) -> None:
        with self._reach(path, "entry") as target:
            mode = target.volume.status(target.checked).mode
        if wanted & os.W_OK and not self.gate.policy.decide(target.checked.path, "write").allowed:
            raise os_error(errno.EROFS)
        if wanted & ~(mode >> 6) & 0o7:
            raise os_error(errno.EACCES)

    def real_path(self, path: str) -> str:
        with self._reach(path, "entry") as target:
            target.volume.status(target.checked)
            return target.checked.path

    def real_folder(self, path: str) -> str:
        if not stat.S_ISDIR(self.status(path).mode):
            raise os_error(errno.ENOTDIR)
        return self.real_path(path)

    def change_folder(self, path: str) -> str:
        self.gate.working_folder = self.real_folder(path)
        return self.gate.working_folder

    def entries(self, path: str) -> dict[str, Entry]:
        with self._reach(path, "entry") as target:
            found = target.volume.entries(target.checked)
        here = target.checked.path
        for mount in self.gate.policy.mounts:
            if isinstance(mount, FileMount) and posixpath.dirname(mount.guest) == here:
                found[posixpath.basename(mount.guest)] = Entry(stat.S_IFREG, next(self.scratch.inodes))
            elif mount.guest != here and is_within(mount.guest, here):
                name = split(mount.guest)[len(split(here))]
                found[name] = Entry(stat.S_IFDIR, self.scratch.provide(f"{here}/{name}", stat.S_IFDIR).inode)
        if not found and here == WORKSPACE:
            self._misses.add(path, "entry")
        return found

    def make_folder(self, path: str, mode: int = 0o777) -> None:
        with self._reach(path, "change", follow=False) as target:
            target.volume.make_folder(target.checked, mode & _PERMISSIONS & ~self.umask)

    def remove(self, path: str, folder: bool) -> None:
        with self._reach_to_move(path) as target:
            if folder and posixpath.basename(path) in (".", ".."):
                raise os_error(errno.EINVAL)
            target.volume.remove(target.checked, folder=folder)

    def rename(self, path: str, new_path: str) -> None:
        with self._reach_to_move(path) as source, self.gate.reach(new_path, "write", follow=False) as target:
            if isinstance(target.checked.mount, FileMount) and self._is_file_in_memory(source):
                # A mount cannot be replaced, but programs save a file by renaming a temporary one over it.
                self._copy(path, new_path, [], copies_mode=False)
                source.volume.remove(source.checked, folder=False)
                return
            self._check_movable(target)
            if source.volume is not target.volume:
                source.volume.status(source.checked)
                raise os_error(errno.EXDEV)
            if new_path.endswith("/") and not stat.S_ISDIR(source.volume.status(source.checked).mode):
                raise os_error(errno.ENOTDIR)
            source.volume.rename(source.checked, target.checked)

    def link(self, path: str, new_path: str) -> None:
        with (
            self.gate.reach(path, "read", follow=False) as source,
            self.gate.reach(new_path, "write", follow=False) as target,
        ):
            if not target.checked.mount and (source.checked.mount or not is_scratch(source.checked.path)):
                raise os_error(errno.EXDEV)
            _check_not_a_folders_name(new_path, target)
            target.volume.link(source.checked, target.checked)

    def symlink(self, content: str, path: str) -> None:
        with self.gate.reach(path, "write", follow=False) as target:
            _check_not_a_folders_name(path, target)
            target.volume.symlink(check_text(content), target.checked)

    def read_link(self, path: str) -> str:
        with self.gate.reach(path, "read", follow=False) as target:
            return target.volume.read_link(target.checked)

    def set_mode(self, file: str | int, mode: int) -> None:
        if isinstance(file, int):
            with self._changing(file) as opened:
                opened.set_mode(mode & _PERMISSIONS)
        else:
            with self.gate.reach(file, "write") as target:
                target.volume.set_mode(target.checked, mode & _PERMISSIONS)

    def set_times(self, file: str | int, accessed_ns: int, modified_ns: int, *, follow: bool = True) -> None:
        if isinstance(file, int):
            with self._changing(file) as opened:
                opened.set_times(accessed_ns, modified_ns)
        else:
            with self.gate.reach(file, "write", follow=follow) as target:
                target.volume.set_times(target.checked, accessed_ns, modified_ns)

    def conclude(self, failure: str | None) -> dict[str, Any]:
        with self.run.lock:  # a tool may still be at work
            self.run.notes += self._notes(failure)
            return left_in(self.scratch, self.gate.policy, self.run.budget)

    def close(self) -> None:
        with self.run.lock:
            try:
                self.descriptors.close_all()
            finally:
                self.gate.close()
                self.scratch.root.children.clear()  # now, not when the cycle collector gets to the run

    def _notes(self, failure: str | None) -> tuple[str, ...]:
        return self._misses.notes(failure)

    def _furnish(self) -> None:
        for folder in self.gate.policy.fixed_folders():
            self.scratch.provide(folder, stat.S_IFDIR | 0o755)
        for device in DEVICES:
            self.scratch.provide(device, device_mode(device))
        programs = self.run.get(Sources)
        path = programs.entry_path
        if (entry := programs.get(path)) and is_scratch(path) and not self.gate.policy.is_fixed(path):
            source = entry.source.encode(errors="replace")
            # Unlisted, so that a snippet that lists its working folder finds only what it put there.
            self.scratch.provide(path, stat.S_IFREG | 0o644, source).is_listed = False

    def _copy(self, path: str, new_path: str, flags: Flags, *, copies_mode: bool) -> None:
        flags = ["write", "create", "truncate", *flags]
        with self._reach(path, "file") as origin:
            source = self._open(origin, ["read"], 0)
        with closing(source), self._reach_to_open(new_path, flags) as target:
            status = source.file.status()
            if not stat.S_ISREG(status.mode):
                raise os_error(errno.EISDIR if stat.S_ISDIR(status.mode) else errno.EINVAL)
            old = _status_of(target)
            if (old.device, old.inode) == (status.device, status.inode):
                self._draft(target, flags, 0).close()  # a copy onto itself is checked, and does nothing
                return
            self.quota.check_bytes(status.size)
            with self._writing(target, flags, status.mode) as copy:
                if copies_mode and not copy.is_device:
                    copy.file.set_mode(status.mode & _PERMISSIONS)
                for start in range(0, status.size, MIB):
                    self.run.budget.check()
                    copy.write(source.read(min(MIB, status.size - start)))

    @contextmanager
    def _reach(self, path: str, need: Need, *, follow: bool = True) -> Iterator[Target]:
        """As the gate's `reach`, but what is not found or is refused may get a note."""
        try:
            with self.gate.reach(path, "write" if need == "change" else "read", follow=follow) as target:
                yield target
        except FileNotFoundError:
            self._misses.add(path, need)
            raise
        except AccessDenied:
            self._misses.add(path, need)
            self._misses.listen()  # for the refusal of a read-only mount
            raise

    @contextmanager
    def _reach_to_open(self, path: str, flags: Flags) -> Iterator[Target]:
        need: Need = "change" if _CHANGING.intersection(flags) else "entry" if "folder" in flags else "file"
        follow = (
            "no_follow" not in flags
            and "anew" not in flags
            and not ("create" in flags and "exclusive" in flags)
        )
        with self._reach(path, need, follow=follow) as target:
            if "create" in flags and path.endswith("/"):
                raise os_error(errno.EISDIR)
            yield target

    @contextmanager
    def _reach_to_move(self, path: str) -> Iterator[Target]:
        with self._reach(path, "change", follow=False) as target:
            self._check_movable(target)
            yield target

    def _check_movable(self, target: Target) -> None:
        if self.gate.policy.is_fixed(target.checked.path) or target.checked.path in DEVICES:
            raise os_error(errno.EBUSY)

    def _is_file_in_memory(self, target: Target) -> bool:
        return target.volume is self.scratch and stat.S_ISREG(self.scratch.status(target.checked).mode)

    @contextmanager
    def _changing(self, descriptor: int) -> Iterator[File]:
        handle = self.descriptors[descriptor]
        with self.gate.judge(handle.path.path, "write"):
            yield handle.file

    @contextmanager
    def _writing(self, target: Target, flags: Flags, mode: int) -> Iterator[FileHandle]:
        """A run that is stopped waits for the block, so it leaves neither half an append nor a draft."""
        waited_for = self.quota.uninterrupted() if target.checked.mount else nullcontext()
        with waited_for, closing(self._draft(target, flags, mode)) as handle:
            yield handle
            handle.publish()

    def _draft(self, target: Target, flags: Flags, mode: int) -> FileHandle:
        """A draft if `flags` ask for the whole content to be replaced, and otherwise the file itself."""
        if target.checked.path in DEVICES or "write" not in flags or "truncate" not in flags:
            return self._open(target, flags, mode)
        draft = target.volume.draft(target.checked, flags, mode & _PERMISSIONS & ~self.umask)
        return FileHandle(draft, target.checked, ["write"], self.quota)

    def _open(self, target: Target, flags: Flags, mode: int) -> FileHandle:
        file: File
        if target.checked.path in DEVICES:
            file = Device(target.checked.path, self.run.get(Stdio))
        else:
            file = target.volume.open(target.checked, flags, mode & _PERMISSIONS & ~self.umask)
        return FileHandle(file, target.checked, flags, self.quota)


def _check_not_a_folders_name(path: str, target: Target) -> None:
    if path.endswith("/"):
        target.volume.status(target.checked)
        raise os_error(errno.EEXIST)


def _status_of(target: Target) -> Status:
    """That of an empty file if there is none."""
    try:
        return target.volume.status(target.checked)
    except OSError:
        return Status(0)
