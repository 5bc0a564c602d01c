"""Pieces of a policy file, for the writers that put comments between them, as no TOML library does."""

import os
import re
from collections.abc import Iterable, Mapping

from secure_exec_cli.policy.mounts import is_within


def toml(value: object) -> str:
    """One line of printable ASCII. With no # in it, it cannot pass for a comment either."""
    if isinstance(value, str):
        return '"' + re.sub(r'[^ -~]|["#\\]', lambda match: _escape(match[0]), value) + '"'
    if isinstance(value, Mapping):
        pairs = (
            f"{key if re.fullmatch('[A-Za-z0-9_-]+', key) else toml(key)} = {toml(member)}"
            for key, member in value.items()
        )
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml, value))}]"
    return str(value).lower()


def toml_path(path: str, folder: str) -> str:
    """Relative if it is in `folder`, the policy's, or both are in the working folder: they move together."""
    path, project = os.path.realpath(path), os.getcwd()
    top = project if project != "/" and is_within(folder, project) else folder
    return toml(os.path.relpath(path, folder) if is_within(path, top) else path)


def section(name: str, lines: Iterable[str]) -> list[str]:
    body = list(lines)
    return [f"[{name}]", *body] if body else []


def array(key: str, lines: list[str]) -> list[str]:
    return [f"{key} = [", *lines, "]"] if lines else []


def is_text(text: str) -> bool:
    """Whether TOML can hold it: there is no escape for a lone surrogate."""
    return not re.search(r"[\ud800-\udfff]", text)


def _escape(char: str) -> str:
    code = ord(char) if is_text(char) else 0xFFFD
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
