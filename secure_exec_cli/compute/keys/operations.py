"""Signatures, RSA encryption and key agreement."""

from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils

from secure_exec_cli.compute.computing import Computing
from secure_exec_cli.compute.crypto.hashes import HashName
from secure_exec_cli.compute.keys import keys
from secure_exec_cli.compute.keys.keys import failing_as, public_part
from secure_exec_cli.errors import OpError, Unsupported
from secure_exec_cli.ops.table import check_range, op

# EdDSA takes its message whole, in one call.
MAX_MESSAGE_BYTES = 32 << 20
_SALT_OF_DIGEST_LENGTH = -1


@op("keypair.sign")
def sign(
    run: Computing, der: bytes, name: HashName | None, data: bytes, salt: int | None, is_raw: bool
) -> bytes:
    """With a hash, `data` is the digest. A `salt` length means RSA-PSS. Raw ECDSA is IEEE P1363, not DER."""
    key = _key_that_can(run, der, "sign")
    check_range("The length of a signed message", len(data), 0, MAX_MESSAGE_BYTES)
    with failing_as(_failure("Signing")):
        signature: bytes = key.sign(data, *_scheme(public_part(key), name, salt, padding.PSS.MAX_LENGTH))
    if is_raw and isinstance(key, ec.EllipticCurvePrivateKey):
        return b"".join(half.to_bytes(_field_bytes(key)) for half in utils.decode_dss_signature(signature))
    return signature


@op("keypair.verify")
def verify(
    run: Computing,
    der: bytes,
    name: HashName | None,
    data: bytes,
    salt: int | None,
    is_raw: bool,
    signature: bytes,
) -> bool:
    key = _key_that_can(run, der, "verify")
    check_range("The length of a signed message", len(data), 0, MAX_MESSAGE_BYTES)
    if is_raw and isinstance(key, ec.EllipticCurvePublicKey):
        size = _field_bytes(key)
        if len(signature) != 2 * size:
            return False
        signature = utils.encode_dss_signature(*map(int.from_bytes, (signature[:size], signature[size:])))
    try:
        with failing_as(_failure("Verifying")):
            key.verify(signature, data, *_scheme(key, name, salt, padding.PSS.AUTO))
    except InvalidSignature:
        return False
    return True


@op("keypair.encrypt")
def encrypt(run: Computing, der: bytes, name: HashName | None, label: bytes, data: bytes) -> bytes:
    """OAEP, or without a hash the padding of PKCS #1."""
    key = _key_that_can(run, der, "encrypt")
    message = "error:0200006E:rsa routines::data too large for key size"
    with failing_as(OpError("ERR_OSSL_RSA_DATA_TOO_LARGE_FOR_KEY_SIZE", message)):
        return bytes(key.encrypt(data, _oaep(name, label) if name else padding.PKCS1v15()))


@op("keypair.decrypt")
def decrypt(run: Computing, der: bytes, name: HashName | None, label: bytes, data: bytes) -> bytes:
    key = _key_that_can(run, der, "decrypt")
    message = "error:02000079:rsa routines::oaep decoding error"
    with failing_as(OpError("ERR_OSSL_RSA_OAEP_DECODING_ERROR", message)):
        return bytes(key.decrypt(data, _oaep(name, label) if name else padding.PKCS1v15()))


@op("keypair.agree")
def agree(run: Computing, private_der: bytes, public_der: bytes) -> bytes:
    key = _key_that_can(run, private_der, "exchange")
    peer = keys.load(run, public_der)
    with failing_as(_failure("Deriving bits")):
        is_ec = isinstance(key, ec.EllipticCurvePrivateKey)
        return bytes(key.exchange(ec.ECDH(), peer) if is_ec else key.exchange(peer))


def _key_that_can(run: Computing, der: bytes, verb: str) -> Any:
    key = keys.load(run, der)
    if not hasattr(key, verb):
        message = "error:03000096:digital envelope routines::operation not supported for this keytype"
        raise OpError("ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE", message)
    return key


def _scheme(public: Any, name: HashName | None, salt: int | None, usual_salt: Any) -> tuple[object, ...]:
    """The arguments of `sign` and `verify` that follow the data."""
    if name is None:
        return ()
    algorithm = _algorithm(name)
    if not isinstance(public, rsa.RSAPublicKey):
        return (ec.ECDSA(utils.Prehashed(algorithm)),)
    if salt is None:
        return padding.PKCS1v15(), utils.Prehashed(algorithm)
    length = algorithm.digest_size if salt == _SALT_OF_DIGEST_LENGTH else usual_salt if salt < 0 else salt
    return padding.PSS(padding.MGF1(algorithm), length), utils.Prehashed(algorithm)


def _oaep(name: HashName, label: bytes) -> padding.OAEP:
    check_range("The length of a label", len(label), 0, MAX_MESSAGE_BYTES)
    return padding.OAEP(padding.MGF1(_algorithm(name)), _algorithm(name), label or None)


def _algorithm(name: HashName) -> Any:
    if name.startswith("shake") or not hasattr(hashes, name.upper()):
        raise Unsupported(f"The hash {name} with a key pair")
    return getattr(hashes, name.upper())()


def _field_bytes(key: ec.EllipticCurvePrivateKey | ec.EllipticCurvePublicKey) -> int:
    return (key.curve.key_size + 7) // 8


def _failure(doing: str) -> OpError:
    return OpError("ERR_CRYPTO_OPERATION_FAILED", f"{doing} failed")
