"""Positions in text, by the one definition of a line that the engine, esbuild, TypeScript and Node share.

A line ends at LF, CR, CRLF, U+2028 or U+2029, even inside a string or a comment. An offset indexes a Python
string. A position is a 1-based line and a 1-based column, in UTF-16 units.
"""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import accumulate

LINE_BREAK = "\r\n?|[\n\u2028\u2029]"
_BLOCK = 1024
_TALLIES_BYTES = 160  # for each block
_NOT_ASTRAL_LEADS = bytes(range(0xF0))


class Text:
    """Converts between offsets and positions. A position outside the text moves to the nearest one in it."""

    def __init__(self, value: str) -> None:
        self.value = value

    def offset(self, line: int, column: int, *, in_bytes: bool = False) -> int:
        """QuickJS and esbuild's errors count a column `in_bytes` of UTF-8."""
        start, end = self.line_span(line)
        width = max(column - 1, 0)
        if self._is_ascii(start, start + width):
            return min(start + width, end)
        tally = self._bytes if in_bytes else self._units
        return min(tally.offset_of(tally.before(start) + width), end)

    def offset_of_unit(self, index: int) -> int:
        """From an index as JavaScript counts it."""
        return self._units.offset_of(min(index, self._units.totals[-1]))

    def position(self, offset: int) -> tuple[int, int]:
        line = self._breaks.before(offset) + 1
        start = self._line_start(line)
        if self._is_ascii(start, offset):
            return line, offset - start + 1
        return line, self._units.before(offset) - self._units.before(start) + 1

    def line_span(self, line: int) -> tuple[int, int]:
        """The offsets of a line's start and of its end, before the line break."""
        line = max(line, 1)
        if line >= self.line_count:
            return self._line_start(self.line_count), len(self.value)
        start, end = self._line_start(line), self._line_start(line + 1)
        return start, end - (2 if self.value.endswith("\r\n", start, end) else 1)

    @property
    def line_count(self) -> int:
        return self._breaks.totals[-1] + 1

    def _line_start(self, line: int) -> int:
        if line == 1:
            return 0
        block = self._breaks.block_of(line - 1)
        start = block * _BLOCK
        return start + _line_starts(self.value[start : start + _BLOCK])[line - 2 - self._breaks.totals[block]]

    def _is_ascii(self, start: int, end: int) -> bool:
        return self.value.isascii() or (end - start <= _BLOCK and self.value[start:end].isascii())

    @cached_property
    def _breaks(self) -> "_Tally":
        return _Tally(self.value, _count_breaks)

    @cached_property
    def _units(self) -> "_Tally":
        return _Tally(self.value, _count_units)

    @cached_property
    def _bytes(self) -> "_Tally":
        return _Tally(self.value, lambda text, start, end: len(_utf8(text[start:end])))


def size_of_text(value: str) -> int:
    """The most that it holds as a `Text`, with its tallies."""
    return value.__sizeof__() + len(value) * _TALLIES_BYTES // _BLOCK


class _Tally:
    """A running count, kept only at the start of each block. So it is small, however short the lines are."""

    def __init__(self, text: str, count: Callable[[str, int, int], int]) -> None:
        self._text = text
        self._count = count
        counts = (count(text, start, start + _BLOCK) for start in range(0, len(text), _BLOCK))
        self.totals = list(accumulate(counts, initial=0))

    def before(self, offset: int) -> int:
        block, rest = divmod(offset, _BLOCK)
        return self.totals[block] + self._count(self._text, offset - rest, offset)

    def block_of(self, total: int) -> int:
        """The block in which the count reaches `total`."""
        return max(bisect_left(self.totals, total) - 1, 0)

    def offset_of(self, total: int) -> int:
        """The first offset that has `total` before it."""
        start = self.block_of(total) * _BLOCK
        return start + bisect_left(range(start, min(start + _BLOCK, len(self._text))), total, key=self.before)


@lru_cache(maxsize=16)
def _line_starts(block: str) -> list[int]:
    return [found.end() for found in re.finditer(LINE_BREAK, block)]


def _count_breaks(text: str, start: int, end: int) -> int:
    """A CRLF counts where its LF is."""
    return sum(map(text[start:end].count, "\n\r\u2028\u2029")) - text.count("\r\n", start, end + 1)


def _count_units(text: str, start: int, end: int) -> int:
    part = text[start:end]
    return len(part) + len(_utf8(part).translate(None, _NOT_ASTRAL_LEADS))


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
