"""The table of ops. A typed function is the whole declaration of one.

Its annotations check the guest's arguments here, and become the guest's own types at build time.
Arguments and answers are null, booleans, numbers, text, bytes, or JSON made of the first four.
"""

import types
import typing
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

from secure_exec_cli.errors import OpError

# The module that declares the ops `area.*`. It is imported when the guest first needs one of them.
AREAS = {
    "clock": "gates.basics.clock",
    "env": "gates.basics.variables",
    "loop": "gates.basics.loop",
    "process": "gates.basics.lifecycle",
    "program": "gates.basics.sources",
    "session": "gates.basics.session",
    "stdio": "gates.basics.stdio",
    "suite": "gates.basics.suite",
    "fs": "gates.files.ops",
    "function": "gates.functions.ops",
    "module": "gates.modules.ops",
    "compiled": "gates.modules.code_cache",
    "net": "gates.net.ops",
    "tool": "gates.tools.ops",
    "intl": "gates.basics.intl",
    "journal": "ops.journal",
}
# These need no authority. They are answered beside the VM, and never by a worker's caller.
COMPUTING_AREAS = {
    "cipher": "compute.crypto.ciphers",
    "crypto": "compute.crypto",
    "held": "compute.computing",
    "keypair": "compute.keys",
    "text": "compute.text",
    "url": "compute.url",
    "zlib": "compute.zlib",
}

_EXACT_TYPES = (str, bytes, bool, types.NoneType)
# JSON can spell an integer that JavaScript has not, and that overflows whatever it is given to.
_LARGEST_INTEGER = 2**53

_Check = Callable[[Any], bool]
F = TypeVar("F", bound=Callable[..., object])


class Op:
    def __init__(self, name: str, function: Callable[..., object]) -> None:
        self.name = name
        self.function = function
        self.parameters = dict(function.__annotations__)
        self.parameters.pop("run", None)  # a method has `self` instead, which is not annotated
        self.returns = self.parameters.pop("return")
        self._checks = [_check_for(annotation) for annotation in self.parameters.values()]

    def __call__(self, run: object, arguments: Sequence[object]) -> object:
        if len(arguments) != len(self._checks):
            raise _bad_call(f"{self.name} takes {len(self._checks)} arguments, not {len(arguments)}")
        for position, argument in enumerate(arguments):
            if not self._checks[position](argument):
                name = list(self.parameters)[position]
                raise _bad_call(f'The "{name}" argument of {self.name} has the wrong type')
        return self.function(run, *arguments)


_ops: dict[str, Op] = {}
_computing_ops: dict[str, Op] = {}


def op(name: str) -> Callable[[F], F]:
    """Declare a function of the run and the guest's arguments as the op `name`."""

    def register(function: F) -> F:
        table = _computing_ops if name.partition(".")[0] in COMPUTING_AREAS else _ops
        table[name] = Op(name, function)
        return function

    return register


def find_op(name: str) -> Op:
    return _ops.get(name) or _load(name, AREAS, _ops)


def find_computing_op(name: str) -> Op:
    return _computing_ops.get(name) or _load(name, COMPUTING_AREAS, _computing_ops)


def all_ops() -> list[Op]:
    for module in (*AREAS.values(), *COMPUTING_AREAS.values()):
        __import__(f"secure_exec_cli.{module}")
    return [each for _, each in sorted((_ops | _computing_ops).items())]


def check_range(what: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise OpError(
            "ERR_OUT_OF_RANGE", f"{what} must be from {least} to {most}, not {value}", name="RangeError"
        )


def _load(name: str, areas: dict[str, str], table: dict[str, Op]) -> Op:
    if module := areas.get(name.partition(".")[0]):
        __import__(f"secure_exec_cli.{module}")
    if name not in table:
        raise _bad_call(f"There is no op named {name[:80]!r}")
    return table[name]


def _bad_call(message: str) -> OpError:
    return OpError("ERR_INVALID_ARG_TYPE", message, name="TypeError")


def _is_integer(value: object) -> bool:
    return type(value) is int and abs(value) <= _LARGEST_INTEGER


def _check_for(annotation: Any) -> _Check:
    if annotation is float:
        return lambda value: type(value) is float or _is_integer(value)
    if annotation is int:
        return _is_integer
    if annotation in _EXACT_TYPES:
        return lambda value: type(value) is annotation
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        kinds = set(map(type, arguments))
        return lambda value: type(value) in kinds and value in arguments
    if typing.is_typeddict(annotation):
        fields = {key: _check_for(field) for key, field in annotation.__annotations__.items()}
        return lambda value: (
            type(value) is dict
            and value.keys() == fields.keys()
            and all(is_valid(value[key]) for key, is_valid in fields.items())
        )
    parts = [_check_for(argument) for argument in arguments]
    if origin in (types.UnionType, typing.Union):
        if all(argument in _EXACT_TYPES for argument in arguments):
            return lambda value: type(value) in arguments
        return lambda value: any(is_valid(value) for is_valid in parts)
    if origin is list:
        return lambda value: type(value) is list and all(map(parts[0], value))
    if origin is dict:
        return lambda value: type(value) is dict and all(map(parts[1], value.values()))
    if origin is tuple:  # arrives as a list of that length
        return lambda value: (
            type(value) is list
            and len(value) == len(parts)
            and all(is_valid(item) for is_valid, item in zip(parts, value, strict=True))
        )
    raise TypeError(f"An op cannot take {annotation!r}")
