"""Where pydantic's strict mode would still change or drop what a snippet sent, or could not take it."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic_core import CoreSchema, SchemaValidator, core_schema

_RECORDS = ("typed-dict", "model", "dataclass")
_LISTS = ("list", "set", "frozenset", "tuple", "dict")
# The last is a schema, but of keys, which are always text.
_LEFT_ALONE = ("default", "metadata", "serialization", "expected", "members", "config", "keys_schema")
_NUMBER = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?")


def exact_validator(schema: CoreSchema) -> SchemaValidator:
    # Without the flag, each model would be checked by the validator that its class already has.
    # pydantic has no public way to ask for that, so pyproject.toml pins the version that this was tested on.
    return SchemaValidator(_tighten(schema), _use_prebuilt=False)


def _tighten(node: Any) -> Any:
    if type(node) in (list, tuple):
        return type(node)(map(_tighten, node))
    if type(node) is not dict:
        return node
    kind = node.get("type")
    if not isinstance(kind, str):  # a table of fields or choices
        return {key: _tighten(value) for key, value in node.items()}
    made = {key: value if key in _LEFT_ALONE else _tighten(value) for key, value in node.items()}
    if kind in _RECORDS:  # a misspelt key is an error, unless the type has a rule of its own
        made["config"] = {"extra_fields_behavior": "forbid", **made.get("config", {})}
        if made.get("extra_behavior") == "ignore":  # pydantic's default for a TypedDict
            del made["extra_behavior"]
    elif kind in _LISTS:  # or a long list could make millions of errors
        made["fail_fast"] = True
        if made.get("keys_schema", {}).get("type", "any") not in ("str", "any"):
            ref = made.pop("ref", None)
            return core_schema.no_info_wrap_validator_function(_keep_keys, _still_as_json(made), ref=ref)
    elif kind == "generator":  # or its items would be checked laxly, and only once the function runs
        ref = made.pop("ref", None)
        items: Any = {**made, "type": "list", "fail_fast": True}
        return core_schema.no_info_after_validator_function(iter, items, ref=ref)
    elif kind == "union":  # text stays text in `bytes | str`
        kinds = [choice["type"] if type(choice) is dict else None for choice in node["choices"]]
        if "str" in kinds and "bytes" in kinds:
            choices, index = made["choices"], kinds.index("bytes")
            choices[index] = core_schema.no_info_before_validator_function(_refuse_text, choices[index])
    elif kind in ("date", "datetime"):
        return _guarded(_refuse_timestamp, made)
    elif kind in ("literal", "enum"):
        choices = [getattr(each, "value", each) for each in made.get("expected") or made["members"]]
        if any(isinstance(each, int | float) for each in choices):
            return _guarded(partial(_tell_booleans_apart, choices), made)
    elif kind in ("function-before", "function-wrap"):
        made["schema"] = _still_as_json(made["schema"])
    elif kind in ("bytes", "float"):
        convert = _to_bytes if kind == "bytes" else _check_exact
        return core_schema.no_info_before_validator_function(convert, made, ref=made.pop("ref", None))
    return made


def _guarded(check: Callable[[object], object], schema: Any) -> CoreSchema:
    ref = schema.pop("ref", None)
    return core_schema.no_info_before_validator_function(check, _still_as_json(schema), ref=ref)


def _still_as_json(schema: CoreSchema) -> CoreSchema:
    """What passed a type's own validator counts as Python, where strict mode takes no text for a date."""
    as_json = core_schema.no_info_before_validator_function(json.dumps, core_schema.json_schema(schema))
    return core_schema.tagged_union_schema({"<json>": as_json, "<python>": schema}, _form_of)


def _form_of(value: object) -> str:
    try:
        return "<json>" if json.loads(json.dumps(value, allow_nan=False)) == value else "<python>"
    except (TypeError, ValueError):
        return "<python>"


def _keep_keys(value: Any, validate: Callable[[object], Any]) -> object:
    made = validate(value)
    if len(made) < len(value):
        raise ValueError("two keys mean the same")
    return made


def _refuse_timestamp(value: object) -> object:
    """pydantic would read "20240131" as seconds since 1970."""
    if type(value) is str and _NUMBER.fullmatch(value):
        raise ValueError("a date must be ISO text, such as 2024-01-31")
    return value


def _tell_booleans_apart(choices: list[object], value: object) -> object:
    """In Python, True equals 1."""
    equal = [each for each in choices if each == value]
    if equal and all((type(each) is bool) != (type(value) is bool) for each in equal):
        raise ValueError("a boolean and a number cannot stand for each other")
    return value


def _refuse_text(value: object) -> object:
    if type(value) is str:
        raise ValueError("text is not bytes")
    return value


def _to_bytes(value: object) -> object:
    """A Uint8Array arrives as a list."""
    if type(value) is list and set(map(type, value)) <= {int}:
        return bytes(value)
    return value.encode() if type(value) is str else value


def _check_exact(value: object) -> object:
    if type(value) is int and (value.bit_length() > 1023 or float(value) != value):
        raise ValueError("a float cannot hold this integer exactly")
    return value
