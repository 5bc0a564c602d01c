"""URLs in the one normal form that rules are matched against and requests are sent from."""

import re
from typing import NamedTuple

from secure_exec_cli.policy.addresses import is_address

DEFAULT_PORTS = {"http": 80, "https": 443}
MAX_URL_CHARS = 1 << 16

_MAX_NAME_CHARS = 253
_NAME = r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*"


class Url(NamedTuple):
    scheme: str
    host: str  # lower-case ASCII with no trailing dot; an IPv6 address has no brackets
    port: int
    path: str
    query: str  # with its "?", or empty

    @property
    def is_address(self) -> bool:
        return is_address(self.host)

    @property
    def bracketed_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    @property
    def authority(self) -> str:
        """The value of the `Host` header."""
        host = self.bracketed_host
        return host if self.port == DEFAULT_PORTS[self.scheme] else f"{host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    @property
    def href(self) -> str:
        return self.origin + self.path + self.query


def parse_url(text: str, base: Url | None = None) -> Url:
    """Parse as a browser does, dropping the fragment. A `ValueError` says why nothing can be sent there."""
    import ada_url

    if len(text) > MAX_URL_CHARS:
        raise ValueError(f"it is longer than {MAX_URL_CHARS} characters")
    try:
        parsed = ada_url.URL(text, base.href if base else None)
    except ValueError:
        raise ValueError("it is not a valid URL") from None
    scheme = parsed.protocol.removesuffix(":")
    if scheme not in DEFAULT_PORTS:
        raise ValueError("its scheme is not http or https")
    if parsed.username or parsed.password:
        raise ValueError("it holds credentials, which belong in a header")
    host = parsed.hostname.strip("[]").removesuffix(".")
    if not is_address(host) and not (len(host) <= _MAX_NAME_CHARS and re.fullmatch(_NAME, host)):
        raise ValueError("its host is not a valid name")
    port = int(parsed.port or DEFAULT_PORTS[scheme])
    if port == 0:
        raise ValueError("nothing can listen on port 0")
    query = parsed.search or ("?" if parsed.href.partition("#")[0].endswith("?") else "")
    return Url(scheme, host, port, parsed.pathname, query)
