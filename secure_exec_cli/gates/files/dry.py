"""The gate of a dry run: the same verdicts, but a denial is only recorded, and no write reaches a disk."""

import contextlib
from collections.abc import Iterator

from secure_exec_cli.gates.files.file_system import FileSystem
from secure_exec_cli.gates.files.gate import PathGate, Target
from secure_exec_cli.gates.files.overlay import Overlay, StandIns
from secure_exec_cli.gates.files.scratch import Scratch
from secure_exec_cli.gates.files.volume import File, FileQuota, MountVolume
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.mounts import Action, CheckedPath, Mount


class DryPathGate(PathGate):
    def __init__(self, run: RunContext, scratch: Scratch, quota: FileQuota) -> None:
        super().__init__(run, scratch, quota)
        self._overlays: dict[Mount, Overlay] = {}
        self._stand_ins = StandIns(quota, scratch.inodes)
        self._refused: set[str] = set()  # paths in use that a real run would have been refused

    @contextlib.contextmanager
    def judge(self, path: str, action: Action, *, is_probe: bool = False) -> Iterator[CheckedPath]:
        verdict = self._policy.decide(path, action)
        if verdict.allowed or (is_probe and not self._stand_ins.holds(path)):
            with super().judge(path, action, is_probe=is_probe) as checked:
                yield checked
                mount = checked.mount if action == "write" else None
                if mount and self._mounts().get(mount, is_writable=True).would_refuse(checked):
                    self._refuse(checked)
        else:
            if not is_probe:
                self._record(action, path, verdict.rule, allowed=False)
            yield self._policy.check_in_memory(path)

    def close(self) -> None:
        self._overlays.clear()
        self._stand_ins.root.children.clear()
        super().close()

    def _record(self, action: Action, path: str, mount: Mount | None, *, allowed: bool) -> None:
        super()._record(action, path, mount, allowed=allowed and path not in self._refused)
        self._refused.discard(path)

    def _target(self, checked: CheckedPath, action: Action) -> Target:
        mount = checked.mount
        if mount is None and not self._policy.decide(checked.path, action).allowed:
            if action == "write":
                self._stand_ins.make_way(checked.path)
            return Target(checked, self._stand_ins)
        if mount and action == "write" and mount not in self._overlays:
            disk = self._mounts().get(mount, is_writable=False)
            self._overlays[mount] = Overlay(disk, self._quota, self._scratch.inodes, self._refuse)
        return super()._target(checked, action)

    def _volume_of(self, mount: Mount) -> MountVolume:
        """The disk is read-only, whatever the policy says."""
        return self._overlays.get(mount) or self._mounts().get(mount, is_writable=False)

    def _refuse(self, path: CheckedPath) -> None:
        if path.action == "write":  # otherwise it is denied already
            self._refused.add(path.path)


class DryFileSystem(FileSystem):
    _gate_class = DryPathGate

    @contextlib.contextmanager
    def _changing(self, descriptor: int) -> Iterator[File]:
        path = self.descriptors[descriptor].path
        if path.mount:  # it may be open on the disk itself
            with self.gate.reach(path.path, "write") as target:
                yield target.volume.open(target.checked, [], 0)
        else:
            with super()._changing(descriptor) as file:
                yield file
