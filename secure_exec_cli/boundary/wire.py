"""How the values of a call cross the boundary: as parts, which lie in a VM's memory or come over a line.

engine/host.c is the other side. Everything read here is hostile: counts, addresses, lengths and content.
"""

import io
import struct
from collections.abc import Callable, Sequence
from typing import Any

from secure_exec_cli.errors import BadCall, OpError
from secure_exec_cli.system.sizes import decoded_size, parsed_size
from secure_exec_cli.system.strict_json import read_json

NOTHING, BOOLEAN, NUMBER, TEXT, BYTES, JSON, FAILURE = range(7)

# kind, length, and the number itself or the address of the bytes
SLOT = struct.Struct("<IId")
MAX_SLOTS = 12
# Parsed JSON takes up to 30 times its size, so bulk data crosses as bytes or text.
MAX_JSON_BYTES = 1 << 20
# A copy holds the GIL, which the thread that keeps the time needs. So a long one goes in steps.
STEP_BYTES = 1 << 20
SHORT_BYTES = 16 << 10  # not worth charging for
LARGEST_EXACT = 2**53

# The kind, the number and the bytes that stand for one value.
Part = tuple[int, float, bytes | memoryview]
RoomCheck = Callable[[int], object]  # raises unless the host may take so many bytes


def read_parts(memory: memoryview, address: int, count: int) -> list[Part]:
    """The slots at `address`. Their bytes are not copied."""
    if not 0 < count <= MAX_SLOTS or address + count * SLOT.size > len(memory):
        raise BadCall("its slots are out of bounds")
    parts: list[Part] = []
    room = len(memory)
    for kind, length, number in SLOT.iter_unpack(memory[address : address + count * SLOT.size]):
        if kind < TEXT:
            parts.append((kind, number, b""))
        elif not 0 <= number <= len(memory) - length:
            raise BadCall("an argument is out of bounds")
        elif (room := room - length) < -len(memory):
            raise OpError("ERR_OUT_OF_RANGE", "The arguments of an op are too large", name="RangeError")
        else:
            parts.append((kind, 0, memory[int(number) : int(number) + length]))
    return parts


def answer(call: Sequence[Part], check_room: RoomCheck, call_op: Callable[[str, list[Any]], object]) -> Part:
    """The answer to an op's name and arguments. An `OpError` is an answer too."""
    try:
        values = decode(call, check_room)
        if not values or type(name := values.pop(0)) is not str:
            raise BadCall("it names no op")
        return encode(call_op(name, values))
    except OpError as error:
        return encode(error)


def decode(parts: Sequence[Part], check_room: RoomCheck) -> list[Any]:
    """`check_room` is told what the long ones will take."""
    values: list[Any] = []
    taken = 0
    for kind, number, data in parts:
        if kind == NUMBER:
            values.append(int(number) if number % 1 == 0 and abs(number) <= LARGEST_EXACT else number)
        elif kind == NOTHING:
            values.append(None)
        elif kind == BOOLEAN:
            values.append(number != 0)
        else:
            if len(data) > SHORT_BYTES:
                check_room(taken := taken + _size_on_host(kind, data))
            values.append(_decode_bytes(kind, data))
    return values


def encode(value: object) -> Part:
    if value is None:
        return NOTHING, 0, b""
    if isinstance(value, bytes):
        return BYTES, 0, value
    if isinstance(value, str):
        return TEXT, 0, value.encode("utf-8", "surrogatepass")
    if isinstance(value, bool):
        return BOOLEAN, value, b""
    if isinstance(value, int | float):
        return NUMBER, value, b""
    import json  # a plain run needs none

    if isinstance(value, OpError):
        fields = {**value.details, "name": value.name, "code": value.code, "message": value.message}
        return FAILURE, 0, json.dumps(fields).encode()
    return JSON, 0, json.dumps(value).encode()


def _size_on_host(kind: int, data: bytes | memoryview) -> int:
    if kind != JSON:
        return decoded_size(data) if kind == TEXT else len(data)
    if len(data) > MAX_JSON_BYTES:
        raise OpError("ERR_OUT_OF_RANGE", "An argument of an op is over 1 MiB of JSON", name="RangeError")
    return parsed_size(str(data, "utf-8", "replace"))[0]


def _decode_bytes(kind: int, data: bytes | memoryview) -> object:
    if kind == BYTES:
        return bytes(data) if len(data) <= STEP_BYTES or isinstance(data, bytes) else _copy_in_steps(data)
    try:
        if kind == TEXT:
            return str(data, "utf-8", "surrogatepass")
        if kind == JSON:
            return read_json(str(data, "utf-8", "surrogatepass"))
    except ValueError:
        raise OpError(
            "ERR_INVALID_ARG_VALUE", "An argument of an op is malformed", name="TypeError"
        ) from None
    raise BadCall("an argument is of no known kind")


def _copy_in_steps(data: memoryview) -> bytes:
    copy = io.BytesIO()
    for start in range(0, len(data), STEP_BYTES):
        copy.write(data[start : start + STEP_BYTES])
    return copy.getvalue()
