"""A lock as a file: JSON that depends only on the packages, and holds no address."""

import json
import re

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.limits import MIB, format_size
from secure_exec_cli.policy.load.field import Field
from secure_exec_cli.policy.load.package_specs import ANY_NAME, check_wanted
from secure_exec_cli.policy.packages import EXACT_VERSION, LockedPackage, PackageLock, PackageSpec
from secure_exec_cli.system.strict_json import read_json

LOCK_VERSION = 1
NESTED = "/node_modules/"

_MAX_LOCK_BYTES = 8 * MIB
_PLACE = rf"{ANY_NAME}(?:{NESTED}{ANY_NAME})*"
# npm skips a hash that it cannot parse, and would then check nothing.
_HASH = "(?:sha512-@{86}==|sha384-@{64}|sha256-@{43}=|sha1-@{27}=)".replace("@", "[A-Za-z0-9+/]")


def read_lock(path: str) -> PackageLock | None:
    """None if there is no such file. Raises `PolicyError` for one that is not a whole lock."""
    try:
        with open(path, "rb") as file:
            data = file.read(_MAX_LOCK_BYTES + 1)
        if len(data) > _MAX_LOCK_BYTES:
            raise ValueError(f"it is over {format_size(_MAX_LOCK_BYTES)}")
        document = read_json(data.decode("utf-8-sig"), unique_keys=True)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise PolicyError(f"{path}: cannot read the lock: {error.strerror}") from None
    except ValueError as error:
        raise PolicyError(f"{path}: the lock is not valid JSON in UTF-8: {error}") from None
    return to_lock(document, path)


def to_lock(document: object, origin: str) -> PackageLock:
    """Raises `PolicyError`. Whatever it accepts is safe to hand to npm."""
    root = Field(document, origin, "", [])
    version = root.table().get("version")  # before the keys: those of a later version are not typos
    if version and (type(version.value) is not int or version.value != LOCK_VERSION):
        version.expected(f"{LOCK_VERSION}, the only lock version that this secure-exec reads")
    table = _table(root, "version", "requested", "packages")
    entries = table["packages"].table()
    packages = {place: _package(place, entries) for place in sorted(entries)}
    requested = []
    for name, field in sorted(table["requested"].table().items()):
        if name not in packages or packages[name].name != name:
            field.fail('"packages" has no package of this name')
        requested.append(PackageSpec(name, field.parse(check_wanted)))
    return PackageLock(tuple(requested), tuple(packages.values()))


def lock_bytes(lock: PackageLock) -> bytes:
    packages = {package.place: _entry(package) for package in lock.packages}
    document = {"version": LOCK_VERSION, "requested": dict(lock.requested), "packages": packages}
    return (json.dumps(document, indent=2) + "\n").encode()


def _entry(package: LockedPackage) -> dict[str, str]:
    alias = {} if package.name == package.place.rpartition(NESTED)[2] else {"name": package.name}
    return {**alias, "version": package.version, "integrity": package.integrity}


def _package(place: str, entries: dict[str, Field]) -> LockedPackage:
    parent, _, name = place.rpartition(NESTED)
    if not re.fullmatch(_PLACE, place) or (parent and parent not in entries):
        entries[place].fail("this is not a place in node_modules")
    table = _table(entries[place], "version", "integrity", optional=("name",))
    return LockedPackage(
        place,
        _matching(table["name"], ANY_NAME, "a package's name") if "name" in table else name,
        _matching(table["version"], EXACT_VERSION, "an exact version"),
        _matching(table["integrity"], rf"{_HASH}(?: {_HASH})*", 'an integrity hash, such as "sha512-..."'),
    )


def _table(field: Field, *required: str, optional: tuple[str, ...] = ()) -> dict[str, Field]:
    table = field.table((*required, *optional))
    for key in required:
        if key not in table:
            field.fail(f'"{key}" is missing')
    return table


def _matching(field: Field, pattern: str, what: str) -> str:
    if not re.fullmatch(pattern, field.text(what)):
        field.expected(what)
    return field.text()
