"""Reading policy files, and following `extends` from one to the next."""

import codecs
import os
from collections.abc import Mapping

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.limits import MIB, format_size
from secure_exec_cli.policy.load.field import Field, quote
from secure_exec_cli.policy.load.sections.table import SECTION_HOMES, all_sections

VERSION = 1
MAX_FILE_BYTES = MIB
MAX_EXTENDS_DEPTH = 32

_TOP_KEYS = ("version", "extends", *SECTION_HOMES)


def chain_from_file(path: str) -> "Chain":
    chain = Chain()
    chain.add_file(path, path, None)
    return chain


def chain_from_mapping(mapping: Mapping[str, object], folder: str) -> "Chain":
    chain = Chain()
    chain.add(mapping, "policy", folder)
    return chain


class Chain:
    """A policy and all that it extends. A file that is reached twice counts once, at its first place."""

    def __init__(self) -> None:
        self.documents: list[dict[str, Field]] = []  # in the order to apply them: bases first
        self.files: list[str] = []
        self.named_files: list[str] = []  # absolute, but with their links as written
        self._unfinished: list[str] = []

    def add_file(self, path: str, origin: str, named_by: Field | None) -> None:
        try:
            with open(path, "rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            problem = f"cannot read the policy file {origin or quote(origin)}: {cause}"
            if named_by:
                named_by.fail(problem)
            raise PolicyError(problem) from None

        # Paths start at the file itself: a link to it, in an untrusted folder, must not change its bases.
        real = os.path.realpath(path)
        self.named_files.append(path if os.path.isabs(path) else os.path.join(os.getcwd(), path))
        if named_by and real in self._unfinished:
            cycle = (*self._unfinished[self._unfinished.index(real) :], real)
            named_by.fail(f"policies extend each other in a cycle: {' -> '.join(cycle)}")
        if named_by and len(self._unfinished) >= MAX_EXTENDS_DEPTH:
            named_by.fail(f"policies extend each other more than {MAX_EXTENDS_DEPTH} deep")
        if real not in self.files:
            self.files.append(real)
            self._unfinished.append(real)
            self.add(_parse_toml(data, origin), origin, os.path.dirname(real))
            self._unfinished.pop()

    def add(self, mapping: Mapping[str, object], origin: str, folder: str) -> None:
        root = Field(mapping, origin, folder, known_keys=_known_keys)
        # Before the keys: those of a later version would be reported as typos.
        if version := root.table().get("version"):
            _check_version(version)
        document = root.table(_TOP_KEYS)
        if extends := document.get("extends"):
            for base in extends.items() if isinstance(extends.value, list | tuple) else [extends]:
                path = base.path()
                self.add_file(path, path, base)
        self.documents.append(document)


def _known_keys() -> tuple[str, ...]:
    return (*_TOP_KEYS, *(f"{section.name}.{key}" for section in all_sections() for key in section.keys))


def _check_version(field: Field) -> None:
    if type(field.value) is not int or field.value != VERSION:
        field.expected(f"{VERSION}, the only policy version that this secure-exec reads")


def _parse_toml(data: bytes, origin: str) -> dict[str, object]:
    import tomli

    text = _decode(data, origin)
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        line = text.split("\n")[error.lineno - 1].strip()
        where = f"{origin}:{error.lineno}:{error.colno}"
        raise PolicyError(f"{where}: not valid TOML: {error.msg}{_syntax_advice(line)}") from None
    except RecursionError:
        raise PolicyError(f"{origin}: not valid TOML: values are nested too deeply") from None
    except ValueError:
        raise PolicyError(f"{origin}: not valid TOML: a number has too many digits") from None


def _decode(data: bytes, origin: str) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise PolicyError(f"{origin}: a policy file may hold at most {format_size(MAX_FILE_BYTES)}")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:4]:
        raise PolicyError(f"{origin}: the file is UTF-16 or binary. Save it as UTF-8.")
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        byte = data[error.start]
        raise PolicyError(f"{origin}:{line}: byte {byte:#x} is not UTF-8. Save the file as UTF-8.") from None


def _syntax_advice(line: str) -> str:
    """The cure for the commonest slips. The line itself is not shown, since it may hold a secret."""
    value = line.partition("=")[2].strip()
    if any(mark in line for mark in "\u2018\u2019\u201c\u201d"):
        return '. Use straight quotes (") instead of curly ones.'
    if "\xa0" in line:
        return ". The line has a no-break space; use an ordinary one."
    if "\r" in line:
        return ". Lines must end with LF or CRLF, not CR alone."
    if value[:1].isalnum() and not value.isdigit() and value not in ("true", "false"):
        return '. Text needs quotes, as in timeout = "30s".'
    return ""
