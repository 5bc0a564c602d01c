"""Fetching a policy's packages ahead of its runs, and writing its lock."""

import os

from secure_exec_cli.arguments import check_cancel, check_text_path
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import PackageError, PolicyError, RunStopped, UsageError
from secure_exec_cli.packages.pins import check_hashes, lock_fault
from secure_exec_cli.packages.provide import Announce, Supply
from secure_exec_cli.policy.load.draft import lock_path_of
from secure_exec_cli.policy.load.lock_file import lock_bytes
from secure_exec_cli.policy.packages import PackagePolicy
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.system.replace import replace_file


def install_packages(
    policy: Policy | str | os.PathLike[str], *, update: bool = False, cancel: Cancel | None = None
) -> dict[str, str]:
    """Fetch the policy's packages, lock those of its file, and give the version of each by its name.

    Versions that were chosen before stay, unless `update`. Raises `PackageError`.
    """
    if not isinstance(policy, Policy):
        policy = Policy.load(check_text_path("policy", policy), allow_missing=True)
    try:
        return install(policy, update, check_cancel(cancel), None)[0]
    except RunStopped:
        raise PackageError("Fetching the packages was cancelled") from None


def install(
    policy: Policy, update: bool, cancel: Cancel | None, announce: Announce | None
) -> tuple[dict[str, str], str | None]:
    """The versions, and the path of the policy's lock if it has one."""
    if (packages := policy._packages) is None:
        return {}, None
    supply = Supply(cancel, announce)
    if saved := _as_saved(policy, packages):
        packages = _lock(saved, lock_path_of(policy.files[0]), supply, update)._replace(added=packages.added)
    return supply.for_policy(packages, update=update).lock.versions, saved and packages.lock_file


def _as_saved(policy: Policy, packages: PackagePolicy) -> PackagePolicy | None:
    """The packages of the policy's file, with today's lock. A mapping that extends a file may have others."""
    if not packages.declared or not policy.files:
        return None
    if not os.path.isfile(policy.files[0]):
        raise UsageError("A lock is written beside the policy, so the policy must be a file and not a stream")
    saved = Policy.load(policy.files[0], allow_missing=True)._packages
    return saved if saved and saved.declared == packages.declared else None


def _lock(packages: PackagePolicy, path: str, supply: Supply, update: bool) -> PackagePolicy:
    old = packages.lock
    if packages.lock_damage and not update:
        raise PolicyError(lock_fault(packages))
    is_current = old is not None and old.requested == packages.declared and not update
    lock_file = packages.lock_file if is_current else ""
    new = supply.get(packages.declared, None if update else old, update=True, lock_file=lock_file).lock
    check_hashes(new, old, packages.lock_file)
    if (new, path) != (old, packages.lock_file):
        try:
            replace_file(path, [lock_bytes(new)])
        except OSError as error:
            raise UsageError(f"Cannot write the lock {path}: {error.strerror}") from None
    return PackagePolicy(packages.declared, lock=new, lock_file=path)
