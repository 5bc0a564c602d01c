"""AES and ChaCha20-Poly1305. The guest does the padding, and checks lengths in Node's words."""

import hmac
import struct
from typing import Any, Literal

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap
from cryptography.hazmat.primitives.poly1305 import Poly1305

from secure_exec_cli.compute.computing import Computing, slices
from secure_exec_cli.errors import OpError
from secure_exec_cli.ops.table import check_range, op

MAX_WRAPPED_BYTES = 16 << 10
_CIPHER_BYTES = 2048

CipherMode = Literal["cbc", "ctr", "ecb", "gcm", "chacha20-poly1305"]


class _Cipher:
    def __init__(self, context: Any) -> None:
        self.context = context

    def authenticate(self, data: memoryview) -> None:
        raise OpError("ERR_CRYPTO_INVALID_STATE", "Invalid state for operation setAAD")

    def update(self, data: memoryview) -> bytes:
        return bytes(self.context.update(data))

    def finish(self, tag: bytes) -> bytes | None:
        return b""


class _Gcm(_Cipher):
    def __init__(self, context: Any, is_encrypting: bool) -> None:
        super().__init__(context)
        self.is_encrypting = is_encrypting
        self.has_text = False

    def authenticate(self, data: memoryview) -> None:
        if self.has_text:
            super().authenticate(data)
        self.context.authenticate_additional_data(data)

    def update(self, data: memoryview) -> bytes:
        self.has_text = True
        return super().update(data)

    def finish(self, tag: bytes) -> bytes | None:
        if self.is_encrypting:
            self.context.finalize()
            return bytes(self.context.tag)
        try:
            self.context.finalize_with_tag(tag)
        except (InvalidTag, ValueError):
            return None
        return tag


class _ChaChaPoly(_Cipher):
    """RFC 8439, section 2.8. The library's own takes a message only whole."""

    def __init__(self, context: Any, is_encrypting: bool) -> None:
        super().__init__(context)
        self.is_encrypting = is_encrypting
        self.mac = Poly1305(context.update(bytes(64))[:32])
        self.extra_size = self.text_size = 0

    def authenticate(self, data: memoryview) -> None:
        if self.text_size:
            super().authenticate(data)
        self.mac.update(data)
        self.extra_size += len(data)

    def update(self, data: memoryview) -> bytes:
        if not self.text_size:
            self.mac.update(bytes(-self.extra_size % 16))
        output = super().update(data)
        self.mac.update(output if self.is_encrypting else data)
        self.text_size += len(data)
        return output

    def finish(self, tag: bytes) -> bytes | None:
        self.mac.update(bytes(-(self.text_size or self.extra_size) % 16))
        self.mac.update(struct.pack("<QQ", self.extra_size, self.text_size))
        actual = self.mac.finalize()
        is_right = self.is_encrypting or (tag and hmac.compare_digest(actual[: len(tag)], tag))
        return actual if is_right else None


@op("cipher.open")
def cipher_open(run: Computing, mode: CipherMode, key: bytes, iv: bytes, is_encrypting: bool) -> int:
    try:
        cipher = _create(mode, key, iv, is_encrypting)
    except ValueError as error:
        raise OpError("ERR_INVALID_ARG_VALUE", str(error), name="TypeError") from None
    return run.add(cipher, _CIPHER_BYTES)


@op("cipher.authenticate")
def cipher_authenticate(run: Computing, handle: int, data: bytes) -> None:
    cipher = run.find(handle, _Cipher)
    for piece in slices(run, data):
        cipher.authenticate(piece)


@op("cipher.update")
def cipher_update(run: Computing, handle: int, data: bytes) -> bytes:
    return b"".join(map(run.find(handle, _Cipher).update, slices(run, data)))


@op("cipher.finish")
def cipher_finish(run: Computing, handle: int, tag: bytes) -> bytes | None:
    """The message's tag, or `None` if it was being decrypted and `tag` is wrong."""
    return run.take(handle, _Cipher).finish(tag)


@op("cipher.wrap_key")
def wrap_key(run: Computing, key: bytes, data: bytes, is_wrapping: bool) -> bytes:
    check_range("The length of a wrapped key", len(data), 0, MAX_WRAPPED_BYTES)
    try:
        return (aes_key_wrap if is_wrapping else aes_key_unwrap)(key, data)
    except (InvalidUnwrap, ValueError):
        raise OpError("ERR_CRYPTO_OPERATION_FAILED", "Cipher job failed") from None


def _create(mode: CipherMode, key: bytes, iv: bytes, is_encrypting: bool) -> _Cipher:
    if mode == "chacha20-poly1305":
        stream = Cipher(algorithms.ChaCha20(key, bytes(4) + iv), None)
        return _ChaChaPoly(stream.encryptor(), is_encrypting)
    chaining: Any
    if mode == "gcm":
        chaining = modes.GCM(iv, min_tag_length=4)
    else:
        chaining = modes.ECB() if mode == "ecb" else modes.CBC(iv) if mode == "cbc" else modes.CTR(iv)
    cipher = Cipher(algorithms.AES(key), chaining)
    context = cipher.encryptor() if is_encrypting else cipher.decryptor()
    return _Gcm(context, is_encrypting) if mode == "gcm" else _Cipher(context)
