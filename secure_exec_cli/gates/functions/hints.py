"""From a function's type hints to the validation of its input, and to its schemas."""

import inspect
import json
import re
import types
import typing
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, NotRequired

import typing_extensions
from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import ErrorDetails

from secure_exec_cli.errors import OpError, UsageError
from secure_exec_cli.gates.functions.interface import BYTES_SCHEMA, ValueSchema
from secure_exec_cli.gates.functions.strict import exact_validator
from secure_exec_cli.ops.values import format_path

_MOST_PROBLEMS = 5
_SURROGATE = re.compile("[\ud800-\udfff]")
_typed_dict: Any = typing_extensions.TypedDict


class Hints:
    def __init__(self, name: str, function: Callable[..., object]) -> None:
        self._name = name
        bound: set[str] = set()
        inner: Any = function
        while isinstance(inner, partial):
            bound |= inner.keywords.keys()
            inner = inner.func
        self.description = inspect.getdoc(inner) or ""
        try:
            signature = inspect.signature(function)
            self._namespace = _namespace(inner)
            self._returns = signature.return_annotation
            self._hidden = {key for key, each in signature.parameters.items() if _is_hidden(each)} | bound
            self._parameters = [each for key, each in signature.parameters.items() if key not in self._hidden]
            self._adapter: TypeAdapter[Any] = TypeAdapter(self._input_type())
            self._validator = exact_validator(self._adapter.core_schema)
        except Exception as error:
            reason = str(error).partition("\n")[0].partition(" Set `arbitrary")[0]
            raise UsageError(f"Cannot use the type hints of the host function {name}: {reason}") from error
        self._positional = [
            each for each in signature.parameters.values() if each.kind is each.POSITIONAL_ONLY
        ]

    def read(self, input_json: str) -> tuple[list[object], dict[str, object]]:
        """The positional and the named arguments."""
        try:
            named = self._validator.validate_json(input_json, strict=True)
        except ValidationError as error:
            raise self._refusal(list(_problems(error, input_json))) from None
        if not self._hidden.isdisjoint(named):  # by way of **kwargs
            raise self._refusal([f"input.{min(self._hidden & named.keys())}: Extra inputs are not permitted"])
        return [named.pop(each.name, each.default) for each in self._positional], named

    def input_schema(self) -> ValueSchema:
        schema = self._adapter.json_schema(schema_generator=_SchemaWriter)
        for each in self._parameters:
            if type(each.default) in (str, int, float, bool) and each.name in schema["properties"]:
                schema["properties"][each.name]["default"] = each.default
        return schema

    def output_schema(self) -> ValueSchema:
        """It only describes, so a hint that pydantic cannot follow is no error."""
        with suppress(PydanticUserError, NameError, AttributeError):
            adapter: TypeAdapter[Any] = TypeAdapter(self._resolve(self._returns))
            return adapter.json_schema(mode="serialization", schema_generator=_SchemaWriter)
        return {}

    def _input_type(self) -> Any:
        fields: dict[str, Any] = {}
        options = {}
        for each in self._parameters:
            hint = self._resolve(each.annotation)
            if each.kind is each.VAR_KEYWORD:
                options["extra_items"] = hint
            elif isinstance(each.default, FieldInfo):
                fields[each.name] = Annotated[hint, each.default]
            elif each.kind is not each.VAR_POSITIONAL:
                fields[each.name] = hint if each.default is each.empty else NotRequired[hint]
        return _typed_dict("Input", fields, **options)

    def _resolve(self, annotation: Any) -> Any:
        if annotation is inspect.Parameter.empty:
            return Any
        holder = types.SimpleNamespace(__annotations__={"hint": annotation})
        return _for_pydantic(typing.get_type_hints(holder, self._namespace, include_extras=True)["hint"])

    def _refusal(self, problems: list[str]) -> OpError:
        message = f"Invalid input for {self._name}: {'; '.join(problems)}"
        return OpError("ERR_INVALID_ARG_VALUE", message, name="TypeError")


class _SchemaWriter(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default", "skipped-discriminator"}  # noqa: RUF012

    def bytes_schema(self, schema: Any) -> dict[str, Any]:
        return dict(BYTES_SCHEMA)

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> dict[str, Any]:
        return {}

    def field_is_required(self, field: Any, total: bool) -> bool:
        is_always_written = self.mode == "serialization" and field["type"] != "typed-dict-field"
        return is_always_written or super().field_is_required(field, total)


def _is_hidden(parameter: inspect.Parameter) -> bool:
    return parameter.name.startswith("_") and parameter.default is not parameter.empty


def _namespace(function: Any) -> dict[str, Any]:
    """Where hints that are strings find their names."""
    function = inspect.unwrap(function)
    return getattr(function, "__globals__", None) or vars(inspect.getmodule(function) or typing)


def _for_pydantic(hint: Any, outer: tuple[object, ...] = ()) -> Any:
    """Before Python 3.12 pydantic refuses `typing.TypedDict`, so make each again from its backport."""
    if typing.is_typeddict(hint) and hint not in outer:
        fields = {
            key: _for_pydantic(field if key in hint.__required_keys__ else NotRequired[field], (*outer, hint))
            for key, field in typing.get_type_hints(hint, include_extras=True).items()
        }
        remade = _typed_dict(hint.__name__, fields)
        remade.__doc__ = hint.__doc__
        return remade
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    changed = tuple(_for_pydantic(each, outer) for each in arguments)
    if all(new is old for new, old in zip(changed, arguments, strict=True)):
        return hint
    generic: Any = typing.Union if origin is types.UnionType else origin
    return generic[changed if len(changed) > 1 else changed[0]]


def _problems(error: ValidationError, input_json: str) -> Iterator[str]:
    problems = error.errors(include_url=False, include_context=False, include_input=False)
    given = None
    with suppress(RecursionError):
        given = json.loads(input_json)
        if problems[0]["type"] == "json_invalid" and (path := _find_surrogate(given)) is not None:
            yield f"{format_path('input', path)}: Text cannot hold a lone surrogate"
            return
    for problem in problems[:_MOST_PROBLEMS]:
        yield f"{format_path('input', _path_of(problem, given))}: {problem['msg'][:500]}"
    if len(problems) > _MOST_PROBLEMS:
        yield f"and {len(problems) - _MOST_PROBLEMS} more"


def _path_of(problem: ErrorDetails, given: Any) -> list[str | int]:
    """pydantic's location also names the members of unions, which are no part of the snippet's value."""
    path: list[str | int] = []
    is_missing = problem["type"].startswith("missing")
    for step in problem["loc"][:-1] if is_missing else problem["loc"]:
        steps = given if type(given) is dict else range(len(given)) if type(given) is list else ()
        if step in steps:
            path.append(step)
            given = given[step]
    return [*path, *problem["loc"][-1:]] if is_missing else path


def _find_surrogate(value: object) -> list[str | int] | None:
    if isinstance(value, str):
        return [] if _SURROGATE.search(value) else None
    members = value.items() if isinstance(value, dict) else enumerate(value if type(value) is list else ())
    for key, member in members:
        if _find_surrogate(key) is not None:
            return [key]
        if (rest := _find_surrogate(member)) is not None:
            return [key, *rest]
    return None
