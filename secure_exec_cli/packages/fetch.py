"""The two steps of a fetch: choose versions, which gives a lock, and download exactly what a lock lists."""

import contextlib
import json
import os
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from secure_exec_cli.errors import PackageError, PolicyError
from secure_exec_cli.packages.failures import NOT_FROM_REGISTRY, explain_failure
from secure_exec_cli.packages.npm import Npm, NpmFailed
from secure_exec_cli.policy.load.lock_file import LOCK_VERSION, NESTED, to_lock
from secure_exec_cli.policy.packages import Installed, LockedPackage, PackageLock, Specs
from secure_exec_cli.wording import quote

Needs = dict[str, Any]  # the fields of a package.json that name other packages

_TOP = "node_modules/"
_EVERY_KIND = ("--include=prod", "--include=peer", "--include=optional")
# A bundled package comes inside another. A package's own shrinkwrap may list those that it never loads.
_NOT_FETCHED = ("inBundle", "dev", "extraneous")
_NEEDS = (
    "dependencies",
    "optionalDependencies",
    "peerDependencies",
    "peerDependenciesMeta",
    "bundleDependencies",
    "bundledDependencies",
)


def choose_versions(npm: Npm, requested: Specs, earlier: Installed | None) -> PackageLock:
    """What `earlier` has stays as it is, wherever that still fits."""
    wanted = dict(requested)
    if earlier:
        lock, versions = earlier.lock, earlier.lock.versions
        wanted |= {spec.name: versions[spec.name] for spec in lock.requested if spec in requested}
        _give_lock(npm, lock, {}, lambda package: _needs_of(package, earlier))
    npm.write("package.json", {"dependencies": wanted})
    try:
        _resolve(npm)
    except NpmFailed as failure:
        raise explain_failure(failure, requested) from None

    entries = npm.read("package-lock.json")["packages"]
    document = {"version": LOCK_VERSION, "requested": dict(requested), "packages": _needed(entries)}
    try:
        return to_lock(document, "The registry's answer cannot be locked")
    except PolicyError as error:
        raise PackageError(str(error)) from None


def download(npm: Npm, lock: PackageLock) -> str:
    """Gives a new node_modules folder.

    npm is told that each package needs just those placed below it. So it chooses nothing, finds every
    archive through the registry, and may not skip an optional one whose hash is wrong.
    """
    below = defaultdict[str, dict[str, str]](dict)
    for package in lock.packages:
        parent, _, name = package.place.rpartition(NESTED)
        below[parent][name] = package.version if name == package.name else f"npm:{package.text}"
    root: Needs = {"dependencies": below[""]}
    npm.write("package.json", root)
    _give_lock(npm, lock, root, lambda package: {"dependencies": below[package.place]})
    try:
        npm.run("ci", "--package-lock-only=false", *_EVERY_KIND)
    except NpmFailed as failure:
        raise explain_failure(failure, lock.requested, lock.packages) from None

    folder = os.path.join(npm.folder, "node_modules")
    for package in lock.packages:
        if not os.path.isfile(f"{folder}/{package.place}/package.json"):
            raise PackageError(f"Cannot fetch {package.text}: npm ended well, but did not unpack it")
    with contextlib.suppress(FileNotFoundError):
        os.unlink(f"{folder}/.package-lock.json")  # npm's notes, which a snippet could read
    return folder


def _give_lock(npm: Npm, lock: PackageLock, root: Needs, needs_of: Callable[[LockedPackage], Needs]) -> None:
    entries = {
        _TOP + each.place: {"name": each.name, "version": each.version, "integrity": each.integrity}
        | needs_of(each)
        for each in lock.packages
    }
    npm.write("package-lock.json", {"lockfileVersion": 3, "packages": {"": root, **entries}})


def _needs_of(package: LockedPackage, installed: Installed) -> Needs:
    """From its own file. npm would ask the registry by an alias, and take a failure for "nothing"."""
    with open(f"{installed.mount.host}/{package.place}/package.json", "rb") as file:
        try:
            manifest = json.load(file)
            return {key: manifest[key] for key in _NEEDS if key in manifest}
        except (ValueError, TypeError):
            raise PackageError(f"Cannot keep {package.text}: its package.json is not valid") from None


def _resolve(npm: Npm) -> None:
    try:
        npm.run("install", "--package-lock-only=true", *_EVERY_KIND)
    except NpmFailed as failure:
        if failure.code != "EALLOWREMOTE":
            raise
        # Unless it really installs, npm 11 takes a registry's package that bundles others for a URL.
        npm.run("install", "--package-lock-only=false", *_EVERY_KIND)


def _needed(entries: dict[str, dict[str, Any]]) -> dict[str, object]:
    """Our entries for npm's."""
    # These are native code for one kind of machine, which no VM can load.
    native = tuple(
        f"{path}/"
        for path, entry in entries.items()
        if entry.get("optional") and entry.keys() & {"os", "cpu", "libc"}
    )
    needed: dict[str, object] = {}
    for path, entry in entries.items():
        if not path or any(map(entry.get, _NOT_FETCHED)) or f"{path}/".startswith(native):
            continue
        if "resolved" in entry or not path.startswith(_TOP):  # npm leaves out only a registry's address
            name = quote(path.rpartition(_TOP)[2])
            raise PackageError(f"Cannot fetch the dependency {name}: {NOT_FROM_REGISTRY}")
        needed[path.removeprefix(_TOP)] = {
            key: entry[key] for key in ("name", "version", "integrity") if key in entry
        }
    return needed
