"""The ops of node:crypto and Web Crypto. Ciphers are an area apart: `cryptography` loads slowly."""

from secure_exec_cli.compute.crypto import derivation, hashes

__all__ = ["derivation", "hashes"]
