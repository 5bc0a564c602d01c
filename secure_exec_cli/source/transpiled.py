"""What the compiler is asked and what it answers, as plain values that can cross to and from a worker."""

import struct
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple, get_args

from secure_exec_cli.source.program import CompilerOptions, Format, Language, Objects
from secure_exec_cli.source.sourcemap import SourceMap
from secure_exec_cli.source.text import Text, size_of_text
from secure_exec_cli.system.waiting import Check

_SHIFT_BYTES = 32


class TranspileRequest(NamedTuple):
    project: CompilerOptions
    source: str
    language: Language
    format: Format
    wants_last_expression: bool = False
    is_in_session: bool = False  # a later call may use its imports, and declare its names again
    objects: Objects = "none"


class Transpiled(NamedTuple):
    """The source was edited to make esbuild's `input`, and its `output` was edited to make the code."""

    code: str
    format: Format
    input: str  # empty if there were no edits, like `output`
    input_shifts: bytes
    output: str
    output_shifts: bytes
    map: str
    own_line: int  # where the code starts after esbuild's helpers
    own_column: int
    automatic_jsx: bool  # these two as the source settled them
    legacy_decorators: bool
    has_legacy_decorators: bool

    @property
    def is_well_formed(self) -> bool:
        if tuple(map(type, self)) != (str, str, str, bytes, str, bytes, str, int, int, bool, bool, bool):
            return False
        has_whole_shifts = (
            len(self.input_shifts) % _SHIFT_BYTES == len(self.output_shifts) % _SHIFT_BYTES == 0
        )
        return has_whole_shifts and self.format in get_args(Format)

    def size_beside(self, source: str) -> int:
        """The most that it comes to hold, with its source."""
        texts = sum(map(size_of_text, (source, self.input, self.output, self.code)))
        return texts + len(self.input_shifts) + len(self.output_shifts) + SourceMap(self.map).size()


class Trace:
    """From a position in the code to one in the source. A lie gives a wrong one, or a `ValueError`."""

    def __init__(self, source: Text, code: Text, done: Transpiled) -> None:
        self._source, self._code, self._map = source, code, SourceMap(done.map)
        self._input = Text(done.input) if done.input_shifts else source
        self._output = Text(done.output) if done.output_shifts else code
        self._done = done

    def locate(self, line: int, column: int, check: Check) -> tuple[int, int]:
        in_output = _position_before(self._code, self._done.output_shifts, self._output, line, column)
        in_input = self._map.lookup(*in_output, check)
        return _position_before(self._input, self._done.input_shifts, self._source, *in_input)


def offset_before(shifts: Sequence[int], offset: int) -> int:
    """Where `offset` was before some edits. All of a replacement is at the start of what it replaced.

    For each edit in order, `shifts` has the start and end of its replacement, then those of what it replaced.
    """
    at = 4 * (bisect_right(range(0, len(shifts), 4), offset, key=shifts.__getitem__) - 1)
    if at < 0:
        return offset
    _, new_end, start, end = shifts[at : at + 4]
    return start if offset < new_end else end + offset - new_end


def pack_shifts(shifts: Sequence[int]) -> bytes:
    return struct.pack(f"{len(shifts)}q", *shifts)


def _position_before(edited: Text, shifts: bytes, before: Text, line: int, column: int) -> tuple[int, int]:
    offset = offset_before(memoryview(shifts).cast("q"), edited.offset(line, column))
    return before.position(min(max(offset, 0), len(before.value)))
