"""What the host trusts stays as it is, even inside a writable mount.

Entries are known by device and inode, so no hard link, second mount or other spelling gets around this.
"""

import os
import site
import stat
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence

from secure_exec_cli.budget import Budget
from secure_exec_cli.gates.files.confined import MAX_LINKS, Identity, Refused, check_ordinary, identity, split
from secure_exec_cli.policy.mounts import FileMount, Mount, MountPolicy, TrustedPath, is_within
from secure_exec_cli.system import assets, user_cache

_PYTHON_ENDINGS = (".py", ".pyc", ".so")
_IMPORT_PATH = "the host's Python import path"


class IsTrusted(Refused):
    def __init__(self, relation: str, what: str) -> None:
        super().__init__(f"{relation} {what}, which no policy can make writable")
        self.what = what


def identities_above(real_path: str) -> list[Identity]:
    parts = split(real_path)
    return [identity(os.stat("/" + "/".join(parts[:depth]))) for depth in range(len(parts))]


def trusted_paths(policy: MountPolicy) -> Iterator[TrustedPath]:
    """All that is protected. A policy section adds its own files through `Section.trusted`."""
    yield from policy.trusted
    yield TrustedPath(os.path.abspath(user_cache.cache_path()), "part of secure-exec's cache")
    for path in _installation():
        yield TrustedPath(os.path.abspath(path), "part of secure-exec's installation")
    writable = [mount._replace(host=os.path.realpath(mount.host)) for mount in policy.mounts if mount.write]
    for mount in policy.mounts:
        if not mount.write and _is_carved_out(mount, writable):
            yield TrustedPath(mount.host, f"part of the read-only mount {mount.guest}")


def _installation() -> list[str]:
    paths = [os.path.dirname(assets.BUILT), os.path.dirname(os.__file__), *site.getsitepackages()]
    if site.ENABLE_USER_SITE:
        paths.append(site.getusersitepackages())
    if sys.prefix != sys.base_prefix:
        paths.append(sys.prefix)
    if sys.argv and os.path.basename(sys.argv[0]) == "secure-exec":
        paths.append(sys.argv[0])
    return [*paths, sys.executable] if sys.executable else paths


def _is_carved_out(mount: Mount, writable: Sequence[Mount]) -> bool:
    """Whether `mount` makes a part of a writable mount read-only, as for a checkout's `.git`."""
    host = os.path.realpath(mount.host)
    return any(is_within(mount.guest, other.guest) for other in writable) and not any(
        is_within(other.host, host) for other in writable
    )


def _host_folder(mount: Mount) -> str:
    host = os.path.realpath(mount.host)
    return os.path.dirname(host) if isinstance(mount, FileMount) else host


