"""Reads the source maps that esbuild writes (ECMA-426), only as far as a question needs."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache

from secure_exec_cli.system.waiting import Check

_DIGITS = {
    char: n for n, char in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
}
_DECODED_BYTES = 24  # for each character of a chunk
_LONGEST_SEGMENT = 35  # five 32-bit fields
# A lookup decodes one chunk, once the chunks before it have been passed over.
_CHUNK = 1024

# A generated line and column, the source's line and column, the latest name, and whether it is this one's.
_Mapping = tuple[int, int, int, int, int, bool]


class SourceMap:
    """Positions are 1-based, with columns in UTF-16 units. A malformed map raises `ValueError`."""

    def __init__(self, document: str) -> None:
        self.document = document
        # Where each chunk starts, after the mapping before it. Threads that race here write the same.
        self._chunks: list[tuple[_Mapping, int]] = [((1, 1, 1, 1, 0, False), 0)]

    def size(self) -> int:
        """The most that it comes to hold: the document, its mappings apart, and one decoded chunk."""
        length = len(self.document)
        return self.document.__sizeof__() + length + length // 8 + min(length, _CHUNK) * _DECODED_BYTES

    def lookup(self, line: int, column: int, check: Check) -> tuple[int, int]:
        """The source position of the last mapping at or before a generated position."""
        chunks, after = self._chunks, (line, column + 1)
        index = max(bisect_right(chunks, (after,)) - 1, 0)
        mappings = self._decode(index, check)
        while (index := index + 1) < len(chunks) and chunks[index][0] < after:
            mappings = self._decode(index, check)
        found = mappings[max(bisect_right(mappings, after) - 1, 0)]
        return max(found[2], 1), max(found[3], 1)

    def renames(self, check: Check) -> Iterator[tuple[int, int, str]]:
        """The generated position and the original name of each identifier that esbuild renamed."""
        for index, _ in enumerate(self._chunks):  # which grows as it is decoded
            for line, column, _, _, name, is_named in self._decode(index, check)[1:]:
                if is_named and not 0 <= name < len(self.names):
                    raise ValueError("a mapping has no name")
                if is_named:
                    yield line, column, self.names[name]

    def first_position(self) -> tuple[int, int]:
        """Where the generated code starts to come from the source."""
        mapped = self._mappings.lstrip(";")
        segment = re.split("[,;]", mapped[: _LONGEST_SEGMENT + 1])[0]
        return len(self._mappings) - len(mapped) + 1, _decode_segment(segment)[0] + 1

    @cached_property
    def names(self) -> list[str]:
        # Nearly every compile asks, so this avoids reading the mappings.
        start = self.document.rfind('"names":')
        if start < 0 or self.document.startswith('"names": []', start):
            return []
        import json

        return list(json.loads("{" + self.document[start:])["names"])

    @cached_property
    def _mappings(self) -> str:
        return self.document.partition('"mappings": "')[2].partition('"')[0]

    def _decode(self, index: int, check: Check) -> list[_Mapping]:
        """The mappings of a chunk, after the last one of the chunk before."""
        check()
        first, offset = self._chunks[index]
        boundary = re.compile("[,;]").search(self._mappings, offset + _CHUNK)
        end = boundary.end() if boundary else len(self._mappings)
        mappings = _decode_chunk(first, self._mappings[offset:end])
        if end < len(self._mappings):
            self._chunks[index + 1 : index + 2] = [(mappings[-1], end)]
        return mappings


@lru_cache(maxsize=8)
def _decode_chunk(first: _Mapping, chunk: str) -> list[_Mapping]:
    _, column, source_line, source_column, name, _ = first
    mappings = [first]
    for line, segments in enumerate(chunk.split(";"), first[0]):
        column = column if line == first[0] else 1
        for step, line_step, column_step, name_step in map(_decode_segment, segments.split(",")):
            column += step
            source_line += line_step
            source_column += column_step
            name += name_step or 0
            mappings.append((line, column, source_line, source_column, name, name_step is not None))
    return mappings


@lru_cache(maxsize=4096)
def _decode_segment(segment: str) -> tuple[int, int, int, int | None]:
    """The steps in generated column, source line, source column and name."""
    if len(segment) > _LONGEST_SEGMENT:
        raise ValueError("a mapping is too long")
    fields = []
    value = shift = 0
    for char in segment:
        if (digit := _DIGITS.get(char)) is None:
            raise ValueError("a mapping is not base64")
        value |= (digit & 31) << shift
        shift += 5
        if digit < 32:
            fields.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    if shift or len(fields) not in (0, 1, 4, 5):
        raise ValueError("a mapping is incomplete")
    if len(fields) < 4:
        return sum(fields), 0, 0, None
    return fields[0], fields[2], fields[3], fields[4] if len(fields) == 5 else None
