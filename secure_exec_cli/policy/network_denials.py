"""The words of the network gate's denials: the target, the reason and the cure. Nothing here decides.

A message never shows an address that a name resolved to: the snippet could map a private network.
"""

from collections.abc import Sequence

from secure_exec_cli.errors import AccessDenied
from secure_exec_cli.policy.network_rules import NetworkRule, RequestPath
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
    if any(rule.covers_host(url) and rule.covers_port(url) for rule in allow):
        # The policy narrows this host on purpose, so the cure is narrow too.
        prefix = url.origin + url.path
        if path.lenient is None:
            reason, prefix = 'its path holds an encoded "..", which no path prefix allows', url.origin
        elif "*" in url.path or len(prefix) > _MAX_SHOWN_CHARS:
            prefix = url.origin
        grant = f'{{ url = "{prefix}", methods = ["{method.upper()}"] }}'
    return NetworkDenied(method, url, reason, grant=grant)


def address_in_deny(method: str, url: Url, rule: NetworkRule) -> NetworkDenied:
    reason = f'{url.host} resolves to an address that matches "{rule.text}" in network.deny'
    return NetworkDenied(method, url, reason, rule=rule.text)


def address_not_public(method: str, url: Url, granted: NetworkRule) -> NetworkDenied:
    methods = ", ".join(f'"{name}"' for name in granted.methods or ())
    keys = f"methods = [{methods}], private = true" if methods else "private = true"
    reason = f"{url.host} resolves to an address that is not public"
    return NetworkDenied(method, url, reason, grant=f'{{ url = "{granted.text}", {keys} }}')
