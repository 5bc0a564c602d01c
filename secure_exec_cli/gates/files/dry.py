"""The gate of a dry run: the same verdicts, but a denial is only recorded, and no write reaches a disk."""

import contextlib
import os
import posixpath
from collections.abc import Iterator

from secure_exec_cli.gates.files.dry_workspace import DryWorkspace
from secure_exec_cli.gates.files.file_system import FileSystem
from secure_exec_cli.gates.files.gate import PathGate, Target
from secure_exec_cli.gates.files.open_files import FileHandle
from secure_exec_cli.gates.files.overlay import Overlay, StandIns
from secure_exec_cli.gates.files.scratch import Scratch
from secure_exec_cli.gates.files.volume import Entry, File, FileQuota, Flags, MountVolume, Status
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.journal import Journal
from secure_exec_cli.policy.mounts import WORKSPACE, Action, CheckedPath, Mount, is_within, normalise


class DryPathGate(PathGate):
    def __init__(self, run: RunContext, scratch: Scratch, quota: FileQuota) -> None:
        super().__init__(run, scratch, quota)
        self._journal = run.get(Journal)
        self._workspace = DryWorkspace(run, scratch)
        self._overlays: dict[Mount, Overlay] = {}
        self._stand_ins = StandIns(quota, scratch.inodes)
        self._absent = {mount for mount in self._policy.mounts if not os.path.exists(mount.host)}
        self._refused: set[str] = set()  # paths in use that a real run would have been refused

    @contextlib.contextmanager
    def judge(self, path: str, action: Action, *, is_probe: bool = False) -> Iterator[CheckedPath]:
        verdict = self._policy.decide(path, action)
        if verdict.allowed or (is_probe and not self._stand_ins.holds(path)):
            is_watched = not is_probe and self._is_in_workspace(path)
            watching = self._workspace.watch(path, action) if is_watched else contextlib.nullcontext()
            with watching, super().judge(path, action, is_probe=is_probe) as checked:
                yield checked
                mount = checked.mount if action == "write" and checked.mount not in self._absent else None
                if mount and self._mounts().get(mount, is_writable=True).would_refuse(checked):
                    self._refuse(checked)
        else:
            if not is_probe:
                self._record(action, path, verdict.rule, allowed=False)
            yield self._policy.check_in_memory(path)

    def is_unknown(self, path: str) -> bool:
        """Whether only a mount's absent folder could tell what is at `path`."""
        path = self._absolute(path)
        return self._policy.mount_of(path) in self._absent and not self._stand_ins.holds(path)

    def note_absence(self, path: str) -> None:
        """The snippet found nothing at `path`. With a mount, it might have."""
        path = self._absolute(path)
        if self.is_unknown(path):
            self._guess(path)
        elif self._is_in_workspace(path):
            self._workspace.add("missing", "read", path)
        elif not self._policy.decide(path, "read").allowed:
            self._journal.add_gap("missing", "file", "read", path)

    def note_opening(self, target: Target) -> None:
        """The snippet may now read `target`, though the gate may have been asked only about a write."""
        if target.volume is self._stand_ins and not self._stand_ins.knows(target.checked.path):
            self._guess(target.checked.path)

    def note_listing(self, path: str, *, is_empty: bool) -> None:
        """A stand-in folder lists only what the snippet put there. A real one may hold more."""
        path, _ = self._locate(path, follow=True)
        if self._is_stood_in_for(path, "read"):
            self._guess(path)
        elif is_empty and path == WORKSPACE:
            self.note_absence(path)

    def close(self) -> None:
        try:
            self._workspace.close(self._policy)
        finally:  # the log's listener may raise
            self._overlays.clear()
            self._stand_ins.root.children.clear()
            super().close()

    def _absolute(self, path: str) -> str:
        return normalise(posixpath.join(self.working_folder, path))

    def _is_in_workspace(self, path: str) -> bool:
        return is_within(path, WORKSPACE) and not self._policy.mount_of(path)

    def _is_stood_in_for(self, path: str, action: Action) -> bool:
        mount = self._policy.mount_of(path)
        return mount in self._absent if mount else not self._policy.decide(path, action).allowed

    def _record(self, action: Action, path: str, mount: Mount | None, *, allowed: bool) -> None:
        super()._record(action, path, mount, allowed=allowed and path not in self._refused)
        self._refused.discard(path)

    def _target(self, checked: CheckedPath, action: Action) -> Target:
        mount = checked.mount
        if self._is_stood_in_for(checked.path, action):
            return self._stand_in(checked, action)
        if mount and action == "write" and mount not in self._overlays:
            disk = self._mounts().get(mount, is_writable=False)
            self._overlays[mount] = Overlay(disk, self._quota, self._scratch.inodes, self._refuse)
        return super()._target(checked, action)

    def _stand_in(self, checked: CheckedPath, action: Action) -> Target:
        if action == "write":
            self._stand_ins.make_way(checked.path)
        elif not self._stand_ins.knows(checked.path):
            self._guess(checked.path)
        return Target(checked, self._stand_ins)

    def _guess(self, path: str) -> None:
        self._journal.add_gap("guessed", "file", "read", path)
        if mount := self._policy.mount_of(path):
            self._journal.note(f"The folder of the mount {mount.guest} does not exist here: {mount.host}")

    def _volume_of(self, mount: Mount) -> MountVolume:
        """The disk is read-only, whatever the policy says."""
        if mount in self._absent:
            return self._stand_ins
        return self._overlays.get(mount) or self._mounts().get(mount, is_writable=False)

    def _refuse(self, path: CheckedPath) -> None:
        if path.action == "write":  # otherwise it is denied already
            self._refused.add(path.path)


class DryFileSystem(FileSystem):
    _gate_class = DryPathGate
    gate: DryPathGate

    def probe(self, path: str) -> Status | None:
        return None if self.gate.is_unknown(path) else super().probe(path)

    def exists(self, path: str) -> bool:
        if not (is_there := super().exists(path)):
            self.gate.note_absence(path)
        return is_there

    def entries(self, path: str) -> dict[str, Entry]:
        found = super().entries(path)
        self.gate.note_listing(path, is_empty=not found)
        return found

    def _notes(self, failure: str | None) -> tuple[str, ...]:
        """The gaps say what it missed."""
        return ()

    def _open(self, target: Target, flags: Flags, mode: int) -> FileHandle:
        handle = super()._open(target, flags, mode)
        if "read" in flags:
            self.gate.note_opening(target)
        return handle

    @contextlib.contextmanager
    def _changing(self, descriptor: int) -> Iterator[File]:
        path = self.descriptors[descriptor].path
        if path.mount:  # it may be open on the disk itself
            with self.gate.reach(path.path, "write") as target:
                yield target.volume.open(target.checked, [], 0)
        else:
            with super()._changing(descriptor) as file:
                yield file
