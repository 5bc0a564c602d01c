"""The words of the network gate's denials: the target, the reason and the cure. Nothing here decides.

A message never shows an address that a name resolved to: the snippet could map a private network.
"""

from collections.abc import Sequence

from secure_exec_cli.errors import AccessDenied
from secure_exec_cli.policy.network_rules import NetworkRule
from secure_exec_cli.policy.url_paths import ANY_SEGMENT, RequestPath, escape_wildcards, is_plain
from secure_exec_cli.policy.urls import Url

_MAX_SHOWN_CHARS = 300


class NetworkDenied(AccessDenied):
    """It has either the `rule` that denied, or the `grant` that would allow: an entry of `allow`, in TOML."""

    def __init__(
        self, method: str, url: Url, reason: str, *, rule: str | None = None, grant: str = ""
    ) -> None:
        target = url.href if len(url.href) <= _MAX_SHOWN_CHARS else f"{url.href[:_MAX_SHOWN_CHARS]}..."
        cure = (
            f"add to the policy: [network] allow = [{grant}]" if grant else "remove that rule from the policy"
        )
        message = f"Network access denied for {method} {target}: {reason}. To allow it, {cure}"
        super().__init__(message, name="TypeError")
        self.method = method
        self.rule = rule


def in_deny(method: str, url: Url, rule: NetworkRule) -> NetworkDenied:
    return NetworkDenied(method, url, f'it matches "{rule.text}" in network.deny', rule=rule.text)


def not_in_allow(method: str, url: Url, path: RequestPath, allow: Sequence[NetworkRule]) -> NetworkDenied:
    reason, grant = "no rule allows it", f'"{url.authority}"'
    if near := [rule for rule in allow if rule.covers_host(url) and rule.covers_port(url)]:
        # The policy narrows this host on purpose, so the cure is narrow too.
        prefix = url.origin + escape_wildcards(url.path)
        if path.lenient is None:
            reason, prefix = 'its path holds an encoded "..", which no path prefix allows', url.origin
        elif len(prefix) > _MAX_SHOWN_CHARS:
            prefix = url.origin
        elif any(_has_doubt_at_wildcard(rule, url) for rule in near if ANY_SEGMENT in rule.pattern):
            reason += ', and "*" takes no segment that is empty or holds ";" or an encoded "/", "?" or "#"'
        is_exact = prefix != url.origin and not url.path.endswith("//") and all(rule.exact for rule in near)
        grant = NetworkRule(prefix, deny=False, methods=(method.upper(),), exact=is_exact).as_toml()
    return NetworkDenied(method, url, reason, grant=grant)


def address_in_deny(method: str, url: Url, rule: NetworkRule) -> NetworkDenied:
    reason = f'{url.host} resolves to an address that matches "{rule.text}" in network.deny'
    return NetworkDenied(method, url, reason, rule=rule.text)


def address_not_public(method: str, url: Url, granted: NetworkRule) -> NetworkDenied:
    reason = f"{url.host} resolves to an address that is not public"
    return NetworkDenied(method, url, reason, grant=granted._replace(private=True).as_toml())


def _has_doubt_at_wildcard(rule: NetworkRule, url: Url) -> bool:
    pairs = zip(rule.pattern, url.path.split("/")[1:], strict=False)
    return any(wanted is ANY_SEGMENT and not is_plain(segment) for wanted, segment in pairs)
