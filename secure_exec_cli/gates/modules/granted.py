"""How a bare name or an `npm:` specifier finds a package that the policy grants by name.

A granted package's own dependencies are beside it, but a snippet cannot import them by name: which of them
npm puts there changes with any update.
"""

import re
from collections.abc import Iterable, Iterator

from secure_exec_cli.errors import OpError
from secure_exec_cli.policy.packages import ANY_VERSION, PACKAGE_FOLDER, PackagePolicy, is_in_range
from secure_exec_cli.wording import quote

SCHEME = "npm:"
# An importer from which the first place to look is the granted packages' folder.
BESIDE_PACKAGES = PACKAGE_FOLDER.removesuffix("node_modules") + "importer.js"

_LONGEST_RANGE = 64  # no limit can interrupt the comparison, whose time grows faster than the text
# What advice may quote, since it will be pasted into a shell.
_NAME = r"(?:@[\w.-]{1,214}/)?[A-Za-z0-9][\w.-]{0,213}"
_PLAIN_VERSION = r"[\w.^-]{1,64}"


class GrantedPackages:
    def __init__(self, packages: PackagePolicy | None = None) -> None:
        installed = packages.installed if packages else None
        self.host_folder = installed.mount.host if installed else None
        self._versions = installed.lock.versions if installed else {}
        self._wanted = dict(installed.lock.requested) if installed else {}

    def folders_for(self, name: str, importer: str, usual: Iterable[str]) -> Iterator[str]:
        """A grant wins over a root's copy of the package, except for that root's own packages."""
        is_granted = name in self._versions
        if not is_granted or "/node_modules/" in importer:
            yield from usual
        if is_granted:
            yield PACKAGE_FOLDER

    def preferred(self, specifier: str, importer: str) -> str | None:
        """The bare form of a specifier for which the granted packages are the first place to look."""
        is_first = specifier.startswith(SCHEME) or "/node_modules/" not in importer
        return self.to_bare(specifier, importer) if is_first else None

    def covers(self, specifier: str, importer: str) -> bool:
        """Whether a file that is not found was looked for among the packages, and so was not denied."""
        return split_specifier(specifier)[0] in self._versions or importer.startswith(f"{PACKAGE_FOLDER}/")

    def to_bare(self, specifier: str, importer: str) -> str | None:
        """`NAME/sub` for `npm:NAME@VERSION/sub`, or None if no package of that name is granted."""
        name, wanted, subpath = split_specifier(specifier)
        if (version := self._versions.get(name)) is None:
            return None
        granted = self._wanted[name]
        is_same = wanted in ("", granted) or (wanted, granted) == ("latest", ANY_VERSION)
        if not is_same and not (len(wanted) <= _LONGEST_RANGE and is_in_range(version, wanted)):
            message = (
                f"Cannot find package {quote(specifier)} imported from {importer}: the granted version is "
                f"{name}@{version}. Change the import, or grant another with --with or under [packages]"
            )
            raise OpError("ERR_MODULE_NOT_FOUND", message)
        return name + subpath

    def advice(self, specifier: str) -> str:
        """For an import that failed. Empty unless it names a package that could be granted."""
        name, wanted, _ = split_specifier(specifier)
        if re.fullmatch(rf"{_NAME}@[^@:]+", name):
            return f"To import a version of a granted package, start the specifier with {SCHEME}"
        if name in self._versions or not re.fullmatch(_NAME, name):
            return ""
        granted = ", ".join(f"{each}@{version}" for each, version in self._versions.items())
        spec = f"{name}@{wanted}" if re.fullmatch(_PLAIN_VERSION, wanted) else name
        state = f"The granted packages are {granted}" if granted else "No npm package is granted"
        return f"{state}. To add this one, pass --with {spec}, or name it under [packages] in the policy"


def split_specifier(specifier: str) -> tuple[str, str, str]:
    """The package's name, the version that follows it after `npm:`, and the subpath with its slash."""
    rest = specifier.removeprefix(SCHEME).removeprefix("/") if specifier.startswith(SCHEME) else specifier
    head = "/".join(rest.split("/")[: 1 + rest.startswith("@")])
    name, _, wanted = head[1:].partition("@") if specifier.startswith(SCHEME) else (head[1:], "", "")
    return head[:1] + name, wanted, rest[len(head) :]
