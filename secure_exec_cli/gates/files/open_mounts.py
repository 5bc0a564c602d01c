"""The mounts that one run has used so far."""

import functools

from secure_exec_cli.gates.basics.vault import secret_file_test
from secure_exec_cli.gates.files.disk import Disk
from secure_exec_cli.gates.files.mounted import Mounted
from secure_exec_cli.gates.files.protected import Protected, is_refused, trusted_paths
from secure_exec_cli.gates.files.volume import FileQuota
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.mounts import Action, Mount, MountPolicy


class OpenMounts:
    def __init__(self, run: RunContext, quota: FileQuota) -> None:
        self._run = run
        self._policy = self._first_policy = run.policy.mounts
        self._disk = Disk(quota)
        self._open: dict[tuple[Mount, bool], Mounted] = {}

    def get(self, mount: Mount, *, is_writable: bool) -> Mounted:
        if (mount, is_writable) not in self._open:
            protected = self._protected if is_writable else None
            self._open[mount, is_writable] = Mounted(
                mount, self._disk, protected, secret_file_test(self._run)
            )
        return self._open[mount, is_writable]

    def adopt(self, policy: MountPolicy) -> None:
        """Work out anew what is protected, now that an answer has changed the mounts."""
        self._policy = policy
        vars(self).pop("_protected", None)
        for (_, is_writable), volume in self._open.items():
            if is_writable:
                volume.protected = self._protected

    def close_unmounted(self) -> None:
        for key in [key for key in self._open if key[0] not in self._policy.mounts]:
            self._open.pop(key).close()

    def is_off_limits(self, real_path: str, action: Action, wider: MountPolicy) -> bool:
        """Whether no answer may open this host path. What the run began by protecting stays protected."""
        protected = self._protect(self._first_policy, wider) if action == "write" else None
        return is_refused(real_path, protected, secret_file_test(self._run))

    def close(self) -> None:
        self._disk.close()
        while self._open:
            self._open.popitem()[1].close()

    @functools.cached_property
    def _protected(self) -> Protected:
        self._disk.guard_writes()
        return self._protect(self._policy, self._policy)

    def _protect(self, trusting: MountPolicy, mounting: MountPolicy) -> Protected:
        protected = Protected(trusted_paths(trusting), self._run.budget)
        protected.guard_mounts(mounting, [root.path for root in self._run.policy.module_roots])
        return protected
