"""Compression streams. Each op takes and gives a bounded amount, so a bomb can fill only the VM's memory."""

import struct
import zlib
from collections.abc import Callable
from typing import Literal, TypeVar

import brotli

from secure_exec_cli.compute.computing import Computing, slices
from secure_exec_cli.errors import OpError
from secure_exec_cli.limits import MIB
from secure_exec_cli.ops.table import check_range, op

T = TypeVar("T")

MAX_INPUT_BYTES = 64 << 10
MAX_OUTPUT_BYTES = 256 << 10
MAX_DICTIONARY_BYTES = 1 << 20

# The state that ends each answer of `zlib.write`, with the number of input bytes past the stream's end.
_WANTS_INPUT, _HAS_OUTPUT, _ENDED = range(3)
_TRAILER = struct.Struct("<BI")

_BROTLI_FLUSH, _BROTLI_FINISH = 1, 2
# At its best qualities brotli saves up megabytes, and then works on them for seconds in one call.
_BROTLI_SLOW_QUALITY, _BROTLI_SLOW_BLOCK_BYTES = 10, 128 << 10
_BROTLI_LEAST_BYTES = 2 * MIB
_BROTLI_DECODER_BYTES = 3 * MIB  # its tables at their largest


class _Stream:
    def write(self, data: bytes, flush: int) -> tuple[bytes, int, int]:
        """The output, the state, and the number of bytes left unused."""
        raise NotImplementedError

    def size_after(self, data: bytes) -> int:
        """For a stream that grows: the bytes that it may take once it has been given `data`."""
        return 0


class _Deflater(_Stream):
    """Python lacks `deflateParams`. So a raw stream carries on from a flush, and the ending is made here."""

    def __init__(self, engine: "zlib._Compress", window_bits: int, memory_level: int) -> None:
        self._engine = engine
        self._wanted: tuple[int, int] | None = None  # a level and a strategy
        self._is_retuned = False
        self._window_bits = window_bits
        self._memory_level = memory_level
        self._is_gzip = window_bits > zlib.MAX_WBITS
        self._sum = zlib.crc32 if self._is_gzip else zlib.adler32
        self._checksum = self._sum(b"")
        self._size = 0

    def retune(self, level: int, strategy: int) -> None:
        check_range("The level", level, zlib.Z_DEFAULT_COMPRESSION, zlib.Z_BEST_COMPRESSION)
        check_range("The strategy", strategy, zlib.Z_DEFAULT_STRATEGY, zlib.Z_FIXED)
        self._wanted = level, strategy

    def write(self, data: bytes, flush: int) -> tuple[bytes, int, int]:
        output = b""
        if self._wanted:
            (level, strategy), raw_bits = self._wanted, -max(abs(self._window_bits) % 16, 9)
            output = self._engine.flush(zlib.Z_SYNC_FLUSH)
            self._engine = zlib.compressobj(level, zlib.DEFLATED, raw_bits, self._memory_level, strategy)
            self._wanted, self._is_retuned = None, True
        self._checksum = self._sum(data, self._checksum)
        self._size += len(data)
        output += self._engine.compress(data) + self._engine.flush(flush)
        if flush == zlib.Z_FINISH and self._is_retuned and self._window_bits > 0:
            gzip_ending = struct.pack("<II", self._checksum, self._size % 2**32)
            output += gzip_ending if self._is_gzip else struct.pack(">I", self._checksum)
        return output, _ENDED if flush == zlib.Z_FINISH else _WANTS_INPUT, 0


class _Inflater(_Stream):
    def __init__(self, engine: "zlib._Decompress") -> None:
        self._engine = engine

    def write(self, data: bytes, flush: int) -> tuple[bytes, int, int]:
        engine = self._engine
        data = engine.unconsumed_tail + data
        check_range("The length of unread input", len(data), 0, MAX_INPUT_BYTES)
        output = engine.decompress(data, MAX_OUTPUT_BYTES)
        if engine.eof:
            return output, _ENDED, len(engine.unused_data)
        return output, _HAS_OUTPUT if len(output) == MAX_OUTPUT_BYTES else _WANTS_INPUT, 0


class _BrotliEncoder(_Stream):
    def __init__(self, mode: int, quality: int, window_bits: int) -> None:
        self._engine = brotli.Compressor(mode, quality, window_bits)
        self._quality = quality
        self._window_bytes = 1 << max(window_bits, 16)
        self._is_slow = quality >= _BROTLI_SLOW_QUALITY
        self._saved_bytes = self._given_bytes = 0

    def size_after(self, data: bytes) -> int:
        """It touches its buffers and tables only as input comes. benchmarks/limits.py measures this."""
        given, window = self._given_bytes + len(data), self._window_bytes
        if self._quality < 2:
            return _BROTLI_LEAST_BYTES
        ring = min(given, 2 * window)
        if self._is_slow:
            work = 8 * min(given, window) + 80 * min(given, _BROTLI_SLOW_BLOCK_BYTES)
        else:
            work = min(512 * given, MIB << max(self._quality - 4, 0)) + 4 * min(ring, 16 * MIB)
        return _BROTLI_LEAST_BYTES + ring + work

    def write(self, data: bytes, flush: int) -> tuple[bytes, int, int]:
        output = self._engine.process(data)
        self._saved_bytes += len(data)
        self._given_bytes += len(data)
        if flush == _BROTLI_FINISH:
            return output + self._engine.finish(), _ENDED, 0
        if flush == _BROTLI_FLUSH or (self._is_slow and self._saved_bytes >= _BROTLI_SLOW_BLOCK_BYTES):
            output += self._engine.flush()
            self._saved_bytes = 0
        return output, _WANTS_INPUT, 0


