"""A snippet cannot make a link in a mount. Nor may it move one to where it would lead out."""

import errno
import itertools
import posixpath
import stat
from collections.abc import Iterator

from secure_exec_cli.gates.files.confined import LeavesFolder, Refused, split
from secure_exec_cli.gates.files.volume import MountVolume
from secure_exec_cli.policy.mounts import CheckedPath, Mount, MountPolicy

_LEADS_NOWHERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


def check_move(volume: MountVolume, mount: Mount, path: CheckedPath, new_path: CheckedPath) -> None:
    """Refuse a rename after which a link that it moved would lead out of the mount."""
    old, new = (split(end.path[len(mount.guest) :]) for end in (path, new_path))
    mode = volume.status(path).mode
    if stat.S_ISLNK(mode):
        target = volume.link_text(path)
        if old[:-1] == new[:-1] or target.startswith("/"):  # it will lead where it does now
            _check_inside(volume, old)
        else:
            _check_target(volume, new, [], target)
    elif stat.S_ISDIR(mode) and old[:-1] != new[:-1]:
        for below, target in _relative_links(volume, MountPolicy((mount,)), path.path):
            _check_target(volume, new, below, target)


def _check_target(volume: MountVolume, new: list[str], below: list[str], target: str) -> None:
    """`below` leads from the entry that is moved to `new` to the link."""
    steps, folder = split(target), [*new, *below][:-1]
    names = list(itertools.dropwhile(lambda step: step == "..", steps))
    climbs = len(steps) - len(names)
    # Where a `..` after a name leads depends on what that name is, and the snippet can change that.
    if climbs > len(folder) or ".." in names:
        raise _refusal()
    if climbs >= len(below):  # otherwise its target moves with it
        _check_inside(volume, [*folder[: len(folder) - climbs], *names])


def _check_inside(volume: MountVolume, parts: list[str]) -> None:
    try:
        volume.resolve("/".join(parts), follow=True)
    except LeavesFolder:
        raise _refusal() from None
    except OSError as error:
        if error.errno not in _LEADS_NOWHERE:
            raise


def _relative_links(volume: MountVolume, policy: MountPolicy, top: str) -> Iterator[tuple[list[str], str]]:
    pending = [top]
    while pending:
        folder = pending.pop()
        for name, entry in volume.entries(policy.check(folder, "read")).items():
            path = posixpath.join(folder, name)
            if entry.type == stat.S_IFDIR:
                pending.append(path)
            elif entry.type == stat.S_IFLNK:
                target = volume.link_text(policy.check(path, "read"))
                if not target.startswith("/"):
                    yield split(path[len(top) :]), target


def _refusal() -> Refused:
    return Refused("a link that it moves could then lead out of its mount")
