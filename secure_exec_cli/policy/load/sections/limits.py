"""`[limits]`, `--timeout` and `--memory`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from secure_exec_cli.limits import Limits, format_size
from secure_exec_cli.policy.load import schema
from secure_exec_cli.policy.load.field import Field, Section
from secure_exec_cli.policy.load.units import (
    duration_pattern,
    parse_duration,
    parse_size,
    size_pattern,
    write_duration,
)


class ChosenLimits(NamedTuple):
    limits: Limits = Limits()
    cpu_is_set: bool = False  # until it is, it follows the timeout


def _read(section: Field, chosen: ChosenLimits) -> ChosenLimits:
    for key, field in section.table(_READERS).items():
        chosen = _choose(key, field, chosen)
    return chosen


def _choose(key: str, field: Field, chosen: ChosenLimits) -> ChosenLimits:
    lifted = isinstance(field.value, str) and field.value.strip().lower() == "none"
    value: Any = None if lifted else _READERS[key](field)
    if value == 0 and key in _NEEDED_TO_RUN:
        field.fail('nothing can run with a limit of zero. "none" lifts a limit.')
    limits = chosen.limits._replace(**{key: value})
    if chosen.cpu_is_set or key == "cpu":
        return ChosenLimits(limits, cpu_is_set=True)
    return ChosenLimits(limits._replace(cpu=limits.timeout))


def _duration(field: Field) -> float:
    return field.parse(parse_duration, 'a duration with a unit, such as "30s"')


def _size(field: Field) -> int:
    return field.parse(parse_size, 'a size with a unit, such as "64MiB"')


def _count(field: Field) -> int:
    if type(field.value) is not int or not 0 <= field.value < 1 << 63:
        field.expected('a whole number from 0 up, without quotes, or "none"')
    return field.value


_READERS: dict[str, Callable[[Field], float]] = {
    "timeout": _duration,
    "cpu": _duration,
    "memory": _size,
    "output": _size,
    "source": _size,
    "wasm": _size,
    "files": _size,
    "requests": _count,
    "response": _size,
    "calls": _count,
    "concurrent_calls": _count,
    "payload": _size,
}
_NEEDED_TO_RUN = ("timeout", "cpu", "memory", "source", "concurrent_calls")

_MEANINGS = {
    "timeout": "Wall-clock time, from reading the source to the last byte of the result.",
    "cpu": "Time spent computing rather than waiting. It follows timeout unless it is set.",
    "memory": "The VM's memory, on top of what an idle VM holds.",
    "output": "Bytes of output.",
    "source": "Bytes of each source file.",
    "wasm": "Bytes of each WebAssembly module.",
    "files": "Bytes written to files, scratch and mounts together.",
    "requests": "The number of network requests.",
    "response": "Bytes of a response, after decompression.",
    "calls": "The number of calls to host functions.",
    "concurrent_calls": "Calls to host functions that are under way at once, at most 128. The rest wait.",
    "payload": "Bytes of JSON in the input of one host function call, and in its result.",
}


def _write(chosen: ChosenLimits) -> dict[str, object]:
    writers: dict[object, Callable[[Any], object]] = {
        _duration: write_duration,
        _size: format_size,
        _count: int,
    }
    return {
        key: "none" if value is None else writers[_READERS[key]](value)
        for key, value in chosen.limits._asdict().items()
        if key != "cpu" or chosen.cpu_is_set
    }


def _warnings(chosen: ChosenLimits) -> Iterator[str]:
    for key, value in chosen.limits._asdict().items():
        if value is None:
            yield f"limits.{key}: the limit is lifted, so a snippet can use any amount"


def _schema() -> schema.Schema:
    kinds: dict[object, schema.Schema] = {
        _duration: {"type": "string", "pattern": duration_pattern()},
        _size: {"type": "string", "pattern": size_pattern()},
        _count: {"type": "integer", "minimum": 0},
    }
    lifted = {"type": "string", "pattern": rf"^\s*{schema.any_case('none')}\s*$"}
    defaults = _write(ChosenLimits(cpu_is_set=True))
    keys = {
        key: {"description": _MEANINGS[key], "default": defaults[key], "anyOf": [kinds[read], lifted]}
        for key, read in _READERS.items()
    }
    return schema.table(
        'What a run may consume. Times and sizes need a unit, and "none" lifts a limit.', keys
    )


SECTION = Section(
    name="limits",
    keys=tuple(_READERS),
    empty=ChosenLimits(),
    read=_read,
    flags={key: partial(_choose, key) for key in ("timeout", "memory")},
    write=_write,
    warnings=_warnings,
    schema=_schema,
)
