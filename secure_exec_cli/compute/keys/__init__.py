"""Public-key cryptography. The guest keeps each key, as PKCS #8 or SPKI in DER, and passes it to every op."""

from secure_exec_cli.compute.keys import formats, operations

__all__ = ["formats", "operations"]
