"""Checking the members of a job, a sample or a problem."""

from collections.abc import Collection, Mapping
from typing import Any

from secure_exec_cli.wording import nearest, quote

Kinds = tuple[type, ...]

_TYPE_NAMES: dict[type, str] = {
    type(None): "null",
    bool: "a boolean",
    int: "an integer",
    float: "a decimal number",
    str: "a string",
    list: "an array",
    Mapping: "an object",
}


class Invalid(Exception):
    """Its message follows the place of what is invalid."""


def check_keys(fields: Mapping[Any, object], known: Mapping[str, Kinds], prefix: str = "") -> None:
    for key, value in fields.items():
        if key not in known:
            match = nearest(str(key), known)
            advice = f'Did you mean "{prefix}{match}"?' if match else f"Valid keys: {', '.join(known)}"
            raise Invalid(f"unknown key {quote(f'{prefix}{key}')}. {advice}")
        check_type(prefix + key, value, known[key])


def check_type(name: str, value: object, kinds: Kinds) -> None:
    if not isinstance(value, kinds) or (isinstance(value, bool) and int in kinds):
        wanted = " or ".join(_TYPE_NAMES[kind] for kind in kinds if kind in _TYPE_NAMES)
        raise Invalid(f"{quote(name)} must be {wanted}, not {type_name(value)}")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise Invalid(f'"{name}" must be one of {", ".join(map(quote, choices))}, not {quote(value)}')


def type_name(value: object) -> str:
    return next((name for kind, name in _TYPE_NAMES.items() if isinstance(value, kind)), type(value).__name__)
