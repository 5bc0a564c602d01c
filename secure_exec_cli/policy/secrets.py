"""Where a secret may go. These decisions are pure, and nothing here ever holds a secret's value."""

from typing import NamedTuple

from secure_exec_cli.policy.network import NetworkPolicy
from secure_exec_cli.policy.network_rules import NetworkRule
from secure_exec_cli.policy.url_paths import RequestPath
from secure_exec_cli.policy.urls import Url


class Secret(NamedTuple):
    name: str
    from_env: str | None  # exactly one of these two is set
    from_file: str | None  # absolute, with its links as written
    hosts: tuple[NetworkRule, ...]

    @property
    def placeholder(self) -> str:
        """What the snippet sees. No URL or JSON encoder changes it, and none is a part of another."""
        return f"secure-exec-secret-{self.name}-placeholder"

    def rule_for(self, method: str, url: Url, network: NetworkPolicy) -> NetworkRule | None:
        """The rule that lets the value go in a header of this request. The network gate has its own say."""
        path = RequestPath(url)
        rule = next((rule for rule in self.hosts if rule.matches(method, url, path)), None)
        return rule if network.is_confidential(url) else None

    def is_known_to(self, url: Url) -> bool:
        """Whether this host may have been given the value, on any port or path, and so could echo it."""
        return any(rule.covers_host(url) for rule in self.hosts)


Secrets = tuple[Secret, ...]
