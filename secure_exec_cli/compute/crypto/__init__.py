"""The ops of node:crypto and Web Crypto. Those that need `cryptography` import it on first use."""

from secure_exec_cli.compute.crypto import ciphers, derivation, hashes

__all__ = ["ciphers", "derivation", "hashes"]
