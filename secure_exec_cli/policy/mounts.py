"""Which guest paths a snippet may read and write. These decisions are pure: they touch no disk."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import Final, Literal, NamedTuple, final

from secure_exec_cli.policy.path_denials import describe_unmounted

WORKSPACE = "/workspace"
SCRATCH_FOLDERS = (WORKSPACE, "/tmp")
DEVICE_FOLDER = "/dev"
DEVICES = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr")

NAMED_BY_CALLER = "a file that the host relies on"  # what a path of `protect` is
_PROOF = object()

Action = Literal["read", "write"]


class Mount(NamedTuple):
    host: str  # absolute
    guest: str  # absolute and normalised
    write: bool

    @property
    def text(self) -> str:
        """As `--mount` spells it. It holds a host path, so it is not for the snippet."""
        return f"{self.host}:{self.guest}{':rw' if self.write else ''}"

    @property
    def cure_for_write(self) -> str:
        return f"To allow it, set write = true in its [[mounts]] entry, or pass --mount HOST:{self.guest}:rw"


class FileMount(Mount):
    """A mount of one regular file. Nothing lies below it, and it shows nothing else of its folder."""


class TrustedPath(NamedTuple):
    """A host file or folder that no snippet may change. It need not exist."""

    path: str  # absolute, with its links as the user wrote them: those must not change either
    what: str  # completes "it is ...", for the snippet


class PathVerdict(NamedTuple):
    allowed: bool
    rule: Mount | None  # None for scratch, and for a path that nothing covers
    reason: str = ""  # of a denial, with its cure; free of host paths


@final
class CheckedPath:
    """A guest path that the policy allows. Volumes take nothing else, and only `MountPolicy` can make one."""

    __slots__ = ("action", "mount", "path")

    def __init__(self, proof: object, path: str, mount: Mount | None, action: Action) -> None:
        if proof is not _PROOF:
            raise TypeError("Only a check of MountPolicy makes a CheckedPath")
        self.path: Final = path
        self.mount: Final = mount  # None for what lives in memory
        self.action: Final = action


class PathDenied(Exception):
    """Its message is the verdict's reason."""


class _MountFields(NamedTuple):
    mounts: tuple[Mount, ...] = ()
    trusted: tuple[TrustedPath, ...] = ()


class MountPolicy(_MountFields):
    """Every `path` here is absolute and normalised, with its links already resolved."""

    def check(self, path: str, action: Action) -> CheckedPath:
        verdict = self.decide(path, action)
        if not verdict.allowed:
            raise PathDenied(verdict.reason)
        return CheckedPath(_PROOF, path, verdict.rule, action)

    def check_in_memory(self, path: str) -> CheckedPath:
        """For a dry run, which goes on after a denial. With this, a disk gives only what a read may have."""
        return CheckedPath(_PROOF, path, self.mount_of(path), "read")

    def decide(self, path: str, action: Action) -> PathVerdict:
        if mount := self.mount_of(path):
            if action == "read" or mount.write:
                return PathVerdict(True, mount)
            return PathVerdict(False, mount, f"the mount {mount.guest} is read-only. {mount.cure_for_write}")
        if is_scratch(path) or path in DEVICES or (action == "read" and self.is_fixed(path)):
            return PathVerdict(True, None)
        is_free = path != "/" and not is_within(path, DEVICE_FOLDER)
        return PathVerdict(False, None, describe_unmounted(action, path, can_be_mounted=is_free))

    def mount_of(self, path: str) -> Mount | None:
        """The innermost mount that holds `path`."""
        mount = None
        for folder in _way_to(path):
            if folder not in self._fixed:
                break
            mount = self._fixed[folder] or mount
        return mount

    def fixed_folders(self) -> tuple[str, ...]:
        tops = (posixpath.dirname(m.guest) if isinstance(m, FileMount) else m.guest for m in self.mounts)
        return (*SCRATCH_FOLDERS, DEVICE_FOLDER, *tops)

    def is_fixed(self, path: str) -> bool:
        """Whether `path` is a mount or a folder that every run has, or is on the way to one."""
        return path == "/" or path in self._fixed

    def trusting(self, paths: Iterable[TrustedPath]) -> "MountPolicy":
        return self._replace(trusted=(*self.trusted, *paths))

    @cached_property
    def _fixed(self) -> dict[str, Mount | None]:
        """Each fixed path, and the mount whose top it is."""
        ways = (folder for each in self.fixed_folders() for folder in _way_to(each))
        return dict.fromkeys(ways) | {mount.guest: mount for mount in self.mounts}


def is_scratch(path: str) -> bool:
    return any(is_within(path, folder) for folder in SCRATCH_FOLDERS)


def is_within(path: str, folder: str) -> bool:
    return path == folder or folder == "/" or path.startswith(folder + "/")


def normalise(path: str) -> str:
    """An absolute path without dots or repeated slashes, by its text alone."""
    return posixpath.normpath("/" + path.lstrip("/"))


def _way_to(path: str) -> Iterator[str]:
    """For "/a/b": "", "/a" and "/a/b"."""
    return accumulate(path.split("/"), "{}/{}".format)
