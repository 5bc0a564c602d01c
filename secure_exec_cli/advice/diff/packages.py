"""Gains in npm packages. Nobody can tell what other code does, so any change of version or hash is one."""

from collections.abc import Iterator

from secure_exec_cli.advice.diff.changes import Gain, PolicyChange, shown_path
from secure_exec_cli.advice.verdicts import Gates
from secure_exec_cli.packages.pins import lock_fault
from secure_exec_cli.policy.load.draft import is_stream
from secure_exec_cli.policy.packages import PackageLock, PackagePolicy, PackageSpec
from secure_exec_cli.policy.policy import Policy


def package_gains(before: Gates, after: Gates) -> Iterator[Gain]:
    olds = before.policy.packages
    for name, wanted in after.policy.packages.items():
        if name not in olds:
            yield Gain(
                "packages", "a package is added", "a package is removed", PackageSpec(name, wanted).text
            )
        elif wanted != olds[name]:
            yield Gain("packages", "another version is asked for", None, f"{name}: {olds[name]} -> {wanted}")

    old, new = _of(before.policy), _of(after.policy)
    if not old.declared or not new.declared:
        return
    specs = ", ".join(spec.text for spec in new.declared)
    if any(is_stream(gates.policy.files[0]) for gates in (before, after) if gates.policy.files):
        summary = "a pipe has no lock beside it, so the locks cannot be compared. Use a second checkout"
        yield Gain("packages.lock", summary, None, specs)
    elif old.lock and new.lock:
        yield from _lock_gains(old.lock, new.lock)
    elif old.lock:
        yield Gain("packages.lock", "no lock pins the packages any more", None, specs)
    elif new.lock:  # which can put any package of the registry in a dependency's place
        summary = "the old policy has no lock to compare this one with"
        yield Gain("packages.lock", summary, None, shown_path(new.lock_file))


def lock_notes(policy: Policy) -> Iterator[PolicyChange]:
    if fault := lock_fault(_of(policy)):
        yield PolicyChange(key="packages.lock", summary="no run can start with this lock", detail=fault)


def _lock_gains(old: PackageLock, new: PackageLock) -> Iterator[Gain]:
    olds = {package.place: package for package in old.packages}
    requested = dict(new.requested)
    for package in new.packages:
        was = olds.get(package.place)
        if was is None:
            if package.place not in requested:  # which is reported already
                words = "a dependency is added", "a dependency is removed"
                yield Gain("packages.lock", *words, package.text)
        elif was.text != package.text:
            yield Gain("packages.lock", "another version is pinned", None, f"{was.text} -> {package.text}")
        elif was.integrity != package.integrity:
            yield Gain("packages.lock", "the same version has another hash", None, package.text)


def _of(policy: Policy) -> PackagePolicy:
    return policy._packages or PackagePolicy()
