"""From a policy that names packages to one whose runs can import them."""

import os
from collections.abc import Callable

from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import PackageError, RunStopped
from secure_exec_cli.packages.fetch import choose_versions, download
from secure_exec_cli.packages.npm import Npm, settings_files
from secure_exec_cli.packages.pins import check_hashes, check_kept, check_lock, check_versions
from secure_exec_cli.packages.store import PackageStore, is_here, key_of
from secure_exec_cli.policy.mounts import TrustedPath
from secure_exec_cli.policy.packages import Installed, PackageLock, PackageMount, PackagePolicy, Specs
from secure_exec_cli.policy.policy import Policy

Announce = Callable[[str], object]  # told once, in a line, that a fetch is starting


def provide_packages(
    policy: Policy, cancel: Cancel | None = None, announce: Announce | None = None
) -> Policy:
    """Fetch what the cache lacks. A run that is cancelled meanwhile ends at once, so it gets no packages."""
    packages = policy._packages
    if packages is None or (packages.installed and is_here(packages.installed)):
        return policy
    try:
        installed = Supply(cancel, announce).for_policy(packages)
    except RunStopped:
        return policy._with_values(packages=None)

    mounts = [mount for mount in policy.mounts.mounts if not isinstance(mount, PackageMount)]
    if any(mount.guest == installed.mount.guest for mount in mounts):
        raise PackageError(f"Packages appear at {installed.mount.guest}, so no mount can be there")
    trusted = [
        TrustedPath(os.path.dirname(installed.folder), "part of secure-exec's cache"),
        *(TrustedPath(path, "a file of npm's settings") for path in settings_files()),
    ]
    return policy._with_values(
        packages=packages._replace(installed=installed),
        mounts=policy.mounts._replace(mounts=(*mounts, installed.mount)).trusting(trusted),
    )


class Supply:
    """Gives packages from the cache, or else from the registry."""

    def __init__(self, cancel: Cancel | None, announce: Announce | None) -> None:
        self._cancel = cancel
        self._announce = announce

    def for_policy(self, packages: PackagePolicy, *, update: bool = False) -> Installed:
        """With `update`, what no lock pins is chosen again."""
        if packages.installed:  # on another machine, or before the cache was emptied
            return self.get(packages.installed.lock.requested, packages.installed.lock)
        requested = check_lock(packages)
        return self.get(requested, packages.lock, update=update, lock_file=packages.lock_file)

    def get(
        self, requested: Specs, earlier: PackageLock | None, *, update: bool = False, lock_file: str = ""
    ) -> Installed:
        """`earlier` keeps its versions where they fit. If it is the lock `lock_file`, they all have to."""
        store, key = PackageStore(), key_of(requested, earlier)
        is_pinned = earlier is not None and earlier.requested == requested

        def known() -> PackageLock | None:
            return earlier if is_pinned else None if update else store.recall(key)

        if (lock := known()) and (installed := store.find(lock)):
            return installed
        if earlier and lock_file:
            check_versions(earlier, lock_file)
        self._say_fetching(requested, store)
        try:
            with store.turn(key, self._check) as folder:
                if (lock := known()) and (installed := store.find(lock)):  # by whoever had the turn before
                    return installed
                npm = Npm(folder, self._check)

                def fetch(lock: PackageLock) -> Installed:
                    return store.find(lock) or store.add(lock, download(npm, lock))

                if lock is None:
                    lock = choose_versions(npm, requested, earlier and fetch(earlier))
                    check_hashes(lock, store.recall(key), store.choice_file(key))
                    if earlier and lock_file:
                        check_kept(lock, earlier, lock_file)
                installed = fetch(lock)
                if not is_pinned:
                    store.remember(key, lock)
                return installed
        except OSError as error:
            raise PackageError(f"Cannot keep packages in {store.folder}: {error.strerror}") from None

    def _say_fetching(self, requested: Specs, store: PackageStore) -> None:
        if announce := self._announce:
            self._announce = None
            remark = "" if store.is_lasting else " (again next time, since there is no private cache folder)"
            announce(f"fetching {', '.join(spec.text for spec in requested)}{remark}")

    def _check(self) -> None:
        if self._cancel and self._cancel._reason:
            raise self._cancel._reason
