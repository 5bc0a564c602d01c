"""Turning the guest's bytes into keys that are safe to hand to OpenSSL."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from cryptography.exceptions import InternalError, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, rsa, x448, x25519
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from secure_exec_cli.compute.computing import Computing
from secure_exec_cli.compute.offload import in_child
from secure_exec_cli.errors import OpError, Unsupported
from secure_exec_cli.ops.table import check_range

MAX_KEY_BYTES = 64 << 10
# One signature with a larger key would hold up the run's deadline.
MAX_RSA_BITS = 8192

# By their names in JWK.
CURVES: dict[str, ec.EllipticCurve] = {
    "P-256": ec.SECP256R1(),
    "P-384": ec.SECP384R1(),
    "P-521": ec.SECP521R1(),
    "secp256k1": ec.SECP256K1(),
}
OCTET_KEYS: dict[str, tuple[Any, Any]] = {
    "Ed25519": (ed25519.Ed25519PrivateKey, ed25519.Ed25519PublicKey),
    "Ed448": (ed448.Ed448PrivateKey, ed448.Ed448PublicKey),
    "X25519": (x25519.X25519PrivateKey, x25519.X25519PublicKey),
    "X448": (x448.X448PrivateKey, x448.X448PublicKey),
}

# Merely loading one of these keys can test huge numbers for primality.
_SLOW_OIDS = [
    bytes.fromhex(oid) for oid in ("06092a864886f70d010301", "06072a8648ce3e0201", "06072a8648ce380401")
]


def load(run: Computing, der: bytes) -> Any:
    """A key that is fit for use. Those that the VM used last are not checked again."""
    key = run.checked_keys.get(der)
    if key is None:
        key = parse(der)
        if isinstance(key, rsa.RSAPrivateKey):
            in_child(run, _check_primes, der)
        run.checked_keys.put(der, key)
    return key


def trust(run: Computing, der: bytes) -> bytes:
    """Remember a key that we made."""
    run.checked_keys.put(der, parse(der))
    return der


def parse(der: bytes) -> Any:
    """Quick, but an RSA private key is then fit only to be written out again."""
    check_range("The length of a key", len(der), 0, MAX_KEY_BYTES)
    if any(oid in der for oid in _SLOW_OIDS):
        raise Unsupported("A DSA or Diffie-Hellman key")
    with failing_as(unreadable_key()):
        key: Any = None
        with suppress(ValueError):
            key = serialization.load_der_public_key(der)
        key = key or serialization.load_der_private_key(der, None, unsafe_skip_rsa_key_validation=True)
    public = public_part(key)
    if not isinstance(public, rsa.RSAPublicKey):
        curve_name(public)
    elif public.key_size > MAX_RSA_BITS:
        raise Unsupported(f"An RSA key of more than {MAX_RSA_BITS} bits")
    return key


def is_private(key: Any) -> bool:
    return hasattr(key, "private_bytes")


def public_part(key: Any) -> Any:
    return key.public_key() if is_private(key) else key


def curve_name(public: Any) -> str:
    if isinstance(public, ec.EllipticCurvePublicKey):
        names = [name for name, curve in CURVES.items() if curve.name == public.curve.name]
    else:
        names = [name for name, (_, kind) in OCTET_KEYS.items() if isinstance(public, kind)]
    if not names:
        raise Unsupported("This type of key")
    return names[0]


def to_der(key: Any) -> bytes:
    if is_private(key):
        return bytes(key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption()))
    return bytes(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo))


def unreadable_key() -> OpError:
    return OpError("ERR_OSSL_UNSUPPORTED", "error:1E08010C:DECODER routines::unsupported")


@contextmanager
def failing_as(error: OpError) -> Iterator[None]:
    """Translate the library's many ways of refusing its input."""
    try:
        yield
    except (ValueError, TypeError, KeyError, OverflowError, InternalError, UnsupportedAlgorithm):
        raise error from None


def _check_primes(der: bytes) -> None:
    with failing_as(unreadable_key()):
        serialization.load_der_private_key(der, None)
