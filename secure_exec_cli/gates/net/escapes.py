"""Every way to read a text that may hold JSON, percent and HTML escapes, one character at a time.

A text has several readings, and all of them count. In `%41` the `%` may be only a percent sign, and a
snippet can put one in front of a secret. What an escape gives may begin another (`%252B`) or go on with
one (`&%2343;`), so a reading is in the middle of a stack of escapes, which is written as one string.
"""

import functools
import re
import string
from collections.abc import Collection, Iterator
from html.entities import html5
from typing import NamedTuple

# How many bytes from the start of an escape `opening_pattern` looks at.
OPENING_BYTES = 3

_OPENERS = "%\\&"
_MAX_UNFINISHED = 3
_FOLDED = bytes.maketrans(f"{string.ascii_uppercase}+".encode(), f"{string.ascii_lowercase} ".encode())


class Move(NamedTuple):
    """What one character of the text does to one reading."""

    before: str  # the unfinished escapes
    after: str
    char: str  # what has now been read, if anything


class Step(NamedTuple):
    """What one character of the text does to all readings."""

    stacks: str  # one for each reading, between spaces; empty outside any escape
    moves: tuple[Move, ...]
    chars: str  # all that the moves have read


def fold(data: bytes | bytearray) -> str:
    """The form in which texts are compared: one letter case, and a space for a plus, as in a web form."""
    return data.translate(_FOLDED).decode("latin-1")


@functools.lru_cache(maxsize=4096)
def step(stacks: str, char: str) -> Step:
    moves = {Move(stack, *outcome) for stack in stacks.split(" ") for outcome in _read(stack, char)}
    after = " ".join(sorted({move.after for move in moves}))
    return Step(after, tuple(moves), "".join(move.char for move in moves))


def opening_pattern(chars: Collection[str]) -> str:
    """Matches at least wherever an escape starts that can be read as one of `chars`."""
    wanted = {*chars, *_OPENERS}
    tails = {"#0"} | {escape[1:OPENING_BYTES] for escape, char in _escapes().items() if char in wanted}
    opener = f"[{re.escape(_OPENERS)}]"
    return f"{opener}(?=.?{opener}|{'|'.join(map(re.escape, sorted(tails)))})"


def _read(stack: str, char: str) -> Iterator[tuple[str, str]]:
    if char in _OPENERS and sum(map(stack.count, _OPENERS)) < _MAX_UNFINISHED:
        yield stack + char, ""
    if not stack:
        yield "", char
        return
    innermost = max(map(stack.rfind, _OPENERS))
    outer, escape = stack[:innermost], stack[innermost:] + char
    if escape in ("&#0", "&#x0"):  # a leading zero
        yield stack, ""
    if escape in _beginnings():
        yield outer + escape, ""
    if escape in _escapes():
        yield from _read(outer, _escapes()[escape])


@functools.cache
def _escapes() -> dict[str, str]:
    """Those of printable ASCII, which is all that a secret may hold."""
    codes = range(0x20, 0x7F)
    forms = ("%{:x}", "\\u00{:x}", "\\x{:x}", "&#{:d};", "&#{:d}", "&#x{:x};", "&#x{:x}")
    escapes = {form.format(code): chr(code) for form in forms for code in codes}
    escapes |= {f"\\{char}": char for char in "\"'/\\"}
    escapes |= {f"&{name.lower()}": text for name, text in html5.items() if re.fullmatch("[ -~]", text)}
    return {escape: fold(char.encode()) for escape, char in escapes.items()}


@functools.cache
def _beginnings() -> set[str]:
    return {escape[:length] for escape in _escapes() for length in range(1, len(escape))}
