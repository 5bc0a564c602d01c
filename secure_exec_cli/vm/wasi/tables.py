"""A module's tables, which live outside its linear memory. Wasmtime does not say how large they are."""

import io

MOST_TABLES = 4
MOST_ELEMENTS = 500_000

_ELEMENT_BYTES = 8
_HEADER_BYTES = 8
_TABLE_SECTION = 4
_PLAIN_TYPES = (b"\x70", b"\x6f")  # funcref, externref


def most_table_bytes(wasm: bytes) -> int:
    """What the tables of a valid module can grow to."""
    reader = io.BytesIO(wasm)
    reader.seek(_HEADER_BYTES)
    while section := reader.read(1):
        size = _number(reader)
        if section[0] == _TABLE_SECTION:
            return _most_elements(reader) * _ELEMENT_BYTES
        reader.seek(size, io.SEEK_CUR)
    return 0


def _most_elements(reader: io.BytesIO) -> int:
    total = 0
    for _ in range(min(_number(reader), MOST_TABLES)):
        if reader.read(1) not in _PLAIN_TYPES:
            return MOST_TABLES * MOST_ELEMENTS
        has_maximum, _minimum = _number(reader), _number(reader)
        total += min(_number(reader), MOST_ELEMENTS) if has_maximum else MOST_ELEMENTS
    return total


def _number(reader: io.BytesIO) -> int:
    value = shift = 0
    while (byte := reader.read(1)[0]) & 0x80:
        value |= (byte & 0x7F) << shift
        shift += 7
    return value | byte << shift
