"""The lines of a file or a pipe, however it was saved. Damage to the whole is an `OSError`."""

import codecs
import errno
import itertools
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from secure_exec_cli.batch.jobs import MAX_LINE_BYTES, Line
from secure_exec_cli.errors import UsageError

CHUNK_BYTES = 1 << 16

_NOT_UTF8 = b"\xff"
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_HAS_NAME = 8  # a flag in the fourth byte of a header
_LINE_OVERHEAD_BYTES = 128
_NEXT_MEMBER = re.compile(r"[^\s,\]]")


def lines_of_file(path: str, what: str) -> Iterator[Line]:
    try:
        with open(path, "rb") as file:
            yield from read_lines(iter(partial(file.read, CHUNK_BYTES), b""))
    except OSError as error:
        raise UsageError(f"Cannot read the {what} in {path}: {error.strerror}") from None


def read_lines(chunks: Iterator[bytes]) -> Iterator[Line]:
    return split_lines(as_utf8(_decompressed(chunks)))


def _decompressed(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Undo gzip, if that is what it is. Files that were joined by `cat` each start a line."""
    data = _at_least(4, b"", chunks)
    if not data.startswith(_GZIP_MAGIC):
        yield from itertools.chain([data], chunks)
        return
    is_in_line = False
    while data := _at_least(4, data, chunks):
        if is_in_line and len(data) > 3 and data[3] & _GZIP_HAS_NAME:
            yield b"\n"
        member = zlib.decompressobj(16 + zlib.MAX_WBITS)
        while not member.eof:
            if not (data := data or next(filter(None, chunks), b"")):
                raise OSError(errno.EILSEQ, "its gzip data is cut short")
            try:
                piece = member.decompress(data, CHUNK_BYTES)
            except zlib.error:
                raise OSError(errno.EILSEQ, "its gzip data is damaged") from None
            data = member.unused_data if member.eof else member.unconsumed_tail
            if piece:
                is_in_line = not piece.endswith((b"\n", b"\0"))  # a NUL is the rest of a wide character
                yield piece


def _at_least(size: int, start: bytes, chunks: Iterator[bytes]) -> bytes:
    while len(start) < size and (chunk := next(chunks, None)) is not None:
        start += chunk
    return start


def as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Convert UTF-16 and UTF-32. Damage stays damage, so that it spoils its own line and no other."""
    start = _at_least(4, b"", chunks)
    chunks = itertools.chain([start], chunks)
    encoding = json.detect_encoding(start)
    if encoding.startswith("utf-8"):
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)("surrogatepass")
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode(errors="surrogatepass")
    except UnicodeError:
        raise OSError(errno.EILSEQ, f"it starts as {encoding.upper()}, but does not stay so") from None
    if decoder.getstate()[0]:
        yield _NOT_UTF8


def split_lines(chunks: Iterable[bytes], max_bytes: int = MAX_LINE_BYTES) -> Iterator[Line]:
    """The lines that are not blank. Of one that is too long, only enough is kept to show that it is."""
    number, held, ended_in_cr = 1, bytearray(), False
    for chunk in itertools.chain(filter(None, chunks), [b"\n"]):
        rest = chunk.removeprefix(b"\n") if ended_in_cr else chunk
        ended_in_cr = chunk.endswith(b"\r")
        for piece in rest.splitlines(keepends=True):
            held += piece.rstrip(b"\r\n")[: max_bytes + 1 - len(held)]
            if piece.endswith((b"\r", b"\n")):
                data = bytes(held)
                if len(data) <= max_bytes:  # any line may have a BOM, since files get joined
                    data = data.removeprefix(codecs.BOM_UTF8).strip()
                if data:
                    yield Line(number, data)
                number += 1
                held.clear()


def as_records(lines: Iterator[Line]) -> Iterator[Line]:
    """The same, but if they are one JSON document, each object of its array, or else the whole, is a line."""
    held = list(itertools.islice(lines, 1))
    if held and (held[0].data == b"{" or held[0].data.startswith(b"[")):
        size = len(held[0].data)
        while size <= MAX_LINE_BYTES and (line := next(lines, None)):
            held.append(line)
            size += len(line.data) + _LINE_OVERHEAD_BYTES
        if size <= MAX_LINE_BYTES:
            with suppress(ValueError, RecursionError):  # then they are lines after all, and the first is bad
                held = _objects_in(held)
    yield from held
    yield from lines


def _objects_in(lines: list[Line]) -> list[Line]:
    """Each with the number of the line on which it starts."""
    text = b"\n".join(line.data for line in lines).decode()
    json.loads(text)
    records, index, start, end = [], 0, 0, int(text.startswith("["))
    while found := _NEXT_MEMBER.search(text, end):
        index += text.count("\n", start, found.start())
        start = found.start()
        _, end = json.JSONDecoder().raw_decode(text, start)
        records.append(Line(lines[index].number, text[start:end].encode()))
    return records
