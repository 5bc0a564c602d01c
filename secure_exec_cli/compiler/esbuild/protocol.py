"""The packets of `esbuild --service`, as in esbuild's cmd/esbuild/stdio_protocol.go.

A frame is a little-endian 32-bit length and that many bytes. The first from esbuild holds its version.
Each later one holds a packet: a 32-bit id whose low bit marks a response, then one tagged value.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

_NULL, _BOOLEAN, _INTEGER, _STRING, _BYTES, _ARRAY, _OBJECT = range(7)
_MAX_DEPTH = 16


class ProtocolError(ValueError):
    """esbuild sent something that is not a packet."""


class Packet(NamedTuple):
    id: int
    is_request: bool
    value: Any


def encode_frame(packet: Packet) -> bytes:
    body = _uint32(packet.id << 1 | (not packet.is_request)) + _encode(packet.value)
    return _sized(body)


def decode_packet(body: bytes, check: Callable[[], object] = lambda: None) -> Packet:
    """`check` is called for each item of an array, and may raise to end a long decode."""
    reader = _Reader(body, check)
    header = reader.uint32()
    value = reader.value(0)
    if reader.offset != len(body):
        raise ProtocolError("bytes follow the packet")
    return Packet(header >> 1, not header & 1, value)


def _encode(value: object) -> bytes:
    match value:
        case None:
            return bytes([_NULL])
        case bool():
            return bytes([_BOOLEAN, value])
        case int():
            return bytes([_INTEGER]) + _uint32(value)
        case str():
            return bytes([_STRING]) + _sized(value.encode())
        case bytes():
            return bytes([_BYTES]) + _sized(value)
        case list():
            return bytes([_ARRAY]) + _uint32(len(value)) + b"".join(map(_encode, value))
        case dict():
            members = (_sized(key.encode()) + _encode(member) for key, member in value.items())
            return bytes([_OBJECT]) + _uint32(len(value)) + b"".join(members)
    raise TypeError(f"cannot encode {type(value).__name__}")


def _uint32(number: int) -> bytes:
    return number.to_bytes(4, "little")


def _sized(data: bytes) -> bytes:
    return _uint32(len(data)) + data


class _Reader:
    def __init__(self, data: bytes, check: Callable[[], object]) -> None:
        self.offset = 0
        self._data = data
        self._check = check

    def value(self, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            raise ProtocolError("a value is nested too deeply")
        tag = self._take(1)[0]
        if tag == _STRING:
            return self._string()
        if tag == _INTEGER:
            return self.uint32()
        if tag == _BOOLEAN:
            return self._take(1) != b"\0"
        if tag == _NULL:
            return None
        if tag == _BYTES:
            return self._take(self.uint32())
        if tag == _OBJECT:
            return {self._string(): self.value(depth + 1) for _ in range(self.uint32())}
        if tag == _ARRAY:
            items = []
            for _ in range(self.uint32()):
                self._check()
                items.append(self.value(depth + 1))
            return items
        raise ProtocolError(f"unknown tag {tag}")

    def uint32(self) -> int:
        return int.from_bytes(self._take(4), "little")

    def _string(self) -> str:
        return self._take(self.uint32()).decode("utf-8", "replace")

    def _take(self, size: int) -> bytes:
        start, self.offset = self.offset, self.offset + size
        if self.offset > len(self._data):
            raise ProtocolError("the packet ends early")
        return self._data[start : self.offset]
