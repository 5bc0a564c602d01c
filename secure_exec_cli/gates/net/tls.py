"""Whom TLS trusts, and its failures under Node's names."""

import functools
import os
import ssl

from secure_exec_cli.errors import OpError
from secure_exec_cli.system.threads import ProcessLock

# By OpenSSL's X509_V_ERR_* number.
_VERIFY_CODES = {
    2: "UNABLE_TO_GET_ISSUER_CERT",
    7: "CERT_SIGNATURE_FAILURE",
    9: "CERT_NOT_YET_VALID",
    10: "CERT_HAS_EXPIRED",
    18: "DEPTH_ZERO_SELF_SIGNED_CERT",
    19: "SELF_SIGNED_CERT_IN_CHAIN",
    20: "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
    21: "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
    62: "ERR_TLS_CERT_ALTNAME_INVALID",
    64: "ERR_TLS_CERT_ALTNAME_INVALID",
}

# Loading the system's authorities takes tens of milliseconds, which a burst of requests should pay once.
_loading = ProcessLock()


def context(ca_file: str | None) -> ssl.SSLContext:
    """Trusts the system's authorities, and those in `ca_file`."""
    try:
        with _loading:
            return _load(ca_file, os.stat(ca_file).st_mtime_ns if ca_file else 0)
    except OSError:
        raise OpError(
            "ERR_TLS_CA_FILE", "network.ca_file is not a readable file of PEM certificates"
        ) from None


def as_node_error(error: ssl.SSLError, host: str) -> OpError:
    if isinstance(error, ssl.SSLCertVerificationError):
        code = _VERIFY_CODES.get(error.verify_code, "CERT_REJECTED")
        return OpError(code, f"The certificate of {host} was refused: {error.verify_message}")
    reason = getattr(error, "reason", None) or "FAILED"
    return OpError(f"ERR_SSL_{reason}", f"TLS with {host} failed: {reason.lower().replace('_', ' ')}")


@functools.lru_cache(maxsize=8)
def _load(ca_file: str | None, version: int) -> ssl.SSLContext:
    # Not `create_default_context`, which from Python 3.13 refuses private authorities that Node accepts.
    loaded = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    loaded.minimum_version = ssl.TLSVersion.TLSv1_2
    loaded.set_alpn_protocols(["http/1.1"])
    loaded.load_default_certs()
    if ca_file:
        loaded.load_verify_locations(ca_file)
    return loaded
