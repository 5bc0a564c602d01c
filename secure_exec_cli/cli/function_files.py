"""`--functions FILE.py`: the file's own public functions, as a collection named after it."""

import inspect
import os
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType
from typing import Any

from secure_exec_cli.batch.grader import Reloadable
from secure_exec_cli.cli import signals, streams
from secure_exec_cli.errors import UsageError

FileFunctions = dict[str, Callable[..., Any]]


def load_function_files(paths: Sequence[str]) -> Reloadable:
    """Run each file. From now on, whatever it or its children print goes to stderr."""
    named: dict[str, str] = {}
    for path in paths:
        other = named.setdefault(name := _collection_name(path), path)
        if os.path.realpath(other) != os.path.realpath(path):
            raise UsageError(f"--functions {other} and {path} would both be the global {name}. Rename one.")
    streams.reserve_stdout()
    located = {name: os.path.abspath(path) for name, path in named.items()}
    return Reloadable(_load_all(named), partial(_load_all, located))


def _load_all(named: dict[str, str]) -> dict[str, FileFunctions]:
    return {name: _public_functions(_load(name, path), path) for name, path in named.items()}


def _collection_name(path: str) -> str:
    name, ending = os.path.splitext(os.path.basename(path))
    if ending != ".py":
        raise UsageError(f"--functions {path}: expected a Python file, whose name ends in .py")
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]*", name):
        raise UsageError(f'--functions {path}: the file names a global, so use letters, digits and "_"')
    if not os.path.isfile(path):
        raise UsageError(f"--functions {path}: there is no such file")
    return name.replace("-", "_")


def _load(name: str, path: str) -> ModuleType:
    location = os.path.realpath(path)
    # Under its own name, a file such as calendar.py would replace the standard module.
    spec = spec_from_file_location(f"secure_exec_functions_{name}", location)
    if spec is None:
        raise UsageError(f"--functions {path}: it links to {location}, which is not a Python file")
    module = sys.modules[spec.name] = module_from_spec(spec)
    # For its imports. No mount lets a snippet write a module into a folder on this list.
    if (folder := os.path.dirname(location)) not in sys.path:
        sys.path.append(folder)
    try:
        with open(location, "rb") as file:  # not through the loader, which trusts and writes __pycache__
            exec(compile(file.read(), location, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [
            line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is vars(module)
        ]
        if isinstance(error, SystemExit) and _is_signal(error):
            raise
        where = f"{path}:{lines[-1]}" if lines else path
        raise UsageError(f"--functions {where}: failed to load: {type(error).__name__}: {error}") from None
    return module


def _is_signal(error: SystemExit) -> bool:
    *_, (frame, _line) = traceback.walk_tb(error.__traceback__)
    return frame.f_globals is vars(signals)


def _public_functions(module: ModuleType, path: str) -> FileFunctions:
    """Never what the file imports: `from shutil import rmtree` must not grant rmtree."""
    listed = getattr(module, "__all__", None)
    functions = {
        name: value
        for name, value in vars(module).items()
        if not name.startswith("_") and (listed is None or name in listed) and _is_own_function(value, module)
    }
    if not functions:
        raise UsageError(f"--functions {path}: the file defines no public function")
    return functions


def _is_own_function(value: Any, module: ModuleType) -> bool:
    if not callable(value) or inspect.isclass(value):
        return False
    original = inspect.unwrap(value)
    return inspect.isfunction(original) and original.__module__ == module.__name__