class _BrotliDecoder(_Stream):
    def __init__(self) -> None:
        self._engine = brotli.Decompressor()
        self._window_bytes = 0

    def size_after(self, data: bytes) -> int:
        """The first byte of a stream gives its window (RFC 7932, section 9.1)."""
        if data and not self._window_bytes:
            self._window_bytes = 1 << (17 + (data[0] >> 1 & 7) if data[0] & 1 else 16)
        return _BROTLI_DECODER_BYTES + self._window_bytes

    def write(self, data: bytes, flush: int) -> tuple[bytes, int, int]:
        try:
            output = self._engine.process(data, output_buffer_limit=MAX_OUTPUT_BYTES)
        except brotli.error:  # it does not say which of the decoder's errors
            raise OpError("ERR__ERROR_FORMAT", "Decompression failed", errno=-1) from None
        if self._engine.is_finished():
            return output, _ENDED, 0
        is_full = len(output) >= MAX_OUTPUT_BYTES or not self._engine.can_accept_more_data()
        return output, _HAS_OUTPUT if output or is_full else _WANTS_INPUT, 0


@op("zlib.deflater")
def deflater(
    run: Computing, window_bits: int, level: int, memory_level: int, strategy: int, dictionary: bytes
) -> int:
    """The numbers are those of zlib's `deflateInit2`."""
    engine = _start(
        zlib.compressobj, level, zlib.DEFLATED, window_bits, memory_level, strategy, preset=dictionary
    )
    size = (136 << 10) + (512 << memory_level)
    return run.add(_Deflater(engine, window_bits, memory_level), size)


@op("zlib.retune")
def retune(run: Computing, handle: int, level: int, strategy: int) -> None:
    """Set how a deflater treats the input that follows."""
    run.find(handle, _Deflater).retune(level, strategy)


@op("zlib.inflater")
def inflater(run: Computing, window_bits: int, dictionary: bytes) -> int:
    engine = _start(zlib.decompressobj, window_bits, preset=dictionary)
    return run.add(_Inflater(engine), (40 << 10) + MAX_INPUT_BYTES + len(dictionary))


@op("zlib.brotli_encoder")
def brotli_encoder(run: Computing, mode: Literal[0, 1, 2], quality: int, window_bits: int) -> int:
    check_range("Brotli's quality", quality, 0, 11)
    check_range("Brotli's window", window_bits, 10, 24)
    return run.add(_BrotliEncoder(mode, quality, window_bits), _BROTLI_LEAST_BYTES)


@op("zlib.brotli_decoder")
def brotli_decoder(run: Computing) -> int:
    return run.add(_BrotliDecoder(), _BROTLI_DECODER_BYTES)


@op("zlib.write")
def write(run: Computing, handle: int, data: bytes, flush: Literal[0, 1, 2, 3, 4, 5]) -> bytes:
    """The output and then a trailer. A stream that has ended is released."""
    check_range("The length of a chunk", len(data), 0, MAX_INPUT_BYTES)
    stream = run.find(handle, _Stream)
    run.grow(handle, stream.size_after(data))
    try:
        output, state, unused = stream.write(data, flush)
    except zlib.error as error:
        raise _as_node_error(str(error)) from None
    if state == _ENDED:
        run.release(handle)
    return output + _TRAILER.pack(state, unused)


@op("zlib.crc32")
def crc32(run: Computing, data: bytes, value: int) -> int:
    for piece in slices(run, data):
        value = zlib.crc32(piece, value)
    return value


def _start(make: Callable[..., T], *settings: int, preset: bytes) -> T:
    check_range("The length of a dictionary", len(preset), 0, MAX_DICTIONARY_BYTES)
    try:
        return make(*settings, preset) if preset else make(*settings)
    except (ValueError, OverflowError, zlib.error):
        raise OpError("ERR_ZLIB_INITIALIZATION_FAILED", "Initialization failed") from None


def _as_node_error(text: str) -> OpError:
    """Python gives zlib's code and message only as "Error -3 while doing this: message"."""
    if text.startswith("Error 2 "):
        return OpError("Z_NEED_DICT", "Missing dictionary", errno=2)
    if "setting zdict" in text:
        return OpError("Z_NEED_DICT", "Bad dictionary", errno=2)
    return OpError("Z_DATA_ERROR", text.rpartition(": ")[2], errno=-3)
