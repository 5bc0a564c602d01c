"""A lock is honoured, or the run does not start."""

from secure_exec_cli.errors import PackageError, PolicyError
from secure_exec_cli.policy.packages import PackageLock, PackagePolicy, Specs, is_in_range, merge_specs

_INSTALL = "Run secure-exec install -p FILE on the policy"


def check_lock(packages: PackagePolicy) -> Specs:
    """What is to be fetched. `--with` may add to a lock, but cannot change it."""
    if fault := lock_fault(packages):
        raise PolicyError(fault)
    if packages.lock is None:
        return packages.requested
    versions = packages.lock.versions
    for spec in packages.added:
        is_new = spec.name in versions and spec not in packages.declared
        if is_new and not is_in_range(versions[spec.name], spec.wanted):
            raise PolicyError(
                f"--with {spec.text} conflicts with the lock {packages.lock_file}, "
                f"which pins {spec.name}@{versions[spec.name]}"
            )
    return merge_specs(packages.added, packages.declared)


def lock_fault(packages: PackagePolicy) -> str | None:
    """Why the policy's lock cannot be used."""
    if packages.lock_damage:
        return (
            f"{packages.lock_damage}. Restore it, or make a new one with secure-exec install -p FILE --update"
        )
    if packages.lock is None or packages.lock.requested == packages.declared:
        return None
    locked, declared = dict(packages.lock.requested), dict(packages.declared)
    name = min(name for name, _ in locked.items() ^ declared.items())
    now, then = (f'{name} = "{each[name]}"' if name in each else f"no {name}" for each in (declared, locked))
    return (
        f"The lock {packages.lock_file} does not match the policy: "
        f"the policy has {now}, and the lock was made for {then}. {_INSTALL}"
    )


def check_versions(lock: PackageLock, lock_file: str) -> None:
    """Only an edit or a bad merge gives a lock that is at odds with itself."""
    versions = lock.versions
    for name, wanted in lock.requested:
        if is_in_range(versions[name], wanted) is False:
            raise PolicyError(
                f'The lock {lock_file} does not match the policy: the policy has {name} = "{wanted}", '
                f"and the lock pins {versions[name]}. {_INSTALL}, with --update"
            )


def check_kept(wider: PackageLock, lock: PackageLock, lock_file: str) -> None:
    if moved := set(lock.packages).difference(wider.packages):
        raise PackageError(
            f"The packages of --with would displace {min(moved).text}, which the lock {lock_file} pins. "
            "Add them to [packages] instead, and run secure-exec install -p FILE"
        )


def check_hashes(new: PackageLock, old: PackageLock | None, old_file: str) -> None:
    """A version's file never changes, so choosing versions again must not accept another one."""
    known = {package.text: _by_algorithm(package.integrity) for package in (old.packages if old else ())}
    for package in new.packages:
        before = known.get(package.text, {})
        if any(
            before.get(kind, digest) != digest for kind, digest in _by_algorithm(package.integrity).items()
        ):
            raise PackageError(
                f"Cannot fetch {package.text}: its integrity hash has changed since it was locked. "
                f"If you trust the new file, delete {old_file}"
            )


def _by_algorithm(integrity: str) -> dict[str, str]:
    return {each.partition("-")[0]: each for each in integrity.split()}
