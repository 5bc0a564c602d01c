"""Making keys, and moving them between DER, PEM and JWK."""

import base64
import re
from typing import Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

from secure_exec_cli.compute.computing import Computing
from secure_exec_cli.compute.keys import keys
from secure_exec_cli.compute.keys.keys import CURVES, OCTET_KEYS, failing_as, to_der, unreadable_key
from secure_exec_cli.compute.offload import in_child
from secure_exec_cli.errors import OpError, Unsupported
from secure_exec_cli.ops.table import check_range, op

_PEM = re.compile(rb"-----BEGIN ((?:[A-Z]+ )?(?:PUBLIC|PRIVATE) KEY|CERTIFICATE)-----\s*\n([^-]*)")
_RSA_FIELDS = {"d": "d", "p": "p", "q": "q", "dp": "dmp1", "dq": "dmq1", "qi": "iqmp"}


@op("keypair.generate_rsa")
def generate_rsa(run: Computing, bits: int, exponent: int) -> bytes:
    if not 1024 <= bits <= keys.MAX_RSA_BITS or exponent not in (3, 65537):
        raise Unsupported(f"Generating an RSA key of {bits} bits with the exponent {exponent}")
    return keys.trust(run, in_child(run, _generate_rsa, bits, exponent))


@op("keypair.generate")
def generate(run: Computing, curve: str) -> bytes:
    if curve in CURVES:
        return to_der(ec.generate_private_key(CURVES[curve]))
    if curve in OCTET_KEYS:
        return to_der(OCTET_KEYS[curve][0].generate())
    raise Unsupported(f"The curve {curve[:80]}")


@op("keypair.read")
def read(run: Computing, data: bytes, is_pem: bool, passphrase: bytes | None) -> bytes:
    """The DER of a key in any of the usual structures, or of the key in a certificate."""
    check_range("The length of a key", len(data), 0, keys.MAX_KEY_BYTES)
    if (b"ENCRYPTED" in data) if is_pem else passphrase:
        if passphrase is None:
            message = "error:07880109:common libcrypto routines::interrupted or cancelled"
            raise OpError("ERR_OSSL_CRYPTO_INTERRUPTED_OR_CANCELLED", message)
        data = in_child(run, _decrypt, data, is_pem, passphrase)  # the key chooses the work of its own KDF
    elif is_pem:
        data = _from_pem(run, data)
    return to_der(keys.parse(data))


@op("keypair.write")
def write(
    run: Computing,
    der: bytes,
    is_private: bool,
    is_traditional: bool,
    is_pem: bool,
    passphrase: bytes | None,
) -> bytes:
    """The traditional structures are PKCS #1 and SEC 1. A passphrase means AES-256-CBC."""
    key = keys.parse(der)
    encoding = Encoding.PEM if is_pem else Encoding.DER
    with failing_as(OpError("ERR_CRYPTO_OPERATION_FAILED", "Failed to encode the key")):
        if not (is_private and keys.is_private(key)):
            public = PublicFormat.PKCS1 if is_traditional else PublicFormat.SubjectPublicKeyInfo
            return bytes(keys.public_part(key).public_bytes(encoding, public))
        private = PrivateFormat.TraditionalOpenSSL if is_traditional else PrivateFormat.PKCS8
        if passphrase is None:
            return bytes(key.private_bytes(encoding, private, serialization.NoEncryption()))
        return bytes(key.private_bytes(encoding, private, serialization.BestAvailableEncryption(passphrase)))


