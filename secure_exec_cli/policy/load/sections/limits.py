"""`[limits]`, `--timeout` and `--memory`."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from secure_exec_cli.limits import LIMITS, Limits, format_duration, format_size
from secure_exec_cli.policy.load.field import Field, Section
from secure_exec_cli.policy.load.units import parse_duration, parse_size


class ChosenLimits(NamedTuple):
    limits: Limits = Limits()
    cpu_is_set: bool = False  # until it is, it follows the timeout
    source_is_set: bool = False  # until it is, a package's JavaScript may be larger


def _read(section: Field, chosen: ChosenLimits) -> ChosenLimits:
    for key, field in section.table(LIMITS).items():
        chosen = _choose(key, field, chosen)
    return chosen


def _choose(key: str, field: Field, chosen: ChosenLimits) -> ChosenLimits:
    lifted = isinstance(field.value, str) and field.value.strip().lower() == "none"
    value: Any = None if lifted else _READERS[LIMITS[key].unit](field)
    if value == 0 and not LIMITS[key].may_be_zero:
        field.fail('nothing can run with a limit of zero. "none" lifts a limit.')
    limits = chosen.limits._replace(**{key: value})
    cpu_is_set, source_is_set = chosen.cpu_is_set or key == "cpu", chosen.source_is_set or key == "source"
    return ChosenLimits(
        limits if cpu_is_set else limits._replace(cpu=limits.timeout), cpu_is_set, source_is_set
    )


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
    return "none" if value is None else _WRITERS[LIMITS[key].unit](value)


def _write(chosen: ChosenLimits) -> dict[str, object]:
    return {
        key: write_limit(key, value)
        for key, value in chosen.limits._asdict().items()
        if (key != "cpu" or chosen.cpu_is_set) and (key != "source" or chosen.source_is_set)
    }


SECTION = Section(
    keys=tuple(LIMITS),
    empty=ChosenLimits(),
    read=_read,
    flags={key: partial(_choose, key) for key in ("timeout", "memory")},
    write=_write,
)
