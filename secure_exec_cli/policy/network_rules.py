"""One entry of `network.allow` or `network.deny`: what it matches."""

from typing import NamedTuple

from secure_exec_cli.policy.addresses import may_reach
from secure_exec_cli.policy.url_paths import Pattern, RequestPath
from secure_exec_cli.policy.urls import DEFAULT_PORTS, Url

HTTP_TOKEN = r"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
# CONNECT opens a tunnel, and the other two echo the request's headers.
REFUSED_METHODS = ("CONNECT", "TRACE", "TRACK")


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
    pattern: Pattern = ()  # `path`, as it is matched
    exact: bool = False  # whether `path` is the whole path, and not a prefix

    def matches(self, method: str, url: Url, path: RequestPath) -> bool:
        return (
            self.covers_host(url)
            and self.covers_port(url)
            and self.covers_method(method)
            and self.covers_path(path)
        )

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

    def covers_method(self, method: str) -> bool:
        return self.methods is None or method.upper() in self.methods

    def covers_path(self, path: RequestPath) -> bool:
        if not self.path and not self.exact:
            return True
        # Where servers may read a path in different ways, doubt counts against the request.
        if self.deny:
            return path.may_fit(self.pattern, exact=self.exact)
        return path.surely_fits(self.pattern, exact=self.exact)

    def as_written(self) -> str | dict[str, object]:
        """The value that `read_rule` turns into this rule."""
        table: dict[str, object] = {"url": self.text}
        if self.methods is not None:
            table["methods"] = list(self.methods)
        if self.exact:
            table["exact"] = True
        if self.private:
            table["private"] = True
        return table if len(table) > 1 else self.text

    def as_toml(self) -> str:
        """The same as text. No part of a rule holds a backslash or a control character."""
        url = '"' + self.text.replace('"', '\\"') + '"'
        methods = ", ".join(f'"{name}"' for name in self.methods or ())
        keys = [f"methods = [{methods}]"] if methods else []
        keys += ["exact = true"] * self.exact + ["private = true"] * self.private
        return f"{{ url = {url}, {', '.join(keys)} }}" if keys else url
