"""Putting a policy together: the files that it extends, then its own, then the flags.

To add a section, declare a `Section` in sections/, list it here, and give `Policy` a property for it. Key
checks, `extends` and `policy show` follow from that. Describe it in advice/schema.py and advice/risks.py,
and compare it in advice/diff/.
"""

import os
from collections.abc import Mapping
from typing import Any, Self

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.policy.load.documents import MAX_FILE_BYTES, parse_toml
from secure_exec_cli.policy.load.field import Field, Section
from secure_exec_cli.policy.mounts import MountPolicy, TrustedPath
from secure_exec_cli.wording import quote

VERSION = 1
MAX_EXTENDS_DEPTH = 32

# Each section's module, and its name there. It is imported when a policy first uses it.
SECTIONS = {
    "limits": ("limits", "SECTION"),
    "runtime": ("runtime", "SECTION"),
    "network": ("network", "SECTION"),
    "env": ("env", "SECTION"),
    "secrets": ("secrets", "SECTION"),
    "mounts": ("mounts", "SECTION"),
    "modules": ("modules", "SECTION"),
    "packages": ("packages", "SECTION"),
    "functions": ("commands", "FUNCTIONS"),
    "mcp": ("commands", "MCP"),
    "tools": ("tools", "SECTION"),
    "tests": ("tests", "SECTION"),
}
_TOP_KEYS = ("version", "extends", *SECTIONS)
_COPY_ADVICE = ". A copy needs its own bases beside it: make a second checkout, as with git worktree add"


class PolicyDraft:
    """A policy that is being read. A file that is reached twice counts once, at its first place."""

    def __init__(self, values: Mapping[str, Any], files: tuple[str, ...], missing: list[str] | None) -> None:
        self.files = files
        self.missing = missing  # None if every path must exist
        self.originals: tuple[str, ...] = ()  # files that keep their own place, even when a copy extends them
        self._values = dict(values)
        self._changed: set[str] = set()
        self._trusted: list[TrustedPath] = []
        self._unfinished: list[str] = []

    def value_of(self, name: str) -> Any:
        return self._values.get(name, find_section(name).empty)

    def add_file(self, path: str, named_by: Field | None = None, place: str | None = None) -> Self:
        """With `place`, this is a copy of that file: its bases are beside it, but its paths start there."""
        try:
            with open(path, "rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            problem = f"cannot read the policy file {path or quote(path)}: {cause}"
            if named_by:
                named_by.fail(problem + (_COPY_ADVICE if place else ""))
            raise PolicyError(problem) from None

        # Paths start at the file itself: a link to it, in an untrusted folder, must not change its bases.
        real = os.path.realpath(path)
        place = None if real in self.originals else place
        home = place or path
        as_written = home if os.path.isabs(home) else os.path.join(os.getcwd(), home)
        self._trusted.append(TrustedPath(as_written, "a policy file"))
        if named_by and real in self._unfinished:
            cycle = (*self._unfinished[self._unfinished.index(real) :], real)
            named_by.fail(f"policies extend each other in a cycle: {' -> '.join(cycle)}")
        if named_by and len(self._unfinished) >= MAX_EXTENDS_DEPTH:
            named_by.fail(f"policies extend each other more than {MAX_EXTENDS_DEPTH} deep")
        if real not in self.files:
            self.files += (real,)
            self._unfinished.append(real)
            own_folder = os.path.dirname(real)
            folder = _folder_at(place, path) if place else own_folder
            self.add_mapping(parse_toml(data, path), path, folder, place and own_folder)
            self._unfinished.pop()
            if not is_stream(real):
                self._add_lock(lock_path_of(real))
            # Even with no packages yet, or a snippet could leave a lock for the day that there are some.
            self._trusted.append(TrustedPath(lock_path_of(os.path.realpath(home)), "a policy's lock"))
        return self

    def _add_lock(self, path: str) -> None:
        for name, value in self._values.items():
            if value != find_section(name).empty:
                self._values[name] = find_section(name).with_lock(value, path)

    def add_mapping(
        self, mapping: Mapping[str, object], origin: str, folder: str, copy_folder: str | None = None
    ) -> Self:
        root = Field(mapping, origin, folder, self._trusted, known_keys=_known_keys, missing=self.missing)
        # Before the keys: those of a later version would be reported as typos.
        version = root.table().get("version")
        if version and (type(version.value) is not int or version.value != VERSION):
            version.expected(f"{VERSION}, the only policy version that this secure-exec reads")
        document = root.table(_TOP_KEYS)
        if extends := document.get("extends"):
            for base in extends.items() if isinstance(extends.value, list | tuple) else [extends]:
                path = base._replace(folder=copy_folder or folder).path()
                self.add_file(path, base, copy_folder and base.path())
        for name in filter(document.__contains__, SECTIONS):
            self._values[name] = find_section(name).read(document[name], self.value_of(name))
            self._changed.add(name)
        return self

    def add_grant(self, grant: Mapping[str, Any]) -> Self:
        """As `add_mapping`, but a mount takes the place of one at its guest path, to make that writable."""
        places, old = {mount["guest"] for mount in grant.get("mounts", ())}, self.value_of("mounts")
        self._values["mounts"] = old._replace(mounts=tuple(m for m in old.mounts if m.guest not in places))
        return self.add_mapping(grant, "", "/")

    def add_flag(self, name: str, flag: str, text: object) -> None:
        field = Field(text, "--" + flag.replace("_", "-"), os.curdir, self._trusted, missing=self.missing)
        self._values[name] = find_section(name).flags[flag](field, self.value_of(name))

    def finish(self) -> dict[str, Any]:
        """The value of each section, leaving out the empty ones so that a run need not import them."""
        values = {name: value for name, value in self._values.items() if value != find_section(name).empty}
        for name, value in values.items():
            find_section(name).check(value, values)
            if name in self._changed:
                self._trusted += find_section(name).trusted(value)
        if self._trusted:
            values["mounts"] = values.get("mounts", MountPolicy()).trusting(self._trusted)
        return values


def find_section(name: str) -> Section[Any]:
    module, attribute = SECTIONS[name]
    section: Section[Any] = getattr(
        __import__(f"{__package__}.sections.{module}", fromlist=[attribute]), attribute
    )
    return section


def lock_path_of(policy_file: str) -> str:
    return policy_file.removesuffix(".toml") + ".lock"


def is_stream(path: str) -> bool:
    """Whether `path` stands for an open descriptor, and so has no folder of its own."""
    return path.startswith(("/dev/stdin", "/dev/fd/", "/proc/")) or not os.path.isfile(path)


def _folder_at(place: str, copy: str) -> str:
    """Where the paths of `copy` would start if it stood at `place`. If it is a link, so it would be there."""
    own_folder = os.path.realpath(os.path.dirname(copy))
    way = "" if is_stream(copy) else os.path.relpath(os.path.dirname(os.path.realpath(copy)), own_folder)
    return os.path.realpath(os.path.join(os.path.dirname(place), way))


def _known_keys() -> tuple[str, ...]:
    grants = [name for name in SECTIONS if name != "tests"]  # a stray `allow` is likelier the network's
    return (*_TOP_KEYS, *(f"{name}.{key}" for name in grants for key in find_section(name).keys))
