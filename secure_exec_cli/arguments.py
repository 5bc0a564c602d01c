"""Checks that several public calls share. Each returns the argument to use, or raises `UsageError`."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import UsageError


def refuse(name: str, expected: str, given: object) -> NoReturn:
    raise UsageError(f"{name} must be {expected}, not {type(given).__name__}")


def check_text_path(name: str, given: object) -> str:
    path = given.__fspath__() if isinstance(given, os.PathLike) else given
    if not isinstance(path, str):
        refuse(name, "a path, as text or a pathlib.Path", path)
    return path


def check_path(name: str, given: object) -> str:
    """The same, for a path that the system must be able to take."""
    path = check_text_path(name, given)
    try:
        if b"\0" not in os.fsencode(path):
            return path
    except UnicodeEncodeError:
        pass
    raise UsageError(f"{name} holds a NUL or another character that no file's name can")


def check_items(name: str, expected: str, given: object) -> Iterable[Any]:
    """Text and mappings can be iterated too, but never give what their caller meant."""
    if isinstance(given, str | bytes | bytearray | Mapping) or not isinstance(given, Iterable):
        refuse(name, expected, given)
    return given


def check_seed(given: object) -> int | None:
    if given is None or type(given) is int:
        return given
    refuse("seed", "an integer", given)


def check_cancel(given: object) -> Cancel | None:
    if isinstance(given, Cancel):
        return given
    if not given:
        return None
    refuse("cancel", "a Cancel", given)
