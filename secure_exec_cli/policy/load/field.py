"""What a section is written with: values that know where they came from, and so can explain a mistake."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.policy.mounts import TrustedPath
from secure_exec_cli.wording import nearest, quote

T = TypeVar("T")
Word = TypeVar("Word", bound=str)

IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]{0,127}"


class Field(NamedTuple):
    """One value of a policy. Each reader returns it as a checked type or raises `PolicyError`."""

    value: object
    origin: str  # the file as the user named it, or a flag
    folder: str  # where relative paths start
    trusted: list[TrustedPath]  # which all the fields of a policy add to
    key: str = ""
    # Every key that a section declares, as `section.key`, to spot one in the wrong table.
    known_keys: Callable[[], tuple[str, ...]] = tuple
    missing: list[str] | None = None  # where a policy that may name absent paths notes them

    def fail(self, problem: str) -> NoReturn:
        raise PolicyError(self._placed(problem)) from None

    def reject_path(self, path: str, problem: str) -> None:
        """Fail, unless nothing is at `path` and the policy is read with `allow_missing`."""
        if self.missing is None or not _is_absent(path):
            self.fail(problem)
        self.missing.append(self._placed(problem))

    def expected(self, what: str) -> NoReturn:
        self.fail(f"expected {what}, got {describe(self.value)}")

    def text(self, what: str = "a string") -> str:
        if not isinstance(self.value, str):
            self.expected(what)
        if "\0" in self.value:
            self.fail("a NUL character is not allowed")
        return self.value

    def boolean(self) -> bool:
        if not isinstance(self.value, bool):
            self.expected("true or false")
        return self.value

    def choice(self, words: tuple[Word, ...]) -> Word:
        if self.value not in words:
            self.expected(" or ".join(map(quote, words)))
        return words[words.index(self.value)]

    def system_text(self, what: str = "a string") -> str:
        """A string that the system can take, as a path or an argument."""
        self.parse(os.fsencode, what)
        return self.text()

    def parse(self, parser: Callable[[str], T], what: str = "a string") -> T:
        """The string as read by `parser`, which raises `ValueError` with the cause."""
        text = self.text(what)
        try:
            return parser(text)
        except ValueError as error:
            self.fail(str(error))

    def path(self) -> str:
        """An absolute path. Links and `..` are left for the system to resolve."""
        field = self._replace(value=os.fspath(self.value)) if isinstance(self.value, os.PathLike) else self
        if not (text := field.system_text("a path")):
            self.expected("a path")
        return os.path.join(os.path.realpath(self.folder), text)

    def trusted_path(self, what: str) -> str:
        """The path of something that the host relies on. No mount makes it writable."""
        self.trusted.append(TrustedPath(path := self.path(), what))
        return path

    def trusted_file(self, what: str) -> str:
        """The same for a file that must exist already, with its links resolved."""
        if not os.path.isfile(path := self.trusted_path(what)) or not os.access(path, os.R_OK):
            self.reject_path(path, f"{path} is not a readable file")
        return os.path.realpath(path)

    def items(self) -> list["Field"]:
        if isinstance(self.value, str):
            self.expected(f"a list, such as [{quote(self.value)}]")
        if not isinstance(self.value, list | tuple):
            self.expected("a list")
        return [self._replace(value=item, key=f"{self.key}[{at}]") for at, item in enumerate(self.value)]

    def table(self, keys: Collection[str] | None = None) -> dict[str, "Field"]:
        """The members of a table. With `keys`, any other key is an error."""
        if not isinstance(self.value, Mapping):
            self.expected("a table")
        members = {}
        for name, value in self.value.items():
            if not isinstance(name, str):
                self.fail(f"a key must be a string, got {describe(name)}")
            if keys is not None and name not in keys:
                self._reject_key(name, keys)
            members[name] = self._replace(value=value, key=self._key_of(name))
        return members

    def _placed(self, problem: str) -> str:
        return ": ".join(filter(None, (self.origin, self.key, problem)))

    def _key_of(self, name: str) -> str:
        bare = name.isascii() and name.replace("_", "").replace("-", "").isalnum()
        return ".".join(filter(None, (self.key, name if bare else quote(name))))

    def _reject_key(self, name: str, keys: Collection[str]) -> NoReturn:
        # Later entries win, so a key of this table is preferred to its namesake in another.
        homes = {key.rpartition(".")[2]: key for key in (*self.known_keys(), *map(self._key_of, keys))}
        match = nearest(name, keys, cutoff=0.8) or nearest(name, homes, cutoff=0.8) or nearest(name, keys)
        if match is None:
            advice = f"Valid keys: {', '.join(keys)}"
        elif match in keys:
            advice = f"Did you mean {homes[match]}?"
        else:
            table = homes[match].rpartition(".")[0]
            place = f"under [{table}]" if table else "at the top of the file, before any table"
            advice = f"Did you mean {homes[match]}? It belongs {place}."
        self._replace(key="").fail(f"unknown key {self._key_of(name)}. {advice}")


class Section(NamedTuple, Generic[T]):
    """One top-level key of a policy. Its value, a `T`, must be immutable and picklable.

    A reader takes a field and the value so far, from extended files, and returns the two merged.
    """

    keys: tuple[str, ...]  # empty when the user chooses the names
    empty: T
    read: Callable[[Field, T], T]
    write: Callable[[T], Any]  # plain data that `read` turns back into the value; empty to leave it out
    flags: Mapping[str, Callable[[Field, T], T]] = {}  # by their name in `Policy.with_overrides`
    # Refuses a value that conflicts with those of the other sections, which it gets by name.
    check: Callable[[T, Mapping[str, Any]], None] = lambda value, others: None
    # What the host relies on, beyond each `Field.trusted_path`: it is known only once files are merged.
    trusted: Callable[[T], Iterable[TrustedPath]] = lambda value: ()
    # Adds what the lock beside a policy file says. It gets that path once the file is read.
    with_lock: Callable[[T, str], T] = lambda value, path: value


def _is_absent(path: str) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def describe(value: object) -> str:
    """`value` in TOML's words."""
    match value:
        case str():
            return f"the string {quote(value)}"
        case bool():
            return str(value).lower()
        case int() | float():
            return "a huge number" if abs(value) > 1e30 else f"the number {value}"
        case Mapping():
            return "a table"
        case list() | tuple():
            return "a list"
        case None:
            return "None"
        case _:
            return f"a value of type {type(value).__name__}"
