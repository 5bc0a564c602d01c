"""Gains in `[[mounts]]` and `[modules]`, and in the files that those no longer keep back."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from secure_exec_cli.advice.diff.changes import Gain, first_example, shown_path
from secure_exec_cli.advice.verdicts import Gates
from secure_exec_cli.gates.modules.layout import Layout
from secure_exec_cli.gates.modules.tree import is_importable
from secure_exec_cli.policy.expectations import Probe
from secure_exec_cli.policy.mounts import FileMount, MountPolicy, is_scratch, is_within
from secure_exec_cli.policy.policy import Policy

_PROCESS_FILES = "/proc"


class _Backing(NamedTuple):
    """What is behind a guest path."""

    host: str
    write: bool


def mount_gains(before: Gates, after: Gates) -> Iterator[Gain]:
    old, new = _resolved(before.policy.mounts), _resolved(after.policy.mounts)
    names = {name for mount in (*old.mounts, *new.mounts) for name in mount.guest.split("/")}
    name = next(each for count in range(len(names) + 1) if (each := "x" * (count + 1)) not in names)
    # Between the tops of mounts nothing changes, so those are all the places to compare.
    for guest in dict.fromkeys(mount.guest for mount in (*new.mounts, *old.mounts)):
        was, now = _backing(old, guest), _backing(new, guest)
        if was != now:
            is_file = isinstance(new.mount_of(guest) or old.mount_of(guest), FileMount)
            probes = [Probe(action, guest if is_file else f"{guest}/{name}") for action in ("write", "read")]
            example = first_example(before, after, probes)
            yield from _gain_at(guest, was, now, "file" if is_file else "folder", example)
    yield from _unguarded(before, after, old, new, name)


def module_gains(before: Gates, after: Gates) -> Iterator[Gain]:
    old, new = (Layout(each.policy.module_roots, None) for each in (before, after))
    for root in new.roots:
        # A link named node_modules makes files with no ending importable, which its target does not.
        sample = f"{root.host}/package/file"
        if not old.to_guest(root.host) or (_gives(new, sample) and not _gives(old, sample)):
            words = "more source files can be imported", "fewer source files can be imported"
            yield Gain("modules.roots", *words, shown_path(root.host))
    for path in sorted(_secret_files(before.policy) - _secret_files(after.policy)):
        if _gives(new, path):
            words = "a secret's file is no longer hidden from imports", "a file is now hidden as a secret's"
            yield Gain("modules.roots", *words, shown_path(path))


def _gives(layout: Layout, host_path: str) -> bool:
    guest = layout.to_guest(host_path)
    return guest is not None and is_importable(guest)


def _gain_at(
    guest: str, was: _Backing | None, now: _Backing | None, what: str, example: Probe | None
) -> Iterator[Gain]:
    if now is None:
        if was and not was.write and is_scratch(guest):
            yield Gain("mounts", f"a read-only {what} is now writable, in memory", None, guest, example)
        return
    detail = f"{guest} from {shown_path(now.host)}"
    if was is None:
        kind = "writable" if now.write else "read-only"
        yield Gain("mounts", f"a {kind} mount is added", f"a {kind} mount is removed", detail, example)
    elif was.host != now.host:
        summary = f"another host {what} is " + ("writable" if now.write else "readable")
        detail = f"{guest} from {shown_path(was.host)} -> {shown_path(now.host)}"
        yield Gain("mounts", summary, None, detail, example)
    elif now.write:
        yield Gain("mounts", f"a {what} is now writable", f"a {what} is now read-only", detail, example)


def _unguarded(before: Gates, after: Gates, old: MountPolicy, new: MountPolicy, name: str) -> Iterator[Gain]:
    """What the gate kept back inside a mount, under each guest path that leads to it."""
    secret = "a secret's file is no longer hidden", "a file is now hidden as a secret's"
    protected = "a protected path is now writable", "a path is now protected from writing"
    guarded = dict.fromkeys(((path, "read") for path in sorted(_secret_files(before.policy))), secret)
    for path, _ in old.trusted:
        guarded[os.path.realpath(path), "write"] = protected
    if set(old.mounts) != set(new.mounts):  # a read-only mount inside a writable one guards its host folder
        for mount in old.mounts:
            if not mount.write:
                path = mount.host if isinstance(mount, FileMount) else f"{mount.host}/{name}"
                guarded[path, "write"] = protected

    writable = [mount for mount in new.mounts if mount.write]
    for (path, action), words in guarded.items():
        mounts = writable if action == "write" else new.mounts
        ways = (
            mount.guest + path[len(mount.host.rstrip("/")) :]
            for mount in mounts
            if is_within(path, mount.host)
        )
        probes = (Probe(action, guest) for guest in ways if not _is_reported(old, new, guest, action))
        if example := first_example(before, after, probes):
            yield Gain("mounts", *words, shown_path(path), example)

    if before.policy.secrets and not after.policy.secrets:
        for mount in new.mounts:
            if is_within(_PROCESS_FILES, mount.host) or is_within(mount.host, _PROCESS_FILES):
                words = "with no secret left, /proc is no longer hidden", "a secret now hides /proc"
                yield Gain("mounts", *words, f"{mount.guest} from {mount.host}")


def _is_reported(old: MountPolicy, new: MountPolicy, guest: str, action: str) -> bool:
    """Whether the mount that holds `guest` is a gain as a whole."""
    was, now = _backing(old, guest), _backing(new, guest)
    return not (was and now and was.host == now.host and (was.write or action == "read"))


def _resolved(policy: MountPolicy) -> MountPolicy:
    mounts = (mount._replace(host=os.path.realpath(mount.host)) for mount in policy.mounts)
    return policy._replace(mounts=tuple(mounts))


def _backing(policy: MountPolicy, guest: str) -> _Backing | None:
    mount = policy.mount_of(guest)
    return mount and _Backing(mount.host.rstrip("/") + guest[len(mount.guest) :] or "/", mount.write)


def _secret_files(policy: Policy) -> set[str]:
    return {os.path.realpath(secret.from_file) for secret in policy.secrets if secret.from_file}
