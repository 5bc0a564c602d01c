"""Where fetched packages are kept: `packages/` in the private cache.

tree-HASH/node_modules    the files of one lock. It appears whole, and never changes
chosen-HASH.lock          the versions that were chosen for specs which no policy's lock pins
.turn-HASH, .work-HASH/   a fetch that is under way
"""

import atexit
import contextlib
import errno
import fcntl
import hashlib
import os
from collections.abc import Iterator
from functools import cache

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.policy.load.lock_file import lock_bytes, read_lock
from secure_exec_cli.policy.packages import Installed, PackageLock, Specs
from secure_exec_cli.system.replace import replace_file
from secure_exec_cli.system.user_cache import private_folder
from secure_exec_cli.system.waiting import SLOW_TICK_S, Check, sleep

_TURN, _WORK = ".turn-", ".work-"


class PackageStore:
    """Any number of threads and processes may share its folder."""

    def __init__(self) -> None:
        home = private_folder()
        self.is_lasting = home is not None
        self.folder = os.path.join(home or _folder_of_process(), "packages")

    def find(self, lock: PackageLock) -> Installed | None:
        installed = self._place_of(lock)
        return installed if is_here(installed) else None

    def add(self, lock: PackageLock, node_modules: str) -> Installed:
        """Move a complete folder in. If another fetch got there first, it brought the same files."""
        installed = self._place_of(lock)
        os.makedirs(installed.folder, exist_ok=True)
        try:
            os.rename(node_modules, installed.mount.host)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
        return installed

    def recall(self, key: str) -> PackageLock | None:
        try:
            return read_lock(self.choice_file(key))
        except PolicyError:
            return None

    def remember(self, key: str, lock: PackageLock) -> None:
        replace_file(self.choice_file(key), [lock_bytes(lock)])

    def choice_file(self, key: str) -> str:
        return f"{self.folder}/chosen-{key}.lock"

    @contextlib.contextmanager
    def turn(self, key: str, check: Check) -> Iterator[str]:
        """Wait until nobody else fetches `key`, and give an empty folder that goes with the block."""
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        for name in os.listdir(self.folder):  # what a killed process left
            if name.startswith(_TURN):
                with self._try_turn(name.removeprefix(_TURN)):
                    pass
        while True:
            with self._try_turn(key) as work:
                if work:
                    _remove(work)
                    os.mkdir(work)
                    yield work
                    return
            sleep(SLOW_TICK_S, check)

    @contextlib.contextmanager
    def _try_turn(self, key: str) -> Iterator[str | None]:
        token, work = f"{self.folder}/{_TURN}{key}", f"{self.folder}/{_WORK}{key}"
        with open(token, "ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_ours = os.path.samestat(os.fstat(file.fileno()), os.stat(token))  # each holder removes it
            except (BlockingIOError, FileNotFoundError):
                is_ours = False
            try:
                yield work if is_ours else None
            finally:
                if is_ours:
                    _remove(work)
                    os.unlink(token)

    def _place_of(self, lock: PackageLock) -> Installed:
        return Installed(lock, f"{self.folder}/tree-{key_of(lock.requested, lock)}")


def is_here(installed: Installed) -> bool:
    """A policy that was sent to another machine still names the folder on the first."""
    try:
        return os.stat(installed.mount.host).st_uid == os.geteuid()
    except OSError:
        return False


def key_of(requested: Specs, lock: PackageLock | None) -> str:
    rows = (*requested, (), *(lock.packages if lock else ()))
    return hashlib.sha256("\n".join(map("\t".join, rows)).encode()).hexdigest()[:40]


@cache
def _folder_of_process() -> str:
    """With no cache, packages last as long as this process."""
    import tempfile

    folder, owner = tempfile.mkdtemp(prefix="secure-exec-"), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # and not a fork of it
            _remove(folder)

    return folder


def _remove(folder: str) -> None:
    import shutil  # slow, and a run that finds its packages needs none

    shutil.rmtree(folder, ignore_errors=True)
