"""Whom TLS trusts, and its failures under Node's names."""

import functools
import glob
import os
import ssl
from ipaddress import ip_address
from typing import Any

from secure_exec_cli.errors import OpError
from secure_exec_cli.policy.addresses import is_address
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
}
_UNKNOWN_ISSUER = (2, 19, 20, 21)
# Where systems keep their authorities, for a Python that was built to look elsewhere. `truststore` knows
# these too, but it holds one lock through each handshake, so a silent server would stall every other run.
_SYSTEM_BUNDLES = (
    "/etc/ssl/cert.pem",  # macOS, Alpine
    "/etc/ssl/certs/ca-certificates.crt",  # Debian
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  # Red Hat
    "/etc/ssl/ca-bundle.pem",  # SUSE
)

# Loading the system's authorities takes tens of milliseconds, which a burst of requests should pay once.
_loading = ProcessLock()


def context(ca_file: str | None) -> ssl.SSLContext:
    """Trusts the system's authorities, and those in `ca_file`. `check_name` must follow its handshake."""
    try:
        with _loading:
            return _load(ca_file, os.stat(ca_file).st_mtime_ns if ca_file else 0)
    except OSError:
        raise OpError(
            "ERR_TLS_CA_FILE", "network.ca_file is not a readable file of PEM certificates"
        ) from None


def check_name(sock: ssl.SSLSocket, host: str) -> None:
    """Match the verified certificate's names as Node does. OpenSSL's wildcards cover no label with a `_`."""
    certificate: Any = sock.getpeercert()
    listed = certificate.get("subjectAltName", ())
    if is_address(host):
        addresses = [name for kind, name in listed if kind == "IP Address" and is_address(name)]
        is_named = ip_address(host) in map(ip_address, addresses)
    else:
        names = [name for kind, name in listed if kind == "DNS"]
        common = [name for part in certificate["subject"] for key, name in part if key == "commonName"]
        is_named = any(_covers(name, host) for name in names or common)
    if not is_named:
        message = f"The certificate of {host} was refused: it is not valid for that name"
        raise OpError("ERR_TLS_CERT_ALTNAME_INVALID", message)


def as_node_error(error: ssl.SSLError, host: str) -> OpError:
    if isinstance(error, ssl.SSLCertVerificationError):
        code = _VERIFY_CODES.get(error.verify_code, "CERT_REJECTED")
        if error.verify_code in _UNKNOWN_ISSUER and not (_has_own_authorities() or _system_bundle()):
            cause = "this machine's Python has no certificate authorities"
            cure = (
                "Install the system's CA certificates, or name a bundle in network.ca_file or SSL_CERT_FILE"
            )
            return OpError(code, f"TLS with {host} cannot be verified, since {cause}. {cure}")
        return OpError(code, f"The certificate of {host} was refused: {error.verify_message}")
    reason = getattr(error, "reason", None) or "FAILED"
    return OpError(f"ERR_SSL_{reason}", f"TLS with {host} failed: {reason.lower().replace('_', ' ')}")


@functools.lru_cache(maxsize=8)
def _load(ca_file: str | None, version: int) -> ssl.SSLContext:
    # Not `create_default_context`, which from Python 3.13 refuses private authorities that Node accepts.
    loaded = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    loaded.minimum_version = ssl.TLSVersion.TLSv1_2
    loaded.set_alpn_protocols(["http/1.1"])
    loaded.check_hostname = False
    loaded.load_default_certs()
    if not _has_own_authorities() and (bundle := _system_bundle()):
        loaded.load_verify_locations(bundle)
    if ca_file:
        loaded.load_verify_locations(ca_file)
    return loaded


def _has_own_authorities() -> bool:
    paths = ssl.get_default_verify_paths()  # each is `None` unless it exists
    has_file = paths.cafile and os.path.getsize(paths.cafile)
    return bool(has_file or (paths.capath and glob.glob("*.[0-9]", root_dir=paths.capath)))


def _system_bundle() -> str | None:
    if os.environ.keys() & {"SSL_CERT_FILE", "SSL_CERT_DIR"}:  # whoever set these chose whom to trust
        return None
    return next(filter(os.path.isfile, _SYSTEM_BUNDLES), None)


def _covers(name: str, host: str) -> bool:
    """A name may have one `*`, in its first label, if that is not punycode and two more follow."""
    first, _, domain = name.lower().removesuffix(".").partition(".")
    label, _, host_domain = host.partition(".")
    if domain != host_domain or not name.isascii():
        return False
    if first.count("*") != 1 or "xn--" in first or "." not in domain:
        return first == label
    prefix, suffix = first.split("*")
    return label.startswith(prefix) and label.removeprefix(prefix).endswith(suffix)
