"""One entry of `network.allow` or `network.deny`: what it matches."""

from functools import cached_property
from typing import NamedTuple

from secure_exec_cli.policy.addresses import may_reach
from secure_exec_cli.policy.urls import DEFAULT_PORTS, Url, lenient_segments, literal_segments

HTTP_TOKEN = r"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
# CONNECT opens a tunnel, and the other two echo the request's headers.
REFUSED_METHODS = ("CONNECT", "TRACE", "TRACK")


class RequestPath:
    """A request's path, decoded at most once however many rules ask, since a long one is slow."""

    def __init__(self, url: Url) -> None:
        self._text = url.path

    @cached_property
    def lenient(self) -> tuple[str, ...] | None:
        return lenient_segments(self._text)

    @cached_property
    def literal(self) -> tuple[str, ...]:
        return literal_segments(self._text)


class NetworkRule(NamedTuple):
    text: str  # as written, for messages and the access log
    deny: bool
    host: str = ""
    subdomains: bool = False
    block: str | None = None  # in `deny`, the range that an address rule covers
    scheme: str | None = None
    port: int | None = None  # `None` is the scheme's default port in `allow`, and every port in `deny`
    path: str = ""  # with no trailing slash
    methods: tuple[str, ...] | None = None
    private: bool = False

    def matches(self, method: str, url: Url, path: RequestPath) -> bool:
        return self.covers_host(url) and self.covers_port(url) and self._covers_request(method, path)

    def matches_address(self, method: str, url: Url, path: RequestPath, address: str) -> bool:
        """Whether the rule matches once the name in `url` has resolved to `address`."""
        return self.block is not None and self.matches(method, url._replace(host=address), path)

    def covers_host(self, url: Url) -> bool:
        if self.block is not None:
            return url.is_address and may_reach(url.host, self.block)
        if self.subdomains:
            return not url.is_address and url.host.endswith(f".{self.host}")
        return url.host == self.host

    def covers_port(self, url: Url) -> bool:
        if self.scheme not in (None, url.scheme):
            return False
        if self.port is None:
            return self.deny or url.port == DEFAULT_PORTS[url.scheme]
        return url.port == self.port

    def _covers_request(self, method: str, path: RequestPath) -> bool:
        if self.methods is not None and method.upper() not in self.methods:
            return False
        if not self.path:
            return True
        # Where servers may read a path in different ways, doubt counts against the request.
        if path.lenient is None:
            return self.deny
        if self.deny:
            return _starts_with(path.lenient, lenient_segments(self.path) or ())
        return _starts_with(path.literal, literal_segments(self.path))

    def as_written(self) -> str | dict[str, object]:
        """The value that `read_rule` turns into this rule."""
        table: dict[str, object] = {"url": self.text}
        if self.methods is not None:
            table["methods"] = list(self.methods)
        if self.private:
            table["private"] = True
        return table if len(table) > 1 else self.text


def _starts_with(segments: tuple[str, ...], prefix: tuple[str, ...]) -> bool:
    return segments[: len(prefix)] == prefix
