"""A host folder or file as a volume. Every use walks to its entry afresh, following no link."""

import errno
import os
import posixpath
import stat

from secure_exec_cli.gates.basics.vault import FileTest
from secure_exec_cli.gates.files.confined import (
    ConfinedFile,
    ConfinedFolder,
    Identity,
    LeavesFolder,
    Place,
    Refused,
    check_ordinary,
    identity,
    os_error,
    split,
)
from secure_exec_cli.gates.files.disk import Disk, DiskDraft, DiskFile
from secure_exec_cli.gates.files.links import check_move
from secure_exec_cli.gates.files.protected import Protected, identities_above
from secure_exec_cli.gates.files.volume import Entry, Flag, Flags, Status
from secure_exec_cli.policy.mounts import CheckedPath, FileMount, Mount

_NO_LINKS = "a snippet cannot make links in a mount"
_OPEN_FLAGS: dict[Flag, int] = {
    "append": os.O_APPEND,
    "create": os.O_CREAT,
    "exclusive": os.O_EXCL,
    "folder": os.O_DIRECTORY,
}


class Mounted:
    """A `Volume`. Without `protected` it is read-only."""

    def __init__(
        self,
        mount: Mount,
        disk: Disk,
        protected: Protected | None,
        is_secret: FileTest | None = None,
    ):
        self.mount = mount
        self._disk = disk
        self._quota = disk.quota
        self._budget = disk.quota.budget
        self.protected = protected
        self._is_secret = is_secret
        self._folder = (ConfinedFile if isinstance(mount, FileMount) else ConfinedFolder)(mount.host)
        self._above = identities_above(self._folder.host_path) if protected else []

    def resolve(self, inside: str, *, follow: bool) -> list[str]:
        with self._folder.locate(inside, follow=follow) as place:
            return place.parts

    def status(self, path: CheckedPath) -> Status:
        with self._locate(path) as place:
            return self._disk.to_status(place.existing())

    def open(self, path: CheckedPath, flags: Flags, mode: int) -> DiskFile:
        with self._locate(path) as place:
            if place.status is None and "create" in flags:
                self._check_place(path, place)
                self._quota.charge_entry()
            return self._open(path, place, flags, mode)

    def draft(self, path: CheckedPath, flags: Flags, mode: int) -> DiskDraft:
        with self._locate(path) as place:
            self._check_opening(path, place, flags)
            old = None
            if "anew" not in flags and (place.status or "create" not in flags):
                # Opened, so that the system says whether it may be written.
                old = self._open(path, place, ["write", "read"] if "read" in flags else ["write"], 0)
            return DiskDraft(place, old, mode, self._disk, exclusive="exclusive" in flags)

    def check_write(self, path: CheckedPath) -> None:
        """Refuse what writing this file, or a new file in this folder, would refuse. Changes nothing."""
        with self._locate(path) as place:
            if place.status and stat.S_ISDIR(place.status.st_mode):
                self._guard().check([*self._folders_above(place), identity(place.status)], "", None)
                return
            self._check_place(path, place)
            if place.status:
                check_ordinary(place.status)

    def entries(self, path: CheckedPath) -> dict[str, Entry]:
        with self._locate(path) as place:
            descriptor = place.open(os.O_RDONLY | os.O_DIRECTORY)
        try:
            return self._disk.entries(descriptor)
        finally:
            os.close(descriptor)

    def make_folder(self, path: CheckedPath, mode: int) -> None:
        with self._locate(path) as place:
            if place.status:
                raise os_error(errno.EEXIST)
            self._check_place(path, place)
            self._quota.charge_entry()
            os.mkdir(place.name, mode, dir_fd=place.folder)

    def remove(self, path: CheckedPath, *, folder: bool) -> None:
        with self._locate(path) as place:
            if stat.S_ISDIR(place.existing().st_mode) and not folder:
                raise os_error(errno.EISDIR)  # as Linux says; macOS says EPERM
            self._check_place(path, place)
            (os.rmdir if folder else os.unlink)(place.name, dir_fd=place.folder)
        self._quota.refund_entry()

    def rename(self, path: CheckedPath, new_path: CheckedPath) -> None:
        with self._locate(path) as source, self._locate(new_path) as target:
            moved = source.existing()
            self._check_place(path, source)
            self._check_place(new_path, target)
            if not stat.S_ISREG(moved.st_mode):
                self._guard().check_arrival(self._folders_above(source), self._folders_above(target))
                check_move(self, self.mount, path, new_path)
            os.rename(source.name, target.name, src_dir_fd=source.folder, dst_dir_fd=target.folder)
            if target.status and identity(target.status) != identity(moved):
                self._quota.refund_entry()

    def link(self, path: CheckedPath, new_path: CheckedPath) -> None:
        raise Refused(_NO_LINKS)

    def symlink(self, target: str, path: CheckedPath) -> None:
        raise Refused(_NO_LINKS)

    def read_link(self, path: CheckedPath) -> str:
        """The target in the guest's terms. One that leads out would name a host path, so it is refused."""
        target = self.link_text(path)
        is_absolute = target.startswith("/")
        way = (
            self._folder.relative(target)
            if is_absolute
            else "/".join([*split(self._inside(path))[:-1], target])
        )
        if posixpath.normpath(way).partition("/")[0] == "..":
            raise LeavesFolder
        return f"{self.mount.guest}/{way}".rstrip("/") if is_absolute else target

    def link_text(self, path: CheckedPath) -> str:
        with self._locate(path) as place:
            return os.readlink(place.name, dir_fd=place.folder)

    def set_mode(self, path: CheckedPath, mode: int) -> None:
        with self._locate(path) as place:
            place.existing()
            self._check_place(path, place)
            try:
                os.chmod(place.name, mode, dir_fd=place.folder, follow_symlinks=False)
            except (NotImplementedError, ValueError):  # an older C library cannot do that without following
                descriptor = place.open(os.O_RDONLY)
                try:
                    os.fchmod(descriptor, mode)
                finally:
                    os.close(descriptor)

    def set_times(self, path: CheckedPath, accessed_ns: int, modified_ns: int) -> None:
        with self._locate(path) as place:
            place.existing()
            self._check_place(path, place)
            os.utime(place.name, ns=(accessed_ns, modified_ns), dir_fd=place.folder, follow_symlinks=False)

    def would_refuse(self, path: CheckedPath) -> bool:
        """Whether a change at `path` would touch what the host trusts. Changes nothing."""
        parts = split(self._inside(path))
        for depth in range(len(parts), -1, -1):  # a dry run's new folders are not on the disk
            self._budget.check()
            try:
                with self._folder.locate("/".join(parts[:depth]), follow=False, max_links=0) as place:
                    for name in (place.name, posixpath.basename(path.path)):
                        self._guard().check(self._folders_above(place), name, place.status)
            except Refused:
                return True
            except OSError:
                continue
            break
        return False

    def close(self) -> None:
        self._folder.close()

    def _open(self, path: CheckedPath, place: Place, flags: Flags, mode: int) -> DiskFile:
        changes = "write" in flags or "truncate" in flags
        if changes:
            self._check_opening(path, place, flags)
        host_flags = (os.O_RDWR if "read" in flags else os.O_WRONLY) if changes else os.O_RDONLY
        host_flags |= sum(bit for flag, bit in _OPEN_FLAGS.items() if flag in flags)
        folders, name = self._folders_above(place) if self.protected else [], place.name
        descriptor = place.open(host_flags, mode)

        def check_change() -> None:
            self._guard().check(folders, name, os.fstat(descriptor))

        file = DiskFile(descriptor, self._disk, check_change, appends="append" in flags)
        self._disk.open_files.add(file)
        try:
            if self._is_secret and self._is_secret(os.fstat(descriptor)):
                raise Refused("it holds a secret, which no policy can reveal")
            if changes:  # judged by what was opened, and before it is emptied
                check_change()
            if "truncate" in flags:
                file.resize(0)
        except BaseException:
            file.close()
            raise
        return file

    def _check_opening(self, path: CheckedPath, place: Place, flags: Flags) -> None:
        if place.status and "create" in flags and "exclusive" in flags:
            raise os_error(errno.EEXIST)
        if place.status and stat.S_ISDIR(place.status.st_mode):
            raise os_error(errno.EISDIR)
        self._check_place(path, place)

    def _inside(self, path: CheckedPath) -> str:
        if path.mount != self.mount:
            raise TypeError("The path was checked for another place")
        return path.path[len(self.mount.guest) :]

    def _locate(self, path: CheckedPath) -> Place:
        return self._folder.locate(self._inside(path), follow=False, max_links=0)

    def _check_place(self, path: CheckedPath, place: Place) -> None:
        if path.action != "write":
            raise TypeError("The path was checked only for reading")
        self._guard().check(self._folders_above(place), place.name, place.status)

    def _folders_above(self, place: Place) -> list[Identity]:
        return [*self._above, self._folder.identity, *place.entered]

    def _guard(self) -> Protected:
        if self.protected is None:
            raise os_error(errno.EROFS)
        return self.protected
