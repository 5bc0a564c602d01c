"""The portable form of a snapshot. It borrows its memory, nearly all of its size, from the machine code."""

import gzip
import hashlib
import struct
from collections.abc import Callable
from typing import TypeVar

from secure_exec_cli.system.assets import asset_path
from secure_exec_cli.system.user_cache import load_cached
from secure_exec_cli.vm.capi import WasmtimeError
from secure_exec_cli.vm.engine import precompile

T = TypeVar("T")

# The digest of the module; where the memory starts in it and in the machine code; the size of the memory.
_HEADER = struct.Struct("<32sQQQ")


def load_recompiled(name: str, load: Callable[[str], T]) -> T:
    """For a machine that cannot use the wheel's machine code: compile once, into the user's cache."""
    with open(asset_path(f"{name}.portable"), "rb") as file:
        packed = file.read()

    def recompile() -> bytes:
        with open(asset_path(f"{name}.cwasm"), "rb") as machine_code:
            return precompile(unpack(packed, machine_code.read()))

    return load_cached("image", packed, recompile, load, WasmtimeError)


def pack(module: bytes, machine_code: bytes, memory: bytes) -> bytes:
    """Raises `ValueError` unless both hold `memory` in one piece."""
    start, size = module.index(memory), len(memory)
    header = _HEADER.pack(hashlib.sha256(module).digest(), start, machine_code.index(memory), size)
    return header + gzip.compress(module[:start] + module[start + size :], mtime=0)


def unpack(packed: bytes, machine_code: bytes) -> bytes:
    """The WebAssembly module."""
    digest, start, borrowed_at, size = _HEADER.unpack_from(packed)
    rest = gzip.decompress(packed[_HEADER.size :])
    module = rest[:start] + machine_code[borrowed_at : borrowed_at + size] + rest[start:]
    if hashlib.sha256(module).digest() != digest:
        raise ValueError("The installed snapshot is damaged. Reinstall secure-exec")
    return module
