"""The tagged values of `esbuild --service`, as in esbuild's cmd/esbuild/stdio_protocol.go."""

import struct
from typing import Any

from secure_exec_cli.system.waiting import Check

FAILURE_HEADING = "The transpiler, esbuild, failed: "
# Those of every transform.
FLAGS = (
    "--log-level=silent",
    "--charset=utf8",
    "--sourcemap=external",
    "--sources-content=false",
    # The engine parses all other syntax itself. This also lowers `accessor`.
    "--supported:decorators=false",
)

_NULL, _BOOLEAN, _INTEGER, _STRING, _BYTES, _ARRAY, _OBJECT = range(7)
_MAX_DEPTH = 16
_UINT32 = struct.Struct("<I")
_TAGGED = struct.Struct("<BI")  # a tag, then a number or a length


class ProtocolError(ValueError):
    """esbuild sent something that is not a packet."""


def decode(body: bytes, check: Check = lambda: None) -> Any:
    """`check` is called for each item of an array, and may raise to end a long decode."""
    try:
        value, end = _decode(body, 0, 0, check)
    except (IndexError, struct.error):
        raise ProtocolError("the packet ends early") from None
    if end != len(body):
        raise ProtocolError("bytes follow the packet" if end < len(body) else "the packet ends early")
    return value


def encode(value: object) -> bytes:
    match value:
        case str():
            return _TAGGED.pack(_STRING, len(data := value.encode())) + data
        case None:
            return bytes([_NULL])
        case bool():
            return bytes([_BOOLEAN, value])
        case int():
            return _TAGGED.pack(_INTEGER, value)
        case bytes():
            return _TAGGED.pack(_BYTES, len(value)) + value
        case list():
            return _TAGGED.pack(_ARRAY, len(value)) + b"".join(map(encode, value))
        case dict():
            members = [encode(key)[1:] + encode(member) for key, member in value.items()]  # keys have no tag
            return _TAGGED.pack(_OBJECT, len(value)) + b"".join(members)
    raise TypeError(f"cannot encode {type(value).__name__}")


def _decode(data: bytes, at: int, depth: int, check: Check) -> tuple[Any, int]:
    """The value at `at`, and where it ends. That may be past the end of `data`."""
    if depth > _MAX_DEPTH:
        raise ProtocolError("a value is nested too deeply")
    if (tag := data[at]) == _NULL:
        return None, at + 1
    if tag == _BOOLEAN:
        return data[at + 1] != 0, at + 2
    if tag > _OBJECT:
        raise ProtocolError(f"unknown tag {tag}")
    number, at = _TAGGED.unpack_from(data, at)[1], at + _TAGGED.size
    if tag == _INTEGER:
        return number, at
    if tag in (_STRING, _BYTES):
        content = data[at : at + number]
        return content if tag == _BYTES else content.decode(errors="replace"), at + number
    items, members = [], {}
    for _ in range(number):
        if tag == _ARRAY:
            check()
            item, at = _decode(data, at, depth + 1, check)
            items.append(item)
        else:
            key_end = at + _UINT32.size + _UINT32.unpack_from(data, at)[0]
            key = data[at + _UINT32.size : key_end].decode(errors="replace")
            members[key], at = _decode(data, key_end, depth + 1, check)
    return items if tag == _ARRAY else members, at
