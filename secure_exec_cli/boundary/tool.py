"""What passes between a WASI tool's instance and the caller, which answers its imports.

Over a line, a *piece* is a part of bytes whose number is their address in the tool's memory.

| Message | From | Parts |
| --- | --- | --- |
| `IMPORT` | worker | The name, the packed arguments, and pieces that the caller is sure to read |
| `MEMORY` | caller | The packed spans to read, and pieces to write first. With no spans, it has no answer |
| `MEMORY` | worker | The bytes of those spans |
| `RETURNED` | caller | The error number, and pieces to write |
"""

import struct
from collections.abc import Sequence
from typing import Protocol

from secure_exec_cli.boundary.preview1 import PARAMETERS
from secure_exec_cli.boundary.wire import Part

Span = tuple[int, int]  # an address and a length

SPAN = struct.Struct("<II")  # which is also how WASI lays out a vector
ARGUMENTS = {
    name: struct.Struct("<" + kinds.translate(str.maketrans("iI", "IQ")))
    for name, kinds in PARAMETERS.items()
}
TRAILER = struct.Struct("<Q")  # follows the machine code: the most bytes that its tables can take
MOST_PIECES = 14
MOST_READ_BYTES = 1 << 20
MOST_MEMORY_BYTES = 1 << 32


class ToolMemory(Protocol):
    """Its user keeps within `size`."""

    @property
    def size(self) -> int: ...

    def read(self, spans: Sequence[Span]) -> bytes:
        """All of them, joined. They may add up to `MOST_READ_BYTES`."""

    def write(self, address: int, data: bytes) -> None: ...


class ImportCall(Protocol):
    name: str
    arguments: list[int]
    memory: ToolMemory

    def to_parts(self) -> list[Part]:
        """Of an `IMPORT`."""

    def obey(self, parts: list[Part]) -> list[Part]:
        """Do as a message from the caller says. Gives the answer, if it is to have one."""
