"""Names and versions in a registry. npm would also take a folder, an archive, a URL or a git repository."""

import re

from secure_exec_cli.policy.packages import ANY_VERSION, PackageSpec
from secure_exec_cli.wording import quote

_PART = r"[A-Za-z0-9_~-][A-Za-z0-9._~-]{0,213}"
ANY_NAME = rf"(?:@{_PART}/)?{_PART}"  # a dependency may have an old name, such as "-"

_NO_ARCHIVE = r"(?!.*\.(?:[Tt][Gg][Zz]|[Tt][Aa][Rr](?:.[Gg][Zz])?) *$)"
PACKAGE_NAME = rf"(?![-_~]|node_modules$){_NO_ARCHIVE}{ANY_NAME}"
WANTED_VERSION = rf"{_NO_ARCHIVE}[A-Za-z0-9*^~<>=][A-Za-z0-9*^~<>=|.+_ -]{{0,255}}"

_ONLY_REGISTRY = "Packages come only from your npm registry, never from git, a URL or a file"


def parse_spec(text: str) -> PackageSpec:
    """`NAME` or `NAME@VERSION`. Like the others here, it raises `ValueError` with the cause."""
    text = text.removeprefix("npm:")
    name, at, wanted = text[1:].partition("@")
    return PackageSpec(check_name(text[:1] + name), check_wanted(wanted) if at else ANY_VERSION)


def check_name(name: str) -> str:
    if not re.fullmatch(PACKAGE_NAME, name):
        _refuse(name, "the name of one package, such as zod or @scope/name")
    return name


def check_wanted(wanted: str) -> str:
    if not re.fullmatch(WANTED_VERSION, wanted):
        _refuse(wanted, 'a version, a range or a tag, such as "4.6.7", "^4" or "latest"')
    return wanted


def _refuse(text: str, expected: str) -> None:
    shown = "an address" if ":" in text else quote(text)  # which may hold a token
    raise ValueError(f"expected {expected}, got {shown}. {_ONLY_REGISTRY}")
