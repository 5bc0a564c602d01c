"""A call in a dry run gets the answer that the user gave, or else the emptiest value that fits its schema."""

from collections.abc import Mapping
from typing import Any

from secure_exec_cli.gates.functions.call import Call
from secure_exec_cli.gates.functions.gate import FunctionGate
from secure_exec_cli.gates.functions.interface import BYTES_SCHEMA, Collection, HostFunction, ValueSchema
from secure_exec_cli.gates.functions.schemas import choices_of, follow
from secure_exec_cli.ops.answers import Question
from secure_exec_cli.ops.journal import Journal
from secure_exec_cli.ops.values import encode_value

_MADE_UP, _MADE_UP_KIND = "?", "!"  # before a value, for guest/core/functions.ts
_MOST_VALUES = 2000  # a schema may come from a server, and may be endless
_DEEPEST = 16
_BY_FORMAT: dict[str, object] = {
    BYTES_SCHEMA["format"]: b"",
    "date-time": "1970-01-01T00:00:00Z",
    "date": "1970-01-01",
    "time": "00:00:00",
    "duration": "PT0S",
    "uuid": "00000000-0000-0000-0000-000000000000",
}
_BY_TYPE: dict[str, object] = {"string": "", "integer": 0, "number": 0, "boolean": False, "null": None}


class DryFunctionGate(FunctionGate):
    def _list(self, collection: Collection) -> Mapping[str, HostFunction]:
        return collection.functions_without_asking(self.run)

    def _begin(self, function: HostFunction, call: Call, arguments: object, input_json: str) -> None:
        journal, question = self.run.get(Journal), Question.of_call(call.name, input_json)
        answer = journal.take_answer(question)
        if answer is None:
            journal.note_near_miss(question)
            schema = function.signature.output
            call.settle(_mark_for(schema) + encode_value(stand_in(schema), "result"))
        elif answer.rejection:
            call.settle(answer.rejection.to_error())
        elif len(answer.body) > self.run.budget.remaining("payload"):
            self.run.budget.exceed("payload", f" with the result of {call.name}")
        else:
            call.settle(answer.body.decode(errors="surrogatepass"))


def _mark_for(root: ValueSchema) -> str:
    """How much of a made-up value is a guess: nothing, what it holds, or even its kind."""
    schema = follow(root["$ref"], root) if "$ref" in root else root
    kind = schema.get("type") if isinstance(schema, dict) else None
    if kind == "null":
        return ""
    return _MADE_UP if kind in ("object", "array") else _MADE_UP_KIND


def stand_in(root: ValueSchema) -> object:
    room = _MOST_VALUES

    def make(schema: Any, depth: int) -> object:
        nonlocal room
        room -= 1
        if room < 0 or depth > _DEEPEST:
            return None
        if not isinstance(schema, dict):
            return {}
        if "$ref" in schema:
            return make(follow(schema["$ref"], root), depth + 1)
        if "const" in schema:
            return schema["const"]
        if isinstance(schema.get("enum"), list) and schema["enum"]:
            return schema["enum"][0]
        if choices := choices_of(schema):
            # Something rather than null lets the snippet go on, but null is how a recursive type ends.
            choices.sort(key=lambda each: (each == {"type": "null"}) == (depth < _DEEPEST // 2))
            return make(choices[0], depth + 1)
        for table, key in ((_BY_FORMAT, "format"), (_BY_TYPE, "type")):
            if str(schema.get(key)) in table:
                return table[schema[key]]
        if schema.get("type") == "array":
            items = schema.get("prefixItems")
            return [make(item, depth + 1) for item in items] if isinstance(items, list) else []
        members = schema.get("properties")
        return {key: make(each, depth + 1) for key, each in members.items()} if type(members) is dict else {}

    return make(dict(root), 0)