class Protected:
    def __init__(self, paths: Iterable[TrustedPath], budget: Budget) -> None:
        self._budget = budget
        self._sealed: dict[Identity, str] = {}  # files, and folders with all that is in them
        self._pinned: dict[Identity, str] = {}  # the folders and links on the way to those
        self._reserved: dict[tuple[Identity, str], str] = {}  # names on the way that do not exist yet
        self._unscanned: list[TrustedPath] = []
        self._awaited: dict[TrustedPath, tuple[Identity, str]] = {}  # its reserved name: folder, path
        self._import_folders: set[Identity] = set()
        for trusted in paths:
            self.seal(trusted)

    def guard_mounts(self, policy: MountPolicy, module_roots: Iterable[str]) -> None:
        """Also keep what matters only because a snippet chooses the names."""
        for mount in policy.mounts:  # or a later run could be given another folder
            self._pin_way(TrustedPath(mount.host, f"the folder of the mount {mount.guest}"))
        for root in module_roots:
            self._pin_way(TrustedPath(root, "a module root"))
        self.guard_import_path(policy)

    def seal(self, trusted: TrustedPath) -> None:
        if status := self._pin_way(trusted):
            self._awaited.pop(trusted, None)
            self._sealed.setdefault(identity(status), trusted.what)
            if stat.S_ISDIR(status.st_mode):
                self._unscanned.append(trusted)

    def check(self, folders: Sequence[Identity], name: str, status: os.stat_result | None) -> None:
        """Refuse to change, move or remove an entry, or to create one if it has no `status` yet.

        `folders` are all those above it.
        """
        self._seal_arrivals(folders)
        if status and status.st_nlink > 1 and stat.S_ISREG(status.st_mode):
            self._seal_files_in_folders()
        for entry in [*folders, identity(status)] if status else folders:
            if what := self._sealed.get(entry):
                raise IsTrusted("it is", what)
        if status and (what := self._pinned.get(identity(status))):
            raise IsTrusted("it leads to", what)
        if not status and (what := self._reserved.get((folders[-1], _fold(name)))):
            raise IsTrusted("the name is kept for", what)
        # The host imports modules during a run, as when an op is first used.
        if _fold(name).endswith(_PYTHON_ENDINGS) and not self._import_folders.isdisjoint(folders):
            raise Refused(f"it would be a module on {_IMPORT_PATH}. Mount a folder that is not on sys.path")

    def check_new_folder(self, real_path: str) -> None:
        """Refuse one at or inside a trusted path that does not exist yet. It may be on the way to one."""
        for trusted in self._awaited:
            if is_within(_fold(real_path), _fold(os.path.realpath(trusted.path))):
                raise IsTrusted("the name is kept for", trusted.what)

    def check_arrival(self, old_folders: Sequence[Identity], new_folders: Sequence[Identity]) -> None:
        """Refuse to move a folder or link to where `check` would have refused what it holds."""
        if self._import_folders.intersection(new_folders).difference(old_folders):
            raise Refused(f"it could bring modules onto {_IMPORT_PATH}. Copy its files instead")

    def guard_import_path(self, policy: MountPolicy) -> None:
        writable = [_host_folder(mount) for mount in policy.mounts if mount.write]
        for entry in sys.path:
            trusted = TrustedPath(os.path.abspath(entry), f"part of {_IMPORT_PATH}")
            if not os.path.isdir(trusted.path):
                self.seal(trusted)  # an archive, or a name that could become one
                continue
            status, real_path = self._pin_way(trusted), os.path.realpath(trusted.path)
            if status and any(is_within(real_path, folder) for folder in writable):
                self._import_folders.add(identity(status))

    def _seal_arrivals(self, folders: Sequence[Identity]) -> None:
        """The host may have made a reserved name since the run began: a first tool makes the cache."""
        for trusted, (folder, path) in list(self._awaited.items()):
            if folder in folders and os.path.lexists(path):
                self.seal(trusted)

    def _pin_way(self, trusted: TrustedPath) -> os.stat_result | None:
        """Follow the path as the system would. Gives its end, if that exists."""
        folder, pending, links = "/", split(trusted.path)[::-1], 0
        try:
            while pending and links <= MAX_LINKS:
                name = pending.pop()
                path = os.path.normpath(os.path.join(folder, name))
                if not os.path.lexists(path):
                    parent = identity(os.stat(folder))
                    self._reserved[parent, _fold(name)] = trusted.what
                    self._awaited[trusted] = parent, path
                    return None
                status = os.lstat(path)
                if pending or not stat.S_ISREG(status.st_mode):  # the file of a mount may be written
                    self._pinned.setdefault(identity(status), trusted.what)
                if stat.S_ISLNK(status.st_mode):
                    target = os.readlink(path)
                    pending += split(target)[::-1]
                    folder, links = "/" if target.startswith("/") else folder, links + 1
                else:
                    folder = path
            return None if pending else os.stat(folder)
        except OSError:
            return None  # out of this user's reach, and so of the snippet's

    def _seal_files_in_folders(self) -> None:
        """Only a hard link reaches a file without passing its folder, so this waits until one is met."""
        while self._unscanned:
            path, what = self._unscanned.pop()
            self._budget.check()
            try:
                device = os.stat(path).st_dev
                with os.scandir(path) as entries:
                    for entry in entries:
                        if entry.is_dir(follow_symlinks=False):
                            self._unscanned.append(TrustedPath(entry.path, what))
                        else:
                            self._sealed.setdefault((device, entry.inode()), what)
            except OSError:
                continue


def is_refused(
    real_path: str, protected: Protected | None, is_secret: Callable[[os.stat_result], bool] | None
) -> bool:
    """Whether any mount would refuse this host path: to read it or, with `protected`, to change it."""
    while not os.path.lexists(os.path.dirname(real_path)):
        real_path = os.path.dirname(real_path)
    try:
        status = os.lstat(real_path) if os.path.lexists(real_path) else None
        if status and not stat.S_ISLNK(status.st_mode):
            check_ordinary(status)
        if protected:
            protected.check(identities_above(real_path), os.path.basename(real_path), status)
    except OSError:
        return True
    return bool(status and is_secret and is_secret(status))


def _fold(name: str) -> str:
    """macOS takes names that differ in case or composition for the same."""
    return unicodedata.normalize("NFD", name).casefold()
