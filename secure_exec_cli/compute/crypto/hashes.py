"""Random bytes, hashes and HMAC."""

import hashlib
import hmac
import os
from typing import Any, Literal

from secure_exec_cli.compute.computing import Computing, slices
from secure_exec_cli.errors import Unsupported
from secure_exec_cli.ops.table import check_range, op

MAX_RANDOM_BYTES = 1 << 20
MAX_OUTPUT_BYTES = 16 << 20
_HASHER_BYTES = 2048

HashName = Literal[
    "blake2b",
    "blake2s",
    "md5",
    "ripemd160",
    "sha1",
    "sha224",
    "sha256",
    "sha384",
    "sha512",
    "sha512_224",
    "sha512_256",
    "sha3_224",
    "sha3_256",
    "sha3_384",
    "sha3_512",
    "shake_128",
    "shake_256",
    "sm3",
]


class Hasher:
    def __init__(self, state: Any) -> None:
        self.state = state

    @classmethod
    def create(cls, run: Computing, name: HashName, key: bytes | None) -> "Hasher":
        state = new_hash(name)
        if key is None:
            return cls(state)
        if len(key) > block_size(name):  # as HMAC itself would, but in slices
            key = cls(state).update(run, key).finish(0)
        return cls(hmac.new(key, digestmod=name))

    def update(self, run: Computing, data: bytes) -> "Hasher":
        for piece in slices(run, data):
            self.state.update(piece)
        return self

    def finish(self, length: int) -> bytes:
        """`length` counts only for SHAKE, which has none of its own."""
        check_range("The length of a digest", length, 0, MAX_OUTPUT_BYTES)
        return bytes(self.state.digest() if self.state.digest_size else self.state.digest(length))


@op("crypto.random")
def random(run: Computing, size: int) -> bytes:
    check_range("The number of random bytes", size, 0, MAX_RANDOM_BYTES)
    return os.urandom(size)


@op("crypto.digest")
def digest(run: Computing, name: HashName, key: bytes | None, data: bytes, length: int) -> bytes:
    """The hash of `data`, or with a key its HMAC."""
    return Hasher.create(run, name, key).update(run, data).finish(length)


@op("crypto.hash_open")
def hash_open(run: Computing, name: HashName, key: bytes | None) -> int:
    return run.add(Hasher.create(run, name, key), _HASHER_BYTES)


@op("crypto.hash_update")
def hash_update(run: Computing, handle: int, data: bytes) -> None:
    run.find(handle, Hasher).update(run, data)


@op("crypto.hash_copy")
def hash_copy(run: Computing, handle: int) -> int:
    return run.add(Hasher(run.find(handle, Hasher).state.copy()), _HASHER_BYTES)


@op("crypto.hash_finish")
def hash_finish(run: Computing, handle: int, data: bytes, length: int) -> bytes:
    return run.take(handle, Hasher).update(run, data).finish(length)


def new_hash(name: HashName) -> Any:
    try:
        return hashlib.new(name)
    except ValueError:  # this Python's OpenSSL lacks it
        raise Unsupported(f"The hash {name}") from None


def block_size(name: HashName) -> int:
    """The block of a hash that HMAC can use."""
    if name.startswith("shake"):
        raise Unsupported(f"HMAC with {name}")
    return int(new_hash(name).block_size)
