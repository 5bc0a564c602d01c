"""Python values on their way into a VM, unchanged or not at all. guest/core/revive.ts is the other side.

The form is JSON. If it holds stand-ins for what JSON lacks, a line follows with the kind and path of each.
A path says how many steps it shares with the one before, or a long key would be written again and again.
"""

import binascii
import json
import math
import os
import sys
from collections import UserString
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from enum import Enum
from typing import Any, NoReturn

from secure_exec_cli.system.sizes import utf8_size

LARGEST_SAFE_INTEGER = 2**53 - 1
_LARGEST_BIGINT = 10**4000
_DEEPEST = 500

_to_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode


class CannotCross(ValueError):
    """The message has the path to the value. If the value's own code raised, that is the cause."""


class TooLarge(Exception):
    pass


def encode_value(value: object, name: str, max_bytes: float = math.inf, *, only_json: bool = False) -> str:
    """`name` begins the path in an error. With `only_json` there are no stand-ins, for another reader."""
    encoder = _Encoder(name, max_bytes, only_json)
    try:
        text = _to_json(encoder.plain(value))
    except (CannotCross, TooLarge):
        raise
    except RecursionError:
        raise CannotCross(f"{name} is nested too deeply") from None
    except Exception as error:
        place = format_path(name, encoder.path)
        raise CannotCross(f"{place} is an object that raised {type(error).__name__} when read") from error
    if encoder.stand_ins:
        text += "\n" + _to_json(encoder.stand_ins)
    if len(text) * 4 > max_bytes and utf8_size(text) > max_bytes:
        raise TooLarge
    return text


def format_path(name: str, steps: Sequence[str | int]) -> str:
    parts = [
        f".{step[:80]}" if isinstance(step, str) and step.isidentifier() else f"[{json.dumps(step)[:80]}]"
        for step in steps
    ]
    return name + "".join(parts if len(parts) <= 16 else [*parts[:8], "…", *parts[-8:]])


class _Encoder:
    def __init__(self, name: str, max_bytes: float, only_json: bool) -> None:
        self._only_json = only_json
        self.stand_ins: list[list[str | int]] = []
        self._name = name
        self._room = max_bytes  # spent at less than the true rate, to give up early on a huge value
        self.path: list[str | int] = []
        self._last_stand_in: list[str | int] = []
        self._ancestors: set[int] = set()

    def plain(self, value: Any) -> object:
        """What `json` writes for `value`. Each level of nesting takes one frame, so that 500 fit."""
        kind = type(value)
        self._room -= len(value) if kind is str else 1
        if self._room < 0:
            raise TooLarge
        if kind is str or kind is bool or value is None:
            return value
        if kind is int:
            return value if -LARGEST_SAFE_INTEGER <= value <= LARGEST_SAFE_INTEGER else self._bigint(value)
        if kind is float:
            return value if math.isfinite(value) else self._refuse(f"{value}, which JSON cannot hold")
        if kind is bytes:
            if self._only_json:
                self._refuse("bytes, which JSON cannot hold")
            self._add_stand_in("bytes")
            self._room -= len(value)
            return binascii.b2a_base64(value, newline=False).decode()

        path, identity = self.path, id(value)
        if identity in self._ancestors:
            self._refuse("a cycle")
        if len(path) > _DEEPEST:
            self._refuse(f"nested more than {_DEEPEST} deep")
        self._ancestors.add(identity)
        made: Any
        if kind is dict:
            made = {}
            for key, member in value.items():
                text = key if type(key) is str else self._key(key)
                if text in made:
                    self._refuse(f"a mapping with two keys that read {text[:80]!r}")
                self._room -= len(text)
                path.append(text)
                made[text] = self.plain(member)
                path.pop()
        elif kind is list or kind is tuple:
            made = []
            for index, item in enumerate(value):
                path.append(index)
                made.append(self.plain(item))
                path.pop()
        else:
            made = self.plain(self._simpler(value))
        self._ancestors.discard(identity)
        return made

    def _add_stand_in(self, kind: str) -> None:
        path, last = self.path, self._last_stand_in
        shared = min(len(path), len(last))
        while path[:shared] != last[:shared]:
            shared -= 1
        self.stand_ins.append([kind, shared, *path[shared:]])
        self._last_stand_in = path.copy()

    def _bigint(self, value: int) -> int | str:
        if abs(value) >= _LARGEST_BIGINT:
            self._refuse("an integer of more than 4,000 digits")
        if self._only_json:
            return value
        self._add_stand_in("bigint")
        self._room -= value.bit_length() // 4
        return str(value)

    def _key(self, key: object) -> str:
        simple = key if type(key) in (int, bool, float, tuple, type(None)) else self._simpler(key)
        if type(simple) is not str and type(simple) is not int:
            self._refuse(f"a mapping with a key of type {type(key).__name__}")
        return str(simple)

    def _simpler(self, value: Any) -> object:
        if isinstance(value, Enum):
            return value.value
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, UserString):  # as a sequence it would have no end
            return value.data
        if isinstance(value, os.PathLike):  # pydantic would replace what is not UTF-8
            return os.fspath(value)
        if isinstance(value, bytes | bytearray | memoryview):
            return bytes(value)
        for number in (int, float):
            if isinstance(value, number):
                return number(value)
        pydantic = sys.modules.get("pydantic")
        if pydantic and isinstance(value, pydantic.BaseModel):
            return value.model_dump(by_alias=True)
        if hasattr(type(value), "__dataclass_fields__"):
            import dataclasses

            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, Mapping) or (isinstance(value, Sequence) and hasattr(value, "keys")):
            return self._members(value)  # the second kind is a database's row
        if isinstance(value, Sequence | Set):
            return self._items(value)
        return self._text(value)

    def _members(self, value: Any) -> dict[object, object]:
        keys = self._items(value.keys())
        if len(set(keys)) < len(keys):
            self._refuse("a row with two columns of one name")
        return {key: value[key] for key in keys}

    def _items(self, value: Iterable[object]) -> list[object]:
        if len(value) > self._room:  # type: ignore[arg-type]
            raise TooLarge
        return list(value)

    def _text(self, value: object) -> object:
        """Dates, durations, decimals, UUIDs and URLs, as pydantic writes them."""
        from pydantic_core import to_jsonable_python

        if not isinstance(value, Iterator):
            with suppress(Exception):  # any kind, from what only claims to be a date, as pandas.NaT does
                return to_jsonable_python(value)
        kind = type(value)
        package = kind.__module__.partition(".")[0]
        return self._refuse(
            f"of type {kind.__name__}" + ("" if package == "builtins" else f", from {package}")
        )

    def _refuse(self, what: str) -> NoReturn:
        raise CannotCross(f"{format_path(self._name, self.path)} is {what}") from None
