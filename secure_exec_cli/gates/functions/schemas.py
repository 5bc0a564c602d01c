"""Reading JSON Schemas, which may come from a server and so may have any shape."""

from typing import Any

from secure_exec_cli.gates.functions.interface import ValueSchema


def follow(reference: object, root: ValueSchema) -> Any:
    """The part of `root` that a `$ref` names. Anything is allowed where that cannot be found."""
    head, *steps = str(reference).split("/")
    found: Any = root if head == "#" else {}
    for step in steps:
        found = found.get(step.replace("~1", "/").replace("~0", "~"), {}) if isinstance(found, dict) else {}
    return found


def choices_of(schema: ValueSchema) -> list[Any]:
    """The members of a union, however it is spelt. Empty for any other schema."""
    if isinstance(schema.get("type"), list):
        return [{"type": "null"} if kind == "null" else {**schema, "type": kind} for kind in schema["type"]]
    choices = schema.get("anyOf") or schema.get("oneOf")
    return list(choices) if isinstance(choices, list) and "properties" not in schema else []
