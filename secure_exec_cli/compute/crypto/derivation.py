"""Key derivation. OpenSSL cannot be interrupted, so all but a short job goes to a child process."""

import hashlib

from secure_exec_cli.compute.computing import Computing
from secure_exec_cli.compute.crypto.hashes import MAX_OUTPUT_BYTES, HashName, block_size, new_hash
from secure_exec_cli.compute.offload import in_child
from secure_exec_cli.errors import OpError
from secure_exec_cli.ops.table import check_range, op

# Each is about 50 ms of work, which is also what starting a child costs.
_SHORT_PBKDF2_ROUNDS = 1 << 17
_SHORT_SCRYPT_BLOCKS = 3 << 16
_LARGEST_INT = 2**31 - 1


@op("crypto.pbkdf2")
def pbkdf2(run: Computing, name: HashName, password: bytes, salt: bytes, rounds: int, length: int) -> bytes:
    check_range("The number of iterations", rounds, 1, _LARGEST_INT)
    check_range("The length of a key", length, 1, MAX_OUTPUT_BYTES)
    block = block_size(name)
    work = -(-length // new_hash(name).digest_size) * (rounds + len(salt) // block) + len(password) // block
    arguments = (name, password, salt, rounds, length)
    if work <= _SHORT_PBKDF2_ROUNDS:
        return _pbkdf2(*arguments)
    return in_child(run, _pbkdf2, *arguments)


@op("crypto.scrypt")
def scrypt(run: Computing, password: bytes, salt: bytes, n: int, r: int, p: int, length: int) -> bytes:
    for what, value in (("N", n), ("r", r), ("p", p)):
        check_range(f"The scrypt parameter {what}", value, 1, 2**32)
    check_range("The length of a key", length, 1, MAX_OUTPUT_BYTES)
    run.caller.check_room(128 * r * (n + 2 * p + 2), "scrypt")
    # The last two terms are the passes of PBKDF2 before and after the mixing.
    work = n * r * p + r * p * (8 + len(salt) // 16 + length // 16) + len(password) // 64
    if work <= _SHORT_SCRYPT_BLOCKS:
        return _scrypt(password, salt, n, r, p, length)
    return in_child(run, _scrypt, password, salt, n, r, p, length)


def _pbkdf2(name: str, password: bytes, salt: bytes, rounds: int, length: int) -> bytes:
    return hashlib.pbkdf2_hmac(name, password, salt, rounds, length)


def _scrypt(password: bytes, salt: bytes, n: int, r: int, p: int, length: int) -> bytes:
    try:
        return hashlib.scrypt(password, salt=salt, n=n, r=r, p=p, maxmem=_LARGEST_INT, dklen=length)
    except ValueError:
        raise OpError(
            "ERR_CRYPTO_INVALID_SCRYPT_PARAMS", "Invalid scrypt params", name="RangeError"
        ) from None
