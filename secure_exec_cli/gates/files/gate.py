"""From a path as the snippet wrote it to a volume: resolve its links, ask the policy, keep the log."""

import contextlib
import errno
import stat
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from secure_exec_cli.errors import AccessDenied
from secure_exec_cli.gates.files.confined import MAX_DEPTH, MAX_LINKS, Refused, os_error, split
from secure_exec_cli.gates.files.scratch import Scratch
from secure_exec_cli.gates.files.volume import FileQuota, MountVolume, Volume
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.mounts import (
    WORKSPACE,
    Action,
    CheckedPath,
    Mount,
    MountPolicy,
    PathDenied,
    is_scratch,
    normalise,
)
from secure_exec_cli.policy.path_denials import describe_denied_path

if TYPE_CHECKING:
    from secure_exec_cli.gates.files.open_mounts import OpenMounts

MAX_PATH_BYTES = 4095
MAX_NAME_BYTES = 255


class Target(NamedTuple):
    checked: CheckedPath
    volume: Volume


class PathGate:
    def __init__(self, run: RunContext, scratch: Scratch, quota: FileQuota) -> None:
        self.working_folder = WORKSPACE
        self._run = run
        self._policy = run.policy.mounts
        self._scratch = scratch
        self._quota = quota
        self._open_mounts: OpenMounts | None = None

    @property
    def policy(self) -> MountPolicy:
        return self._policy

    @contextlib.contextmanager
    def reach(
        self, path: str, action: Action, *, follow: bool = True, is_probe: bool = False
    ) -> Iterator[Target]:
        """Where `path` leads, for the block to use. Denying a probe is not recorded."""
        path = check_text(path)
        resolved, failure = self._locate(path, follow)
        with self.judge(resolved, action, is_probe=is_probe) as checked:
            if failure:
                raise failure
            target = self._target(checked, action)
            if path.endswith(("/", "/.")):
                with contextlib.suppress(FileNotFoundError):
                    if not stat.S_ISDIR(target.volume.status(checked).mode):
                        raise os_error(errno.ENOTDIR)
            yield target

    @contextlib.contextmanager
    def judge(self, path: str, action: Action, *, is_probe: bool = False) -> Iterator[CheckedPath]:
        """Check a resolved path, and record how the block's use of it went."""
        mount, reason, was_tried = self._policy.mount_of(path), None, True
        try:
            yield self._policy.check(path, action)
        except PathDenied as denial:
            reason = str(denial)
        except Refused as refusal:
            reason = refusal.strerror
        except AccessDenied:
            was_tried = False  # the other end of a rename or copy was denied
            raise
        finally:
            if was_tried and (mount if reason is None else not is_probe):
                self._record(action, path, mount, allowed=reason is None)
        if reason is not None:
            raise AccessDenied(describe_denied_path(action, path, reason))

    def close(self) -> None:
        if self._open_mounts:
            self._open_mounts.close()

    def _record(self, action: Action, path: str, mount: Mount | None, *, allowed: bool) -> None:
        self._run.access.record("file", action, path, allowed=allowed, rule=mount.text if mount else None)

    def _target(self, checked: CheckedPath, action: Action) -> Target:
        if checked.mount is None:
            return Target(checked, self._scratch)
        volume = self._volume_of(checked.mount)
        # The entry file and the folders on the way to an inner mount show through where a mount has none.
        if action == "read" and _has(self._scratch, checked) and not _has(volume, checked):
            return Target(checked, self._scratch)
        return Target(checked, volume)

    def _volume_of(self, mount: Mount) -> MountVolume:
        return self._mounts().get(mount, is_writable=mount.write)

    def _mounts(self) -> "OpenMounts":
        if self._open_mounts is None:
            # Slow to import, and most runs use only scratch.
            from secure_exec_cli.gates.files.open_mounts import OpenMounts

            self._open_mounts = OpenMounts(self._run, self._quota)
        return self._open_mounts

    def _locate(self, path: str, follow: bool) -> tuple[str, OSError | None]:
        """The path to judge, and what to raise if that is allowed but could not be resolved."""
        whole = path if path.startswith("/") else f"{self.working_folder}/{path}"
        try:
            return self._resolve(whole, follow), None
        except OSError as error:
            return normalise(whole), error

    def _resolve(self, path: str, follow: bool) -> str:
        """`path` without dots or links. Its last part need not exist."""
        parts: list[str] = []
        pending, links = split(path)[::-1], 0
        while pending:
            name = pending.pop()
            if name == "..":
                del parts[-1:]
                self._run.budget.check()
                continue
            if len(parts) >= MAX_DEPTH:
                raise os_error(errno.ENAMETOOLONG)
            parts.append(name)
            here = "/" + "/".join(parts)
            if self._policy.is_fixed(here):
                continue
            if mount := self._policy.mount_of(here):
                parts = self._resolve_in_mount(mount, parts, pending, follow)
            elif is_scratch(here) and (pending or follow):
                node = self._scratch.find(here)
                if node and stat.S_ISLNK(node.mode):
                    if (links := links + 1) > MAX_LINKS:
                        raise os_error(errno.ELOOP)
                    target = node.read_link()
                    parts = [] if target.startswith("/") else parts[:-1]
                    pending += split(target)[::-1]
                elif pending and not (node and node.is_folder):
                    raise os_error(errno.ENOTDIR if node else errno.ENOENT)
        return "/" + "/".join(parts)

    def _resolve_in_mount(
        self, mount: Mount, parts: list[str], pending: list[str], follow: bool
    ) -> list[str]:
        """Take steps up to the next `..`, which may climb to the guest's folders but never to the host's."""
        while pending and pending[-1] != "..":
            parts.append(pending.pop())
        top = split(mount.guest)
        inside = "/".join(parts[len(top) :]) + ("/" if pending else "")
        return top + self._volume_of(mount).resolve(inside, follow=follow)


def check_text(path: str) -> str:
    """`path` in the one spelling that its bytes have."""
    if "\0" in path:
        raise os_error(errno.EINVAL)
    if not path:
        raise os_error(errno.ENOENT)
    try:
        data = path[: MAX_PATH_BYTES + 1].encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise os_error(errno.EINVAL) from None
    if len(data) > MAX_PATH_BYTES or max(map(len, data.split(b"/"))) > MAX_NAME_BYTES:
        raise os_error(errno.ENAMETOOLONG)
    return data.decode(errors="surrogateescape")


def _has(volume: Volume, path: CheckedPath) -> bool:
    try:
        volume.status(path)
    except OSError:
        return False
    return True
