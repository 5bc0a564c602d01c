"""What text and JSON will take as Python objects, found before they are made.

The figures are those of 64-bit CPython. tests/boundary/memory/test_sizes.py compares them with real objects.
"""

import gc
import marshal
import sys
from collections.abc import Callable, Iterator
from typing import Any

_STEP = 1 << 16  # characters or bytes; the pieces of one step take a few MiB at most
SHORT_JSON = 256  # characters that are not worth measuring

_SLOT_BYTES = 9  # a pointer, and its share of a list's spare room
_NUMBER_BYTES = 32
_EMPTY_BYTES = 64  # a list or a dict
_FIRST_ITEMS_BYTES, _FIRST_MEMBERS_BYTES, _MEMBER_BYTES = 32, 96, 24
_NEW_KEY_BYTES = 64  # in the parser's table of keys, which makes equal keys one object
_ROUNDING_BYTES = 8
_LONGEST_FLOAT, _DIGITS_PER_ITEM = 25, 5
_WIDE_HEADER_BYTES = 80
MOST_BYTES_PER_JSON_CHARACTER = 50  # "[[[[" comes closest

_SHARED_SCALARS = frozenset(("true", "false", "null", *map(str, range(-5, 257))))
_PUNCTUATION_TO_SPACES = str.maketrans('[]{},:"', " " * 7)
# From a byte of UTF-8 to the bytes that Python needs for the character that it begins.
_WIDTHS = b"\1" * 0x80 + b"\0" * 0x40 + b"\1" * 4 + b"\2" * 0x2C + b"\4" * 0x10


def utf8_size(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(len(text[at : at + _STEP].encode(errors="surrogatepass")) for at in range(0, len(text), _STEP))


def size_of_value(value: Any) -> int:
    """Roughly what a parsed value takes."""
    size, level = len(marshal.dumps(value)), [value]  # for the text of keys, which the walk does not meet
    while level := gc.get_referents(*level):  # the members of each list and dict, at the speed of C
        size += sum(map(sys.getsizeof, level))
    return size


def decoded_size(utf8: bytes | memoryview) -> int:
    """Every character of a `str` is as wide as its widest, so one emoji makes it four times as large."""
    characters, width = 0, 1
    for at in range(0, len(utf8), _STEP):
        piece = bytes(utf8[at : at + _STEP])
        characters += len(piece)
        if not piece.isascii():
            widths = piece.translate(_WIDTHS)
            characters -= widths.count(0)
            width = max(width, 4 if 4 in widths else 2 if 2 in widths else 1)
    return characters * width


def parsed_size(text: str, check: Callable[[], object] = int) -> tuple[int, int]:
    """The bytes that parsing the JSON `text` will take, and a count of its items, which measures the work.

    It goes in short steps, and calls `check` before each.
    """
    if len(text) <= SHORT_JSON:
        return len(text) * MOST_BYTES_PER_JSON_CHARACTER, len(text)
    size = items = 0
    unclosed: _LongString | None = None
    for piece in _pieces(text):
        check()
        parts = piece.split('"')
        if unclosed:
            unclosed.extend(parts.pop(0))
            if not parts:
                continue
            size, unclosed = size + unclosed.size(), None
        if len(parts) % 2 == 0:
            unclosed = _LongString(parts.pop())
        structure_size, structure_items = _measure_structure('"'.join(parts[::2]))
        size += structure_size + _strings_size(parts[1::2], parts[2::2])
        items += structure_items
    return size + (unclosed.size() if unclosed else 0), items


def _pieces(text: str) -> Iterator[str]:
    """In them every quote begins or ends a string, and a string is at least as wide as when it is parsed."""
    rest = ""
    for at in range(0, len(text), _STEP):
        piece = (rest + text[at : at + _STEP]).replace("\\\\", "_")
        cut = piece.find("\\", -3)  # the next piece gets the whole of an escape
        piece, rest = (piece, "") if cut < 0 or at + _STEP >= len(text) else (piece[:cut], piece[cut:])
        yield piece.replace('\\"', "_").replace("\\u00", "").replace("\\u", "\U00010000")


def _measure_structure(structure: str) -> tuple[int, int]:
    """The size and the items of all that lies outside strings."""
    lists, dicts, commas, colons = map(structure.count, "[{,:")
    scalars = structure.translate(_PUNCTUATION_TO_SPACES).split()
    numbers = len(scalars) - sum(map(_SHARED_SCALARS.__contains__, scalars))
    marks = lists + dicts + commas + colons
    long_digits = max(0, len(structure) - (marks + 1) * _LONGEST_FLOAT)  # those of huge integers
    size = (
        numbers * _NUMBER_BYTES
        + long_digits // 2
        + (lists + dicts) * _EMPTY_BYTES
        + (lists - structure.count("[]")) * _FIRST_ITEMS_BYTES
        + (dicts - structure.count("{}")) * _FIRST_MEMBERS_BYTES
        + commas * _SLOT_BYTES
        + colons * _MEMBER_BYTES
    )
    return size, marks + long_digits // _DIGITS_PER_ITEM


def _strings_size(strings: list[str], followers: list[str]) -> int:
    keys, values = set(), []
    for string, follower in zip(strings, followers, strict=True):
        if follower[:1] == ":":
            keys.add(string)
        elif len(string) > 1 or string > "\xff":  # shorter ones are shared
            values.append(string)
    values += keys
    return sum(map(str.__sizeof__, values)) + len(values) * _ROUNDING_BYTES + len(keys) * _NEW_KEY_BYTES


class _LongString:
    """One that lies in more than one piece."""

    def __init__(self, start: str) -> None:
        self._characters, self._width = 0, 1
        self.extend(start)

    def extend(self, part: str) -> None:
        self._characters += len(part)
        self._width = max(self._width, (part + "__").__sizeof__() - (part + "_").__sizeof__())

    def size(self) -> int:
        return _WIDE_HEADER_BYTES + self._characters * self._width
