"""The file gate's verdicts for a policy alone, whatever this machine's folders hold.

The gate knows a secret's file and a protected one by what is on the disk. So it is given a temporary folder
with an empty stand-in for each path that the policy names, and nothing else.
"""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable

from secure_exec_cli.advice.idle_gates import Explanation, new_gate, try_target
from secure_exec_cli.errors import AccessDenied, UsageError
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.policy.mounts import Action, FileMount, MountPolicy, TrustedPath
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.wording import quote


class ModelDisk:
    """`resolve` gives the one spelling of a host path. Close it after use."""

    def __init__(self, policy: Policy, resolve: Callable[[str], str]) -> None:
        self._mounts = policy.mounts
        self._resolve = resolve
        try:
            self._root = os.path.realpath(tempfile.mkdtemp(prefix="secure-exec-"))
        except OSError as error:
            raise UsageError(f"Judging a path needs a temporary folder: {error.strerror}") from None
        mounts = tuple(
            mount._replace(host=(self._file if isinstance(mount, FileMount) else self._folder)(mount.host))
            for mount in policy.mounts.mounts
        )
        named = (*policy.mounts.trusted, *(TrustedPath(path, "a policy file") for path in policy.files))
        trusted = tuple(TrustedPath(self._file(path), what) for path, what in named)
        secrets = tuple(
            secret._replace(from_file=secret.from_file and self._file(secret.from_file))
            for secret in policy.secrets
        )
        model = policy._with_values(mounts=MountPolicy(mounts, trusted), secrets=secrets, modules=())
        self._gate = new_gate(model, AccessLog())

    def explain(self, action: Action, path: str) -> Explanation:
        """`path` is normalised. The folders on the way to it are taken to exist."""
        mount = self._mounts.mount_of(path)
        if mount and path != mount.guest:
            self._folder(mount.host, os.path.dirname(path[len(mount.guest) :]))
        rule = mount.text if mount else None
        try:
            with contextlib.closing(self._gate), self._gate.reach(path, action) as target:
                try_target(target, action)
        except AccessDenied as denial:
            return Explanation("file", action, path, False, rule, denial.message)
        except (FileNotFoundError, NotADirectoryError):
            pass  # the gate let it through
        except OSError as error:
            raise UsageError(f"Cannot judge the path {quote(path)}: {error.strerror}") from None
        reason = f"It is inside the mount {mount.guest}." if mount else "It is in the VM's memory."
        return Explanation("file", action, path, True, rule, reason)

    def close(self) -> None:
        shutil.rmtree(self._root, ignore_errors=True)

    def _folder(self, host_path: str, inside: str = "") -> str:
        path = self._place(host_path) + inside
        with contextlib.suppress(OSError):  # the gate meets the same obstacle, and reports it
            os.makedirs(path, exist_ok=True)
        return path

    def _file(self, host_path: str) -> str:
        path = self._place(host_path)
        with contextlib.suppress(OSError):  # a folder has the name already
            os.makedirs(os.path.dirname(path), exist_ok=True)
            open(path, "ab").close()
        return path

    def _place(self, host_path: str) -> str:
        return self._root + self._resolve(host_path)
