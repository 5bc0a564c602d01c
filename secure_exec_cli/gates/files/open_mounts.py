"""The mounts that one run has used so far."""

import functools

from secure_exec_cli.gates.basics.vault import secret_file_test
from secure_exec_cli.gates.files.disk import Disk
from secure_exec_cli.gates.files.mounted import Mounted
from secure_exec_cli.gates.files.protected import Protected, trusted_paths
from secure_exec_cli.gates.files.volume import FileQuota
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.mounts import Mount


class OpenMounts:
    def __init__(self, run: RunContext, quota: FileQuota) -> None:
        self._run = run
        self._disk = Disk(quota)
        self._open: dict[tuple[Mount, bool], Mounted] = {}

    def get(self, mount: Mount, *, is_writable: bool) -> Mounted:
        if (mount, is_writable) not in self._open:
            protected = self._protected if is_writable else None
            self._open[mount, is_writable] = Mounted(
                mount, self._disk, protected, secret_file_test(self._run)
            )
        return self._open[mount, is_writable]

    def close(self) -> None:
        self._disk.close()
        while self._open:
            self._open.popitem()[1].close()

    @functools.cached_property
    def _protected(self) -> Protected:
        self._disk.guard_writes()
        policy = self._run.policy
        protected = Protected(trusted_paths(policy.mounts), self._run.budget)
        protected.guard_mounts(policy.mounts, [root.path for root in policy.module_roots])
        return protected
