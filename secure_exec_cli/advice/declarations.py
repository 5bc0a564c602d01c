"""TypeScript declarations for collections, from the schemas of their functions."""

import json
import re
import textwrap
from collections.abc import Mapping
from typing import Any

from secure_exec_cli.errors import OpError, UsageError
from secure_exec_cli.gates.functions.interface import BYTES_SCHEMA, Collection, Signature, ValueSchema
from secure_exec_cli.gates.functions.names import IDENTIFIER
from secure_exec_cli.gates.functions.schemas import choices_of, follow
from secure_exec_cli.ops.values import LARGEST_SAFE_INTEGER

_DEEPEST = 32
_LONGEST_LINE_CHARS = 80
_SIMPLE = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}
_TAGS = ("default", "format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "pattern")


def declare(collections: Mapping[str, Collection]) -> str:
    """The text of a `.d.ts` file."""
    try:
        return "\n".join(_declare_collection(name, each) for name, each in collections.items())
    except OpError as error:
        raise UsageError(error.message) from None


def _declare_collection(name: str, collection: Collection) -> str:
    aliases: dict[str, str] = {}
    functions = collection.functions(None).items()
    methods = [_declare_method(name, key, each.signature, aliases) for key, each in functions]
    text = f"{_comment(collection.description)}declare const {name}: {_block(methods)};\n"
    return f"{text}declare namespace {name} {_block(list(aliases.values()))}\n" if aliases else text


def _declare_method(collection: str, name: str, signature: Signature, aliases: dict[str, str]) -> str:
    takes = _Types(collection, signature.input, aliases, is_input=True).of_root()
    gives = _Types(collection, signature.output, aliases, is_input=False).of_root()
    is_optional = not signature.input.get("required") and "$ref" not in signature.input
    parameter = f"input{'?' * is_optional}: {takes}"
    key = '"new"' if name == "new" else _key(name)  # bare, it would declare a constructor
    return f"{_comment(signature.description)}{key}({parameter}): Promise<{gives}>;"


class _Types:
    """Writes one schema. What it refers to becomes aliases, which the whole collection shares."""

    def __init__(
        self, collection: str, root: ValueSchema, aliases: dict[str, str], *, is_input: bool
    ) -> None:
        self._collection = collection
        self._root = dict(root)
        self._aliases = aliases
        self._is_input = is_input
        self._names: dict[str, str] = {}  # by reference

    def of_root(self) -> str:
        return self._type(self._root, 0) if self._root or not self._is_input else "Record<string, unknown>"

    def _type(self, schema: Any, depth: int) -> str:
        return " | ".join(dict.fromkeys(self._alternatives(schema, depth + 1)))

    def _alternatives(self, schema: Any, depth: int) -> list[str]:
        if not isinstance(schema, dict) or depth > _DEEPEST:
            return ["never" if schema is False else "any"]
        if "$ref" in schema:
            return [f"{self._collection}.{self._alias(str(schema['$ref']), depth)}"]
        if "const" in schema or isinstance(schema.get("enum"), list):
            return list(map(_literal, [schema["const"]] if "const" in schema else schema["enum"])) or [
                "never"
            ]
        if choices := choices_of(schema):
            return [each for choice in choices for each in self._alternatives(choice, depth + 1)]
        if isinstance(schema.get("allOf"), list) and schema["allOf"] and "properties" not in schema:
            return [" & ".join(f"({self._type(part, depth)})" for part in schema["allOf"])]
        kind, form = str(schema.get("type")), schema.get("format")
        if form == BYTES_SCHEMA["format"]:
            return ["Uint8Array", "string"] if self._is_input else ["Uint8Array"]
        if self._is_input and (kind, form) == ("string", "date-time"):
            return ["string", "Date"]
        if self._is_input and kind == "integer":
            return ["number", "bigint"]
        if kind == "array":
            return [self._array(schema, depth)]
        if kind == "object" or "properties" in schema:
            return [self._object(schema, depth)]
        return [_SIMPLE.get(kind, "any")]

    def _array(self, schema: ValueSchema, depth: int) -> str:
        if isinstance(schema.get("prefixItems"), list):
            return f"[{', '.join(self._type(item, depth) for item in schema['prefixItems'])}]"
        item = self._type(schema.get("items"), depth)
        return f"{item}[]" if re.fullmatch(r"[\w.$\[\]]+", item) else f"Array<{item}>"

    def _object(self, schema: ValueSchema, depth: int) -> str:
        properties, required = schema.get("properties"), schema.get("required")
        required = required if isinstance(required, list) else []
        others = schema.get("additionalProperties")
        if not isinstance(properties, dict) or not properties:
            is_empty = others is False or (others is None and properties == {})
            return f"Record<string, {'never' if is_empty else self._type(others, depth)}>"
        members = [
            f"{_comment(_notes(each))}{_key(key)}{'?' * (key not in required)}: {self._type(each, depth)};"
            for key, each in properties.items()
        ]
        if others not in (None, False):
            members.append("[key: string]: any;")
        line = f"{{ {' '.join(members)[:-1]} }}"
        return line if len(line) <= _LONGEST_LINE_CHARS and "\n" not in line else _block(members)

    def _alias(self, reference: str, depth: int) -> str:
        """Two types of one name, such as a model going in and coming out, are told apart by a number."""
        if reference in self._names:
            return self._names[reference]
        stem = re.sub(r"[^A-Za-z0-9_]|^(?=\d)", "_", reference.rpartition("/")[2].strip("#")) or "Root"
        stem = stem[0].upper() + stem[1:]
        name, number = stem, 1
        while name in self._aliases:
            name = f"{stem}{(number := number + 1)}"
        self._names[reference] = name
        self._aliases[name] = ""  # taken, while the types inside it are written
        schema = follow(reference, self._root)
        head, body = f"{_comment(_notes(schema))}type", self._type(schema, depth)
        if name != stem and self._aliases[stem] == f"{head} {stem} = {body};":
            del self._aliases[name]
            self._names[reference] = stem
        else:
            self._aliases[name] = f"{head} {name} = {body};"
        return self._names[reference]


def _literal(value: object) -> str:
    if type(value) is int and abs(value) > LARGEST_SAFE_INTEGER:
        return f"{value}n"
    return "any" if isinstance(value, list | dict) else json.dumps(value)


def _notes(schema: Any) -> str:
    if not isinstance(schema, dict):
        return ""
    tags = [
        f"@{tag} {json.dumps(schema[tag], default=str)}"
        for tag in _TAGS
        if schema.get(tag) not in (None, BYTES_SCHEMA["format"])
    ]
    return "\n".join([str(schema.get("description") or ""), *tags])


def _comment(text: str) -> str:
    lines = text.strip().replace("*/", "*\\/").splitlines()
    if len(lines) <= 1:
        return "".join(f"/** {line} */\n" for line in lines)
    return "/**\n" + "".join(f" * {line}".rstrip() + "\n" for line in lines) + " */\n"


def _key(name: str) -> str:
    return name if IDENTIFIER.fullmatch(name) else json.dumps(name)


def _block(members: list[str]) -> str:
    return "{\n" + "".join(textwrap.indent(member, "  ") + "\n" for member in members) + "}"
