"""The network gate, as pure decisions. Nothing here looks up a name or opens a socket.

A request passes twice: `check_url` before its name is looked up, and `check_addresses` on the answers.
"""

from collections.abc import Sequence
from typing import Final, NamedTuple, final

from secure_exec_cli.policy import network_denials as denials
from secure_exec_cli.policy.addresses import is_local, is_loopback, is_public
from secure_exec_cli.policy.network_rules import NetworkRule
from secure_exec_cli.policy.url_paths import RequestPath
from secure_exec_cli.policy.urls import Url

_PROOF = object()


class _Checked:
    def __init__(self, proof: object) -> None:
        if proof is not _PROOF:
            raise TypeError(f"Only a check of NetworkPolicy makes a {type(self).__name__}")


@final
class CheckedUrl(_Checked):
    """A request that the policy allows. A connection sends nothing else."""

    def __init__(self, proof: object, method: str, url: Url, rules: dict[str, NetworkRule]) -> None:
        super().__init__(proof)
        self.method: Final = method
        self.url: Final = url
        self.rules: Final = rules  # the one that allows each method which the server may obey
        self.rule: Final = rules[method]


@final
class CheckedAddresses(_Checked):
    """Where a request may connect. No socket opens to anywhere else."""

    def __init__(self, proof: object, addresses: Sequence[str], port: int) -> None:
        super().__init__(proof)
        self.addresses: Final = tuple(addresses)
        self.port: Final = port


class NetworkPolicy(NamedTuple):
    allow: tuple[NetworkRule, ...] = ()
    deny: tuple[NetworkRule, ...] = ()
    ca_file: str | None = None
    proxy: Url | None = None

    def check_url(self, method: str, url: Url, override: str | None = None) -> CheckedUrl:
        """A server may obey either `method` or its `override`, so both must pass, here and on addresses."""
        path = RequestPath(url)
        rules = {each: self._check_method(each, url, path) for each in (method, override or method)}
        return CheckedUrl(_PROOF, method, url, rules)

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
        return CheckedAddresses(_PROOF, addresses, url.port)

    def proxy_for(self, url: Url) -> Url | None:
        """A rule for loopback means this machine, so it never leads to the machine of a proxy."""
        return None if self.proxy and is_local(url.host) and not is_local(self.proxy.host) else self.proxy

    def check_proxy_addresses(self, checked: CheckedUrl, addresses: Sequence[str]) -> CheckedAddresses:
        """The policy names its proxy, so that may be anywhere. The rules are about what lies behind it."""
        proxy = self.proxy_for(checked.url)
        assert proxy is not None
        return CheckedAddresses(_PROOF, addresses, proxy.port)

    def is_confidential(self, url: Url) -> bool:
        """Whether nobody on the way to `url` can read a request."""
        return url.scheme == "https" or (is_local(url.host) and not self.proxy_for(url))

    def _check_method(self, method: str, url: Url, path: RequestPath) -> NetworkRule:
        for rule in self.deny:
            if rule.matches(method, url, path):
                raise denials.in_deny(method, url, rule)
        if matches := [rule for rule in self.allow if rule.matches(method, url, path)]:
            return max(matches, key=lambda rule: rule.private)
        raise denials.not_in_allow(method, url, path, self.allow)
