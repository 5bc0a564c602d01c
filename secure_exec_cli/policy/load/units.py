"""Durations and sizes as people write them. Each parser raises `ValueError` with the cure."""

import re

from secure_exec_cli.wording import quote

_SECOND = 10**9
NANOSECONDS = {
    name: scale
    for names, scale in (
        ("us \u00b5s \u03bcs microsecond microseconds", 10**3),
        ("ms msec msecs millisecond milliseconds", 10**6),
        ("s sec secs second seconds", _SECOND),
        ("m min mins minute minutes", 60 * _SECOND),
        ("h hr hrs hour hours", 3600 * _SECOND),
        ("d day days", 86400 * _SECOND),
    )
    for name in names.split()
}
BYTES = {
    **dict.fromkeys(("b", "byte", "bytes"), 1),
    **{f"{prefix}b": 1000**power for power, prefix in enumerate("kmgt", 1)},
    **{f"{prefix}i{b}": 1024**power for power, prefix in enumerate("kmgt", 1) for b in ("b", "")},
}

# Far past any real limit, and well inside what the system's timers and 64-bit sizes can hold.
_MAX_DAYS = 365
_MAX_TEBIBYTES = 1024
_MAX_LENGTH = 64

NUMBER = r"([0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?|\.[0-9]+)"
_TERM = NUMBER + r"\s*([^\W\d_]+)\s*"


def parse_duration(text: str) -> float:
    """Seconds, from "500ms", "2 s" or "1m30s"."""
    terms = _terms(text, "duration", "s", '"500ms", "30s" or "5min"')
    for _, unit in terms:
        if unit not in NANOSECONDS:
            raise ValueError(f"{quote(text)} has an unknown unit. Use ms, s, min, h or d.")
    nanoseconds = sum(_scale(number, NANOSECONDS[unit]) for number, unit in terms)
    if nanoseconds > _MAX_DAYS * NANOSECONDS["d"]:
        raise ValueError(f'{quote(text)} is more than {_MAX_DAYS} days. "none" lifts a limit.')
    return nanoseconds / _SECOND


def parse_size(text: str) -> int:
    """Bytes, from "64MB" or "1.5 GiB". A part of a byte is dropped."""
    (number, unit), *more = _terms(text, "size", "MiB", '"512KiB", "64MB" or "1GiB"')
    if more:
        raise ValueError(f"{quote(text)} is not a size. Write one number and one unit.")
    if unit in ("k", "m", "g", "t"):
        stem = number + unit.upper()
        raise ValueError(
            f'{quote(text)} is ambiguous. Write "{stem}B" (powers of 1000) or "{stem}iB" (of 1024).'
        )
    if unit not in BYTES:
        raise ValueError(f"{quote(text)} has an unknown unit. Use B, kB, KiB, MB, MiB, GB or GiB.")
    size = _scale(number, BYTES[unit])
    if size > _MAX_TEBIBYTES * BYTES["tib"]:
        raise ValueError(f'{quote(text)} is more than {_MAX_TEBIBYTES}TiB. "none" lifts a limit.')
    return size


def _terms(text: str, kind: str, usual_unit: str, examples: str) -> list[tuple[str, str]]:
    """The (number, unit) pairs that make up `text`."""
    plain = text.strip().lower()
    if len(plain) <= _MAX_LENGTH:
        if plain and not re.sub(_TERM, "", plain):
            return re.findall(_TERM, plain)
        if re.fullmatch(_TERM, plain + "x") and plain[-1].isdigit():
            raise ValueError(f'{plain} needs a unit, as in "{plain}{usual_unit}"')
    raise ValueError(f'{quote(text)} is not a {kind}. Write it like {examples}, or "none" for no limit.')


def _scale(number: str, scale: int) -> int:
    """`number` times `scale`, exactly: in floats, 4.35 * 10**6 falls short of 4,350,000."""
    whole, _, fraction = number.partition(".")
    return int(int(whole + fraction) * scale // 10 ** len(fraction))
