"""URLs in the one normal form that rules are matched against and requests are sent from."""

import re
from typing import NamedTuple

from secure_exec_cli.policy.addresses import is_address

DEFAULT_PORTS = {"http": 80, "https": 443}
MAX_URL_CHARS = 1 << 16

_MAX_NAME_CHARS = 253
_MAX_DECODINGS = 4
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


def literal_segments(path: str) -> tuple[str, ...]:
    """The segments of `path` as the standard reads them: an encoded slash stays inside its segment."""
    return tuple(_percent_decode(segment) for segment in path.split("/")[1:])


def lenient_segments(path: str) -> tuple[str, ...] | None:
    """The segments that the most forgiving server might see, or `None` if one might step up a level.

    Servers and their proxies decode more than once, take a backslash for a slash, merge slashes,
    drop `;parameters` and ignore case. The URL parser has already resolved every honest `..`.
    """
    for _ in range(_MAX_DECODINGS):
        path, encoded = _percent_decode(path), path
        if path == encoded:
            break
    else:
        return None
    parts = re.split(r"[/\\]", path.lower())
    segments = [re.split(r"[;?#\0]", part, maxsplit=1)[0].strip() for part in parts]
    if ".." in segments:
        return None
    return tuple(segment for segment in segments if segment not in ("", "."))


def _percent_decode(text: str) -> str:
    """One character for each byte, so that bytes which are not UTF-8 stay distinct."""
    return re.sub(r"%([0-9A-Fa-f]{2})", lambda match: chr(int(match[1], 16)), text)
