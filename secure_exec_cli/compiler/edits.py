"""Edits that remember what they moved, and searches that a limit can end."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from secure_exec_cli.source.text import Text
from secure_exec_cli.source.transpiled import offset_before
from secure_exec_cli.system.waiting import Check

_WINDOW = 1 << 16
_LONGEST_MATCH = 1 << 12
_EDITS_PER_CHECK = 1 << 12


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str


class EditedText(Text):
    """`before`, with edits that do not overlap."""

    def __init__(self, before: Text, edits: Iterable[Edit], check: Check) -> None:
        self.before = before
        self.shifts: list[int] = []
        parts: list[str] = []
        copied = growth = 0
        for count, (start, end, replacement) in enumerate(sorted(edits)):
            if count % _EDITS_PER_CHECK == 0:
                check()
            parts += before.value[copied:start], replacement
            self.shifts += start + growth, start + growth + len(replacement), start, end
            growth += len(replacement) - (end - start)
            copied = end
        parts.append(before.value[copied:])
        super().__init__("".join(parts))

    def offset_before(self, offset: int) -> int:
        return offset_before(self.shifts, offset)

    def offset_after(self, offset: int) -> int:
        """The first place that was at or past `offset` before the edits."""
        return bisect_left(range(len(self.value)), offset, key=self.offset_before)


def find_all(pattern: str, text: str, check: Check) -> Iterator[re.Match[str]]:
    """`re.finditer` for short matches, a window at a time: one search holds the GIL until it ends."""
    start = 0
    while start < len(text):
        check()
        end = start + _WINDOW
        for found in re.compile(pattern).finditer(text, start, end + _LONGEST_MATCH):
            if found.start() >= end:
                break
            start = found.end()
            yield found
        start = max(start, end)
