"""Undoing a response's `Content-Encoding` a piece at a time, so that a bomb never unfolds on the host.

As in Node, a body that ends before its compressed stream does is no error.
"""

import zlib
from collections.abc import Iterator

import brotli

from secure_exec_cli.errors import OpError

DECODED_CODINGS = ("gzip", "x-gzip", "deflate", "br")
MAX_CODINGS = 5

_PIECE_BYTES = 128 << 10
_GZIP, _ZLIB, _RAW = 31, 15, -15


def decoded(pieces: Iterator[bytes], coding: str) -> Iterator[bytes]:
    """No piece is empty, in or out."""
    try:
        yield from _unbrotli(pieces) if coding == "br" else _inflate(pieces, is_gzip=coding != "deflate")
    except (zlib.error, brotli.error):
        raise OpError("Z_DATA_ERROR", "The response's body cannot be decompressed") from None
    for _ in pieces:  # what follows the stream is ignored, but the response must still end well
        pass


def _inflate(pieces: Iterator[bytes], *, is_gzip: bool) -> Iterator[bytes]:
    data = next(pieces, b"")
    while data:
        # Some servers send deflate without the zlib header.
        engine = zlib.decompressobj(_GZIP if is_gzip else _ZLIB if data[0] & 0x0F == zlib.DEFLATED else _RAW)
        while not engine.eof:
            output = engine.decompress(data, _PIECE_BYTES)
            data = engine.unconsumed_tail
            if output:
                yield output
            elif not engine.eof and not (data := next(pieces, b"")):
                return
        data = engine.unused_data or next(pieces, b"")
        if not is_gzip or data.startswith(b"\0"):  # anything else after a gzip member is another
            return


def _unbrotli(pieces: Iterator[bytes]) -> Iterator[bytes]:
    engine = brotli.Decompressor()
    for data in pieces:
        while output := engine.process(data, output_buffer_limit=_PIECE_BYTES):
            yield output
            data = b""
        if engine.is_finished():
            return
