"""The lenient comparisons of judges. They work on bytes, in one pass, and never copy a whole output."""

import decimal
import io
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, zip_longest
from typing import NamedTuple

_PIECE_BYTES = 1 << 16
_LONGEST_NUMBER = 5000  # characters. A longer one is only a word.

# Narrower than what Python reads as a number, which includes "nan", "inf" and "1_000".
_NUMBER = re.compile(rb"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d{1,9})?")
_END_OF_LINE = re.compile(rb"[^\S\n]*+(?:\n|\Z)")
_SPACE, _NOT_SPACE = re.compile(rb"\s"), re.compile(rb"\S")

# Decimals neither overflow nor lose the last digits of a long integer, and no error is rounded down to zero.
_ARITHMETIC = decimal.Context(100, decimal.ROUND_UP, decimal.MIN_EMIN, decimal.MAX_EMAX)


class Difference(NamedTuple):
    place: str  # such as "line 3"
    expected: bytes | None  # None past the end
    actual: bytes | memoryview | None


def compare_lines(expected: bytes, actual: bytes) -> Difference | None:
    """White space counts for nothing at the end of a line, or at the end of the text."""
    at = number = 0
    for number, whole in enumerate(io.BytesIO(expected), 1):
        line = whole.rstrip()
        if not (actual.startswith(line, at) and (ending := _END_OF_LINE.match(actual, at + len(line)))):
            return Difference(f"line {number}", line, _line_at(actual, at))
        at = ending.end()
    if extra := _NOT_SPACE.search(actual, at):
        number += actual.count(b"\n", at, extra.start()) + 1
        return Difference(f"line {number}", None, _line_at(actual, extra.start()))
    return None


def compare_tokens(expected: bytes, actual: bytes, tolerance: Decimal | None) -> Difference | None:
    """Only what lies between white space counts. Without a tolerance, a number is a word like any other."""
    longest = max(len(expected), _LONGEST_NUMBER)
    tokens = (chain.from_iterable(map(bytes.split, _pieces(text, longest))) for text in (expected, actual))
    for number, (wanted, got) in enumerate(zip_longest(*tokens), 1):
        if wanted != got and not (tolerance is not None and _are_close_tokens(wanted, got, tolerance)):
            return Difference(f"token {number}", wanted, got)
    return None


def is_close(expected: Decimal, actual: Decimal, tolerance: Decimal) -> bool:
    """Whether the absolute error, or else the error relative to `expected`, is within the tolerance."""
    error = _ARITHMETIC.subtract(expected, actual).copy_abs()
    return error <= tolerance or error <= _ARITHMETIC.multiply(tolerance, expected.copy_abs())


def _are_close_tokens(expected: bytes | None, actual: bytes | None, tolerance: Decimal) -> bool:
    wanted, got = _to_number(expected), _to_number(actual)
    return wanted is not None and got is not None and is_close(wanted, got, tolerance)


def _to_number(token: bytes | None) -> Decimal | None:
    if token and len(token) <= _LONGEST_NUMBER and _NUMBER.fullmatch(token):
        return Decimal(token.decode())
    return None


def _pieces(text: bytes, longest_token: int) -> Iterator[bytes]:
    """Cut at white space. Only a token too long to match is cut itself, and its start stays too long."""
    start = 0
    while start < len(text):
        latest = start + _PIECE_BYTES + longest_token + 1
        space = _SPACE.search(text, start + _PIECE_BYTES, latest)
        end = space.end() if space else latest
        yield text[start:end]
        start = end


def _line_at(text: bytes, start: int) -> memoryview | None:
    end = text.find(b"\n", start)
    return memoryview(text)[start : None if end < 0 else end] if start < len(text) else None
