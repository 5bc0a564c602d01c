"""`[[mounts]]` and `--mount`."""

import os
from collections.abc import Mapping

from secure_exec_cli.policy.load.field import Field, Section
from secure_exec_cli.policy.mounts import (
    DEVICE_FOLDER,
    NAMED_BY_CALLER,
    Mount,
    MountPolicy,
    TrustedPath,
    is_within,
    normalise,
)
from secure_exec_cli.wording import quote

_KEYS = ("host", "guest", "write")
_FLAG_FORM = "HOST:GUEST or HOST:GUEST:rw, such as data:/data"


def _read(section: Field, policy: MountPolicy) -> MountPolicy:
    if isinstance(section.value, Mapping):
        section.table(_KEYS)
        section.fail("write [[mounts]], with two brackets, above each mount")
    if not isinstance(section.value, list | tuple):
        section.expected("a list of [[mounts]] tables")
    for entry in section.items():
        table = entry.table(_KEYS)
        if "host" not in table or "guest" not in table:
            entry.fail('a mount needs both host and guest, such as host = "data" and guest = "/data"')
        write = "write" in table and table["write"].boolean()
        mount = Mount(_host(table["host"]), _guest(table["guest"]), write)
        policy = _add(policy, mount, entry)
    return policy


def _read_flag(flag: Field, policy: MountPolicy) -> MountPolicy:
    text = flag.text(_FLAG_FORM)
    host, _, guest = (text[:-3] if text.endswith((":rw", ":ro")) else text).rpartition(":")
    if not host or (":/" in host and not guest.startswith("/")):
        flag.expected(_FLAG_FORM)
    mount = Mount(_host(flag._replace(value=host)), _guest(flag._replace(value=guest)), text.endswith(":rw"))
    return _add(policy, mount, flag)


def _read_protected(flag: Field, policy: MountPolicy) -> MountPolicy:
    return policy.trusting([TrustedPath(flag.path(), NAMED_BY_CALLER)])


def _host(field: Field) -> str:
    path = field.path()
    if not os.path.isdir(path):
        field.reject_path(path, f"{path} {'is not a folder' if os.path.exists(path) else 'does not exist'}")
    elif not os.access(path, os.R_OK | os.X_OK):
        field.fail(f"{path} is not a readable folder")
    return path if ".." in path.split("/") else normalise(path)


def _guest(field: Field) -> str:
    text = field.text("a path")
    if not text.startswith("/") or ".." in text.split("/"):
        field.fail(f'the guest path must be absolute and have no "..", such as "/data", not {quote(text)}')
    path = normalise(text)
    if path == "/" or is_within(path, DEVICE_FOLDER):
        field.fail(f'a mount cannot be at {quote(path)}. Choose a folder such as "/data" or "/workspace".')
    return path


def _add(policy: MountPolicy, mount: Mount, field: Field) -> MountPolicy:
    if mount in policy.mounts:
        return policy
    for other in policy.mounts:
        if other.guest == mount.guest:
            field.fail(f"{quote(mount.guest)} is already mounted, as {other.text}")
    return policy._replace(mounts=(*policy.mounts, mount))


def _write(policy: MountPolicy) -> list[dict[str, object]]:
    return [mount._asdict() for mount in policy.mounts]


SECTION = Section(
    keys=_KEYS,
    empty=MountPolicy(),
    read=_read,
    flags={"mount": _read_flag, "protect": _read_protected},
    write=_write,
)