@op("keypair.to_jwk")
def to_jwk(run: Computing, der: bytes) -> dict[str, str]:
    key = keys.parse(der)
    public, is_private = keys.public_part(key), keys.is_private(key)
    if isinstance(public, rsa.RSAPublicKey):
        numbers = public.public_numbers()
        jwk = {"kty": "RSA", "n": _encode_number(numbers.n), "e": _encode_number(numbers.e)}
        for field, name in _RSA_FIELDS.items() if is_private else ():
            jwk[field] = _encode_number(getattr(key.private_numbers(), name))
        return jwk
    curve = keys.curve_name(public)
    if curve in OCTET_KEYS:
        secret = {"d": _encode(key.private_bytes_raw())} if is_private else {}
        return {"crv": curve, **secret, "x": _encode(public.public_bytes_raw()), "kty": "OKP"}
    point, size = public.public_numbers(), (public.curve.key_size + 7) // 8
    secret = {"d": _encode_number(key.private_numbers().private_value, size)} if is_private else {}
    x, y = _encode_number(point.x, size), _encode_number(point.y, size)
    return {"kty": "EC", "x": x, "y": y, "crv": curve, **secret}


@op("keypair.from_jwk")
def from_jwk(run: Computing, jwk: dict[str, str]) -> bytes:
    """A key on a curve may have just its "d", or in place of "x" and "y" an encoded "point"."""
    check_range("The length of a key", sum(map(len, jwk.values())), 0, keys.MAX_KEY_BYTES)
    kind = jwk.get("kty", "")[:8]
    with failing_as(OpError("ERR_CRYPTO_INVALID_JWK", f"Invalid JWK {kind} key", name="TypeError")):
        return to_der({"RSA": _rsa_key, "EC": _ec_key, "OKP": _octet_key}[kind](jwk))


def _rsa_key(jwk: dict[str, str]) -> Any:
    public = rsa.RSAPublicNumbers(_decode_number(jwk["e"]), _decode_number(jwk["n"]))
    if "d" not in jwk:
        return public.public_key()
    secrets = {name: _decode_number(jwk[field]) for field, name in _RSA_FIELDS.items()}
    numbers = rsa.RSAPrivateNumbers(**secrets, public_numbers=public)
    return numbers.private_key(unsafe_skip_rsa_key_validation=True)  # `keys.load` checks it before any use


def _ec_key(jwk: dict[str, str]) -> Any:
    curve = CURVES[jwk["crv"]]
    if "point" in jwk:
        return ec.EllipticCurvePublicKey.from_encoded_point(curve, _decode(jwk["point"]))
    if "x" not in jwk:
        return ec.derive_private_key(_decode_number(jwk["d"]), curve)
    public = ec.EllipticCurvePublicNumbers(_decode_number(jwk["x"]), _decode_number(jwk["y"]), curve)
    if "d" not in jwk:
        return public.public_key()
    return ec.EllipticCurvePrivateNumbers(_decode_number(jwk["d"]), public).private_key()


def _octet_key(jwk: dict[str, str]) -> Any:
    private, public = OCTET_KEYS[jwk["crv"]]
    if "d" in jwk:
        return private.from_private_bytes(_decode(jwk["d"]))
    return public.from_public_bytes(_decode(jwk["x"]))


def _from_pem(run: Computing, pem: bytes) -> bytes:
    if not (match := _PEM.search(pem)):
        raise unreadable_key()
    with failing_as(unreadable_key()):
        der = base64.b64decode(match[2])
    return in_child(run, _certified_key, der) if match[1] == b"CERTIFICATE" else der


def _certified_key(der: bytes) -> bytes:
    from cryptography import x509

    with failing_as(unreadable_key()):
        return to_der(x509.load_der_x509_certificate(der).public_key())


def _decrypt(data: bytes, is_pem: bool, passphrase: bytes) -> bytes:
    load = serialization.load_pem_private_key if is_pem else serialization.load_der_private_key
    with failing_as(OpError("ERR_OSSL_BAD_DECRYPT", "error:1C800064:Provider routines::bad decrypt")):
        return to_der(load(data, passphrase, unsafe_skip_rsa_key_validation=True))


def _generate_rsa(bits: int, exponent: int) -> bytes:
    return to_der(rsa.generate_private_key(exponent, bits))


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def _decode(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def _encode_number(number: int, size: int = 0) -> str:
    return _encode(number.to_bytes(size or (number.bit_length() + 7) // 8))


def _decode_number(text: str) -> int:
    return int.from_bytes(_decode(text))
