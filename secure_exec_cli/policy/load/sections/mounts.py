"""`[[mounts]]` and `--mount`."""

import os
from collections.abc import Mapping

from secure_exec_cli.policy.load.field import Field, Section
from secure_exec_cli.policy.mounts import (
    DEVICE_FOLDER,
    NAMED_BY_CALLER,
    SCRATCH_FOLDERS,
    WORKSPACE,
    FileMount,
    Mount,
    MountPolicy,
    TrustedPath,
    is_within,
    normalise,
)
from secure_exec_cli.wording import quote

_KEYS = ("host", "guest", "write")
_FLAG_FORM = "HOST:GUEST[:rw] or PATH[:rw], such as data:/data or in.csv"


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
        policy = _add(policy, _mount(table["host"], table["guest"], write), entry)
    return policy


def _read_flag(flag: Field, policy: MountPolicy) -> MountPolicy:
    text = flag.text(_FLAG_FORM)
    paths = text[:-3] if text.endswith((":rw", ":ro")) else text
    host, colon, guest = paths.rpartition(":")
    # A colon may be part of a name, as in 10:30.log. One that a guest path follows never is.
    is_short = os.path.lexists(paths) and not guest.startswith("/") if colon else bool(paths)
    if is_short:
        host, guest = paths, _place_for(flag._replace(value=paths), policy)
    elif not host or (":/" in host and not guest.startswith("/")):
        flag.expected(_FLAG_FORM)
    mount = _mount(flag._replace(value=host), flag._replace(value=guest), text.endswith(":rw"))
    return _add(policy, mount, flag)


def _place_for(field: Field, policy: MountPolicy) -> str:
    """The guest path that the short form leaves out."""
    path, text = field.path(), field.text()
    if not os.path.exists(path):  # even for a dry run, since only the disk can say which kind it is
        field.fail(f"{path} does not exist. To keep a file that the snippet makes, use --save-files DIR")
    guest = WORKSPACE if os.path.isdir(path) else f"{WORKSPACE}/{os.path.basename(path)}"
    for other in policy.mounts:
        if other.guest == guest and os.path.realpath(other.host) != os.path.realpath(path):
            place = "/" + (os.path.basename(os.path.realpath(path)) or "host")
            field.fail(
                f"{quote(text)} would become {guest}, where {other.host} is already mounted. "
                f"Give it a place of its own, as in {quote(f'{text}:{place}')}"
            )
    return guest


def _read_protected(flag: Field, policy: MountPolicy) -> MountPolicy:
    return policy.trusting([TrustedPath(flag.path(), NAMED_BY_CALLER)])


def _mount(host: Field, guest: Field, write: bool) -> Mount:
    source, place = _host(host), _guest(guest)
    if not os.path.isfile(source):
        return Mount(source, place, write)
    if place in SCRATCH_FOLDERS or guest.text().endswith("/"):
        named = f"{place}/{os.path.basename(source)}"
        guest.fail(f"{source} is a file, so its guest path needs a name, such as {quote(named)}")
    return FileMount(source, place, write)


def _host(field: Field) -> str:
    path = field.path()
    if os.path.isfile(path):
        if not os.access(path, os.R_OK):
            field.fail(f"{path} is not a readable file")
    elif not os.path.isdir(path):
        problem = "is not a folder or a regular file" if os.path.exists(path) else "does not exist"
        field.reject_path(path, f"{path} {problem}")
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
        for outer, inner in ((mount, other), (other, mount)):
            if isinstance(outer, FileMount) and is_within(inner.guest, outer.guest):
                field.fail(f"{quote(inner.guest)} cannot be mounted inside the file {quote(outer.guest)}")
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
