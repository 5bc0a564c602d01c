"""The pieces of JSON Schema that sections describe their keys with."""

from typing import Any

Schema = dict[str, Any]


def table(description: str, keys: dict[str, Schema], **rules: Any) -> Schema:
    """A table that takes no key but `keys`."""
    closed = {"properties": keys, "additionalProperties": False}
    return {"description": description, "type": "object", **closed, **rules}


def array(description: str, items: Schema) -> Schema:
    return {"description": description, "type": "array", "items": items}


def string(description: str, **rules: Any) -> Schema:
    return {"description": description, "type": "string", "minLength": 1, **rules}


def boolean(description: str) -> Schema:
    return {"description": description, "type": "boolean", "default": False}


def any_case(word: str) -> str:
    """A pattern for `word` in any letter case, since a schema's patterns take no flags."""
    return "".join(f"[{char}{char.upper()}]" if char.isascii() else char for char in word)
