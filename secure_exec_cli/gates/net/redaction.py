"""Replacing a secret's value in what a server sends back, however that is escaped and cut into chunks.

The search is shift-and, over every reading that `escapes.py` gives. Each character of each needle has a
bit, which is set while the text read so far ends in the needle up to that character. So no byte is read
more than once forwards, and once backwards for each needle, to find where a match began.
"""

import base64
import heapq
import re
from collections import deque
from collections.abc import Callable, Mapping

from secure_exec_cli.gates.net.escapes import OPENING_BYTES, Move, fold, opening_pattern, step
from secure_exec_cli.system.waiting import Check

_SHORTEST_BASE64 = 8  # anything shorter would turn up in unrelated data
_HEAD_CHARS = 4
_SLICE_BYTES = 4 << 10
# How much may wait for a match to end: far more than any encoder makes of the longest secret.
_MAX_WAITING_BYTES = 256 << 10
_COST_OF_WAITING_BYTE = 100  # at worst it has a state or a match of its own
_COST_OF_NEEDLE_BYTE = 16  # a bit for each character that it might be


def spellings(value: str) -> list[bytes]:
    """The value, and what it becomes inside base64."""
    found = [value.encode()]
    for offset in range(3):
        # Only the digits that the value alone decides, at each place where it can start in a group.
        first, last = -(-offset * 8 // 6), (offset + len(value)) * 8 // 6
        if last - first >= _SHORTEST_BASE64:
            found.append(base64.b64encode(bytes(offset) + value.encode())[first:last])
    return found


class Needles:
    """The texts that must not be seen, each with the one that takes its place.

    Their bits lie in order, so more needles at the end leave a search that is under way valid.
    """

    def __init__(self, replacements: Mapping[bytes, bytes]) -> None:
        texts = [fold(text) for text in replacements]
        row = "".join(f"\0{text}" for text in texts)  # the bit of a NUL stands for nothing matched yet
        self.held_bytes = len(row) * _COST_OF_NEEDLE_BYTE
        self.bits_of = {char: _bits_of(char, row) for char in set(row)}
        self.starts = self.bits_of.pop("\0")
        self.ends = (self.starts >> 1) | (1 << (len(row) - 1))
        self.first_chars = {text[0] for text in texts}
        self.first_bits_of = {char: self.bits_of[char] & (self.starts << 1) for char in self.first_chars}
        self.replacement_at: dict[int, bytes] = {}  # by the length in bits up to the needle's end
        length = 0
        for text, replacement in replacements.items():
            length += 1 + len(text)
            self.replacement_at[length] = replacement
        # The first characters of a match are either as they were, or one of them is escaped.
        heads = [text[:_HEAD_CHARS] for text in texts]
        self.hints = [re.compile(opening_pattern("".join(heads))), *(re.compile(re.escape(h)) for h in heads)]


class Redactor:
    """For one stream. It holds back only an ending that could still grow into a match."""

    def __init__(self, needles: Callable[[], Needles], check: Check) -> None:
        self._needles = needles  # another request may add some while this one is read
        self._check = check
        self._stacks = ""
        self._matched: dict[str, int] = {}  # the bits of each reading that has any, by its stack
        self._trail = deque[str](maxlen=_MAX_WAITING_BYTES)  # `_stacks` before each byte that waits
        self._waiting = bytearray()  # the end of the stream so far
        self._length = 0  # of the stream so far; the places below are offsets in it
        self._matches: list[tuple[int, int, bytes]] = []  # a heap of start, negated end and replacement
        self._last_ends: dict[int, int] = {}  # by needle, as in `Needles.replacement_at`
        self._given = 0  # up to here, all has been passed on or replaced

    @property
    def held_bytes(self) -> int:
        return len(self._waiting) * _COST_OF_WAITING_BYTE

    def feed(self, chunk: bytes, *, is_last: bool = False) -> bytes:
        needles, parts = self._needles(), []
        for start in range(0, len(chunk), _SLICE_BYTES):
            self._check()
            self._search(chunk[start : start + _SLICE_BYTES], needles)
            parts.append(self._give(self._length - len(self._trail)))
        if is_last:
            parts.append(self._give(self._length))
            self._stacks, self._matched = "", {}
            self._trail.clear()
        return b"".join(parts)

    def redact_text(self, text: str) -> str:
        """A whole text from a response's head."""
        return self.feed(text.encode("latin-1"), is_last=True).decode("latin-1")

    def _search(self, data: bytes, needles: Needles) -> None:
        """Read closely around each hint, and for as long as a match or an escape is under way."""
        text, offset = fold(data), self._length
        self._waiting += data
        self._length += len(data)
        hints = sorted(found.start() for pattern in needles.hints for found in pattern.finditer(text))
        at = 0
        # The end counts as one, since it may have cut a hint short.
        for hint in (*hints, *range(len(text))[-OPENING_BYTES:]):
            while at <= hint or (self._trail and at < len(text)):
                if not self._trail:
                    at = max(at, hint - _HEAD_CHARS + 1)
                self._read(text[at], offset + at + 1, needles)
                at += 1

    def _read(self, char: str, end: int, needles: Needles) -> None:
        self._trail.append(self._stacks)
        self._stacks, moves, chars = step(self._stacks, char)
        if self._matched or not needles.first_chars.isdisjoint(chars):
            self._advance(moves, end, needles)
        if not self._stacks and not self._matched.get(""):
            self._trail.clear()

    def _advance(self, moves: tuple[Move, ...], end: int, needles: Needles) -> None:
        earlier, matched = self._matched, dict[str, int]()
        for before, after, read in moves:
            bits = earlier.get(before, 0)
            if read:
                bits = ((bits << 1) & needles.bits_of.get(read, 0)) | needles.first_bits_of.get(read, 0)
            if bits:
                matched[after] = matched.get(after, 0) | bits
        while whole := (matched.get("", 0) & needles.ends).bit_length():
            self._add_match(whole, end, needles)
            matched[""] ^= 1 << (whole - 1)
        self._matched = matched

    def _add_match(self, needle: int, end: int, needles: Needles) -> None:
        """Follow the readings back to the match's earliest start, or to the same needle's last match."""
        floor = max(self._last_ends.get(needle, 0), end - len(self._trail))
        # Overlapping matches all count. Otherwise a decoy just before the value would expose its rest.
        start, replacement = floor, b""
        wanted = {"": 1 << (needle - 1)}
        for at, stacks in zip(range(end - 1, floor - 1, -1), reversed(self._trail), strict=False):
            later, wanted = wanted, {}
            index = at - self._length + len(self._waiting)
            for before, after, read in step(stacks, fold(self._waiting[index : index + 1])).moves:
                bits = later.get(after, 0)
                if read:
                    bits = (bits & needles.bits_of.get(read, 0)) >> 1
                if bits:
                    wanted[before] = wanted.get(before, 0) | bits
            if wanted.get("", 0) & needles.starts:
                start, replacement = at, needles.replacement_at[needle]
            if not wanted:
                break
        self._last_ends[needle] = end
        heapq.heappush(self._matches, (start, -end, replacement))

    def _give(self, cut: int) -> bytes:
        """What comes before `cut`, with the matches that start there replaced."""
        first, parts = self._length - len(self._waiting), list[bytes | bytearray]()
        while self._matches and self._matches[0][0] < cut:
            start, negated_end, replacement = heapq.heappop(self._matches)
            if -negated_end > self._given:
                parts += [self._waiting[self._given - first : start - first], replacement]
                self._given = -negated_end
        parts.append(self._waiting[self._given - first : cut - first])
        self._given = max(self._given, cut)
        del self._waiting[: cut - first]
        return b"".join(parts)


def _bits_of(char: str, row: str) -> int:
    digits = ["0"] * 256
    digits[ord(char)] = "1"
    return int(row.translate(digits)[::-1], 2)
