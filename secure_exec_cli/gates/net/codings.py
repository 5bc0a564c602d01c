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
_BROTLI_SLICE_BYTES = 2 << 10

Hold = Callable[[int], None]


def can_decode(codings: list[str]) -> bool:
    """As in Node, one unknown coding leaves the body as it came."""
    return bool(codings) and all(coding in DECODED_CODINGS for coding in codings)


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
    """The decoder fills its window with all that its input stands for, however little it may give out.

    So it gets small slices. While each gives less than a piece, the output shows how full the window is.
    """
    engine, window, filled = brotli.Decompressor(), 0, 0
    for data in pieces:
        window = window or (1 << (17 + (data[0] >> 1 & 7) if data[0] & 1 else 16))  # at most, by RFC 7932
        state, ready = _BROTLI_TABLE_BYTES + len(data), b""
        for start in range(0, len(data), _BROTLI_SLICE_BYTES):
            end = start + _BROTLI_SLICE_BYTES
            hold(state + window)
            output = _fill_piece(engine, data[start:end])
            while len(output) >= _PIECE_BYTES:
                yield ready + output
                ready, output, filled = b"", _fill_piece(engine, b""), window
            ready, filled = ready + output, min(filled + len(output), window)
            if len(ready) >= _PIECE_BYTES or end >= len(data) or engine.is_finished():
                hold(state + filled)
                if ready:
                    yield ready
                ready = b""
            if engine.is_finished():
                return


def _fill_piece(engine: brotli.Decompressor, data: bytes) -> bytes:
    """A decoder that has run out of input gives only 32 KiB at a time, however much it has ready."""
    piece = b""
    while len(piece) < _PIECE_BYTES and (more := engine.process(data, output_buffer_limit=32 << 10)):
        piece, data = piece + more, b""
    return piece
