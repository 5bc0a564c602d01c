"""Standard output that waits in the VM's memory. engine/outbox.c is the other side, and is hostile."""

import struct

from secure_exec_cli.errors import OpError

_BOUNDS = struct.Struct("<II")
_START = struct.Struct("<I")
_CAPACITY_BYTES = 32 << 10


class Outbox:
    """Use it only during the run that opened it."""

    def __init__(self, memory: memoryview, address: int) -> None:
        end = address + _BOUNDS.size + _CAPACITY_BYTES
        if address < 0 or end > len(memory):
            raise OpError("ERR_OUT_OF_RANGE", "The outbox is out of bounds", name="RangeError")
        self._view = memory[address:end]

    def take(self) -> bytes:
        start, end = _BOUNDS.unpack_from(self._view)
        if start >= end:
            return b""
        _START.pack_into(self._view, 0, end)
        return bytes(self._view[_BOUNDS.size + start : _BOUNDS.size + end])
