"""The npm packages that a policy names, and the lock that pins them. Nothing here reads or fetches."""

import re
from typing import NamedTuple

from secure_exec_cli.policy.mounts import Mount

PACKAGE_FOLDER = "/modules/npm/node_modules"  # where a snippet finds them
PACKAGES_RULE = "packages"  # in the access list
ANY_VERSION = "*"
EXACT_VERSION = r"[0-9]+\.[0-9]+\.[0-9]+(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?"


class PackageSpec(NamedTuple):
    name: str
    wanted: str  # a version, a range or a tag

    @property
    def text(self) -> str:
        """As `--with` spells it."""
        return self.name if self.wanted == ANY_VERSION else f"{self.name}@{self.wanted}"

    @property
    def is_exact(self) -> bool:
        return bool(re.fullmatch(EXACT_VERSION, self.wanted))


Specs = tuple[PackageSpec, ...]  # in the order of their names, each of which stands once


class LockedPackage(NamedTuple):
    place: str  # below node_modules, such as "ms" or "debug/node_modules/ms"
    name: str  # in the registry. For an alias, it is not the end of `place`
    version: str
    integrity: str

    @property
    def text(self) -> str:
        return f"{self.name}@{self.version}"


class PackageLock(NamedTuple):
    """Every file that `requested` comes to, on any machine."""

    requested: Specs
    packages: tuple[LockedPackage, ...]  # in the order of their places

    @property
    def versions(self) -> dict[str, str]:
        """Of the requested packages."""
        placed = {package.place: package.version for package in self.packages}
        return {name: placed[name] for name, _ in self.requested}


class PackageMount(Mount):
    """Shows `node:fs` the packages' files. The user did not write it, so no report names its folder."""

    @property
    def text(self) -> str:
        return PACKAGES_RULE

    @property
    def cure_for_write(self) -> str:
        return "No policy can make a package writable"


class Installed(NamedTuple):
    """A lock's packages on this machine."""

    lock: PackageLock
    folder: str  # which holds `node_modules`

    @property
    def mount(self) -> Mount:
        return PackageMount(f"{self.folder}/node_modules", PACKAGE_FOLDER, write=False)


class PackagePolicy(NamedTuple):
    declared: Specs = ()  # under [packages]
    added: Specs = ()  # by --with
    lock: PackageLock | None = None
    lock_file: str = ""  # empty if there is none
    lock_damage: str = ""  # why that file gave no `lock`
    installed: Installed | None = None  # only in the policy of a run

    @property
    def requested(self) -> Specs:
        return merge_specs(self.declared, self.added)


def merge_specs(earlier: Specs, later: Specs) -> Specs:
    return tuple(sorted({spec.name: spec for spec in (*earlier, *later)}.values()))


def is_in_range(version: str, wanted: str) -> bool | None:
    """By npm's rules. None if `wanted` is no range, and so is a tag, which only a registry can read."""
    if wanted in (version, ANY_VERSION):
        return True
    import nodesemver  # slow, and most runs compare no versions

    try:  # on a run of spaces, its patterns take minutes
        return bool(nodesemver.make_range(" ".join(wanted.split()), loose=True).test(version))
    except ValueError:
        return None
