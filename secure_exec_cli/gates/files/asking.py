"""The gate of a run that asks: a denied path may get a mount, for one use or for the rest of the run."""

import contextlib
import os
import posixpath
import stat
from collections.abc import Iterator

from secure_exec_cli.gates.files.gate import PathGate, Target, check_text
from secure_exec_cli.ops.consent import Consent
from secure_exec_cli.policy.mounts import Action, FileMount, Mount, MountPolicy, is_within
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import AccessQuestion

_NEVER_MOUNTED = ("/proc", "/dev")


class AskingPathGate(PathGate):
    @contextlib.contextmanager
    def reach(
        self, path: str, action: Action, *, follow: bool = True, is_probe: bool = False
    ) -> Iterator[Target]:
        self._adopt(self._run.policy.mounts)  # "once" for one end of a rename says nothing of the other
        resolved, _ = self._locate(check_text(path), follow)
        if not self._policy.decide(resolved, action).allowed:
            self._adopt(self._ask(resolved, action, follow, is_probe).mounts)
            # The path that was shown: in the new mount, a `..` of the snippet's could lead elsewhere.
            path = resolved + "/" * path.endswith(("/", "/."))
        try:
            with super().reach(path, action, follow=follow, is_probe=is_probe) as target:
                yield target
        finally:
            self._adopt(self._run.policy.mounts)
            self._mounts().close_unmounted()

    def _ask(self, path: str, action: Action, follow: bool, is_probe: bool) -> Policy:
        """The policy for this one use of `path`."""
        read_only = self._policy.mount_of(path)
        mount = read_only._replace(write=True) if read_only else _mount_for(path, action)
        if mount is None:
            return self._run.policy
        top = os.path.realpath(mount.host)
        folder, name = os.path.split(top + path[len(mount.guest) :])
        on_host = os.path.join(os.path.realpath(folder), name)
        on_host = os.path.realpath(on_host) if follow else on_host
        is_out_of_bounds = top == "/" or any(is_within(top, each) for each in _NEVER_MOUNTED)
        # A link that leads out would be refused all the same, and a probe's "no" may be the truth.
        if is_out_of_bounds or not is_within(on_host, top) or (is_probe and not os.path.lexists(on_host)):
            return self._run.policy

        def allows(policy: Policy) -> bool:
            is_mounted = policy.mounts.decide(path, action).allowed
            return is_mounted and not self._mounts().is_off_limits(on_host, action, policy.mounts)

        why = f"The mount {mount.guest} is read-only." if read_only else "It is outside every mount."
        if action == "write" and not read_only and os.path.lexists(on_host):
            why += " It exists, and a write may also read, move or delete it."
        verbs = "reading, changing and deleting" if mount.write else "reading"
        scope = f"{verbs} everything in the host folder {top}"
        question = AccessQuestion(
            kind="file",
            action=action,
            target=path,
            detail=f"{why} On this machine it is {on_host}",
            scope=f"reading and changing the host file {top}" if isinstance(mount, FileMount) else scope,
            grant={"mounts": [mount._asdict()]},
        )
        return self._run.get(Consent).policy_for(question, allows)

    def _adopt(self, policy: MountPolicy) -> None:
        if policy != self._policy:
            self._policy = policy
            self._mounts().adopt(policy)
        for folder in self._run.policy.mounts.fixed_folders():
            self._scratch.provide(folder, stat.S_IFDIR | 0o755)


def _mount_for(path: str, action: Action) -> Mount | None:
    """The host's folder of the same path. A write changes an entry of a folder, or makes the way to it."""
    folder = path if action == "read" and os.path.isdir(path) else posixpath.dirname(path)
    while action == "write" and not os.path.lexists(folder):
        folder = posixpath.dirname(folder)
    host = os.path.realpath(folder)
    if any(is_within(folder, each) for each in _NEVER_MOUNTED) or not (host + folder).isprintable():
        return None
    return Mount(host, folder, action == "write") if os.path.isdir(host) else None
