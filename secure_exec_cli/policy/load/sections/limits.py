"""`[limits]`, `--timeout` and `--memory`."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from secure_exec_cli.limits import LIMIT_KEYS, PACKAGE_SOURCE_BYTES, Limits, format_duration, format_size
from secure_exec_cli.policy.load.field import Field, Section
from secure_exec_cli.policy.load.units import parse_duration, parse_size


class ChosenLimits(NamedTuple):
    limits: Limits = Limits()
    cpu_is_set: bool = False  # until it is, it follows the timeout
    package_source: int | None = PACKAGE_SOURCE_BYTES


def _read(section: Field, chosen: ChosenLimits) -> ChosenLimits:
    fields = section.table(LIMIT_KEYS)
    for key in sorted(fields, key="package_source".__eq__):  # it comes last, since `source` sets it too
        chosen = _choose(key, fields[key], chosen)
    return chosen


def _choose(key: str, field: Field, chosen: ChosenLimits) -> ChosenLimits:
    lifted = isinstance(field.value, str) and field.value.strip().lower() == "none"
    value: Any = None if lifted else _READERS[LIMIT_KEYS[key].unit](field)
    if value == 0 and not LIMIT_KEYS[key].may_be_zero:
        field.fail('nothing can run with a limit of zero. "none" lifts a limit.')
    if key == "package_source":
        return chosen._replace(package_source=value)
    limits = chosen.limits._replace(**{key: value})
    package_source = value if key == "source" else chosen.package_source
    if chosen.cpu_is_set or key == "cpu":
        return ChosenLimits(limits, True, package_source)
    return ChosenLimits(limits._replace(cpu=limits.timeout), False, package_source)


def _duration(field: Field) -> float:
    return field.parse(parse_duration, 'a duration with a unit, such as "30s"')


def _size(field: Field) -> int:
    return field.parse(parse_size, 'a size with a unit, such as "64MiB"')


def _count(field: Field) -> int:
    if type(field.value) is not int or not 0 <= field.value < 1 << 63:
        field.expected('a whole number from 0 up, without quotes, or "none"')
    return field.value


_READERS = {"duration": _duration, "size": _size, "count": _count}
_WRITERS: dict[str, Callable[[Any], object]] = {
    "duration": format_duration,
    "size": format_size,
    "count": int,
}


def write_limit(key: str, value: float | None) -> object:
    return "none" if value is None else _WRITERS[LIMIT_KEYS[key].unit](value)


def _write(chosen: ChosenLimits) -> dict[str, object]:
    values = chosen.limits._asdict()
    if not chosen.cpu_is_set:
        del values["cpu"]
    if chosen.package_source != chosen.limits.source:
        values["package_source"] = chosen.package_source
    return {key: write_limit(key, value) for key, value in values.items()}


SECTION = Section(
    keys=tuple(LIMIT_KEYS),
    empty=ChosenLimits(),
    read=_read,
    flags={key: partial(_choose, key) for key in ("timeout", "memory")},
    write=_write,
)
