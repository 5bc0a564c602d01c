"""The caller's own Python functions."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from types import ModuleType
from typing import Any

from secure_exec_cli.errors import UsageError
from secure_exec_cli.gates.functions.call import Call
from secure_exec_cli.gates.functions.hints import Hints
from secure_exec_cli.gates.functions.interface import Collection, FixedCollection, Signature


def python_collections(given: Mapping[str, object]) -> Iterator[tuple[str, Collection]]:
    if not isinstance(given, Mapping):
        raise UsageError(f"functions must map names to collections, not be a {type(given).__name__}")
    for name, holder in given.items():
        members = {key: PythonFunction(f"{name}.{key}", each) for key, each in _members(name, holder).items()}
        has_own_text = not isinstance(holder, Mapping) and type(holder).__module__ != "types"
        yield name, FixedCollection(members, inspect.cleandoc((has_own_text and holder.__doc__) or ""))


class PythonFunction:
    def __init__(self, name: str, function: Callable[..., object]) -> None:
        if not callable(function):
            raise UsageError(f"The host function {name} must be callable, not a {type(function).__name__}")
        self.rule = f"functions.{name}"
        self._function = function
        self._is_async = inspect.iscoroutinefunction(function)
        self._hints = Hints(name, function)

    @cached_property
    def signature(self) -> Signature:
        return Signature(self._hints.description, self._hints.input_schema(), self._hints.output_schema())

    def read_input(self, input_json: str) -> Callable[[], Any]:
        positional, named = self._hints.read(input_json)
        return partial(self._function, *positional, **named)

    def start(self, call: Call, arguments: Callable[[], Any]) -> None:
        if self._is_async:
            call.answer_from_loop(arguments)
        else:
            call.answer_from_thread(arguments)


def _members(name: str, holder: object) -> Mapping[str, Any]:
    if isinstance(holder, Mapping):
        if not all(isinstance(key, str) for key in holder):
            raise UsageError(f"The functions of {name} must be named by strings")
        return holder
    if inspect.isroutine(holder) or isinstance(holder, partial):
        raise UsageError(f'functions must hold collections: write {{"tools": {{"{name}": {name}}}}}')
    if isinstance(holder, type):
        raise UsageError(f"The collection {name} is a class: pass an instance of it")
    members = _of_module(holder) if isinstance(holder, ModuleType) else _of_object(holder)
    if not members:
        raise UsageError(f"The collection {name} has no public function: pass a dict, a module or an object")
    return members


def _of_module(module: ModuleType) -> dict[str, Any]:
    """Those in `__all__`, or else those that it defines. What it merely imports is not handed out."""
    if hasattr(module, "__all__"):
        return {key: each for key in module.__all__ if _is_function(each := getattr(module, key))}
    return {
        key: each
        for key, each in vars(module).items()
        if not key.startswith("_") and _is_function(each) and each.__module__ == module.__name__
    }


def _of_object(holder: object) -> dict[str, Any]:
    """Looked up statically, so that no property runs. A framework's methods are not the caller's own."""
    if type(holder).__module__ == "builtins":
        return {}
    inherited = {
        key for base in type(holder).__mro__ if base.__module__ == "pydantic.main" for key in dir(base)
    }
    return {
        key: getattr(holder, key)
        for key in dir(holder)
        if not key.startswith("_")
        and key not in inherited
        and _is_function(inspect.getattr_static(holder, key, None))
    }


def _is_function(value: Any) -> bool:
    if isinstance(value, staticmethod | classmethod):
        return True
    return callable(value) and not isinstance(value, type) and inspect.isroutine(inspect.unwrap(value))
