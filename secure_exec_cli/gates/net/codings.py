"""Undoing a response's `Content-Encoding` a piece at a time, so that a bomb never unfolds on the host.

As in Node, a body that ends before its compressed stream does is no error.
"""

import zlib
from collections.abc import Callable, Iterator

import brotli

from secure_exec_cli.errors import OpError

DECODED_CODINGS = ("gzip", "x-gzip", "deflate", "br")
MAX_CODINGS = 5

_PIECE_BYTES = 128 << 10
_GZIP, _ZLIB, _RAW = 31, 15, -15
_ZLIB_STATE_BYTES = 40 << 10
_BROTLI_TABLE_BYTES = 128 << 10

Hold = Callable[[int], None]


def decoded(pieces: Iterator[bytes], coding: str, hold: Hold) -> Iterator[bytes]:
    """No piece is empty, in or out. `hold` is told how much memory this takes, whenever that changes."""
    try:
        yield from (
            _unbrotli(pieces, hold) if coding == "br" else _inflate(pieces, hold, is_gzip=coding != "deflate")
        )
    except (zlib.error, brotli.error):
        raise OpError("Z_DATA_ERROR", "The response's body cannot be decompressed") from None
    for _ in pieces:  # what follows the stream is ignored, but the response must still end well
        pass


def _inflate(pieces: Iterator[bytes], hold: Hold, *, is_gzip: bool) -> Iterator[bytes]:
    data = next(pieces, b"")
    while data:
        # Some servers send deflate without the zlib header.
        engine = zlib.decompressobj(_GZIP if is_gzip else _ZLIB if data[0] & 0x0F == zlib.DEFLATED else _RAW)
        while not engine.eof:
            output = engine.decompress(data, _PIECE_BYTES)
            data = engine.unconsumed_tail
            hold(_ZLIB_STATE_BYTES + len(data))
            if output:
                yield output
            elif not engine.eof and not (data := next(pieces, b"")):
                return
        data = engine.unused_data or next(pieces, b"")
        if not is_gzip or data.startswith(b"\0"):  # anything else after a gzip member is another
            return


def _unbrotli(pieces: Iterator[bytes], hold: Hold) -> Iterator[bytes]:
    engine, window, filled = brotli.Decompressor(), 0, 0
    for data in pieces:
        window = window or (1 << (17 + (data[0] >> 1 & 7) if data[0] & 1 else 16))  # at most, by RFC 7932
        state, output = _BROTLI_TABLE_BYTES + len(data), b""
        while data or output:
            # One call may fill the whole window, and has then more output than it may give.
            hold(state + window)
            output, data = engine.process(data, output_buffer_limit=_PIECE_BYTES), b""
            filled = window if len(output) >= _PIECE_BYTES else min(filled + len(output), window)
            hold(state + filled)
            if output:
                yield output
        if engine.is_finished():
            return
