"""The network gate, as pure decisions. Nothing here looks up a name or opens a socket.

A request passes twice: `check_url` before its name is looked up, and `check_addresses` on the answers.
"""

from collections.abc import Sequence
from typing import NamedTuple

from secure_exec_cli.policy import network_denials as denials
from secure_exec_cli.policy.addresses import is_loopback, is_public
from secure_exec_cli.policy.network_rules import NetworkRule, RequestPath
from secure_exec_cli.policy.urls import Url


class CheckedUrl(NamedTuple):
    """A request that the policy allows. Only `check_url` makes one, and nothing else can be sent."""

    method: str
    url: Url
    rules: dict[str, NetworkRule]  # the one that allows each method which the server may obey

    @property
    def rule(self) -> NetworkRule:
        return self.rules[self.method]


class CheckedAddresses(NamedTuple):
    """Where a request may connect. Only this file makes one, and no socket opens to anywhere else."""

    addresses: tuple[str, ...]
    port: int


class NetworkPolicy(NamedTuple):
    allow: tuple[NetworkRule, ...] = ()
    deny: tuple[NetworkRule, ...] = ()
    ca_file: str | None = None

    def check_url(self, method: str, url: Url, override: str | None = None) -> CheckedUrl:
        """A server may obey either `method` or its `override`, so both must pass, here and on addresses."""
        path = RequestPath(url)
        rules = {each: self._check_method(each, url, path) for each in (method, override or method)}
        return CheckedUrl(method, url, rules)

    def check_addresses(self, checked: CheckedUrl, addresses: Sequence[str]) -> CheckedAddresses:
        """One bad answer refuses them all."""
        url, path = checked.url, RequestPath(checked.url)
        for method, granted in checked.rules.items():
            for address in addresses:
                for rule in self.deny:
                    if rule.matches_address(method, url, path, address):
                        raise denials.address_in_deny(method, url, rule)
                is_named = address == url.host or (url.host == "localhost" and is_loopback(address))
                if not (granted.private or is_named or is_public(address)):
                    raise denials.address_not_public(method, url, granted)
        return CheckedAddresses(tuple(addresses), url.port)

    def _check_method(self, method: str, url: Url, path: RequestPath) -> NetworkRule:
        for rule in self.deny:
            if rule.matches(method, url, path):
                raise denials.in_deny(method, url, rule)
        if matches := [rule for rule in self.allow if rule.matches(method, url, path)]:
            return max(matches, key=lambda rule: rule.private)
        raise denials.not_in_allow(method, url, path, self.allow)
