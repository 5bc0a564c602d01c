"""The two questions about a request: may it go to this host, and may that be at a private address?"""

from collections.abc import Sequence

from secure_exec_cli.gates.net.messages import HttpRequest
from secure_exec_cli.ops.consent import Consent
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.addresses import is_public
from secure_exec_cli.policy.network import CheckedUrl
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import AccessQuestion


def ask_about_url(run: RunContext, request: HttpRequest, override: str | None) -> Policy:
    """The policy for this one hop."""
    method, url = request.method, request.url
    facts = ["No rule allows it."]
    if override:
        facts.append(f"A header asks the server to treat it as {override}.")
    if request.body:
        facts.append(f"It sends a body of {len(request.body)} bytes.")
    question = AccessQuestion(
        kind="net",
        action=method,
        target=url.href,
        detail=" ".join(facts),
        scope=f"every request to {url.origin}",
        grant={"network": {"allow": [url.origin]}},
    )

    def allows(policy: Policy) -> bool:
        try:
            policy.network.check_url(method, url, override)
        except NetworkDenied:
            return False
        return True

    return run.get(Consent).policy_for(question, allows)


def ask_about_addresses(run: RunContext, checked: CheckedUrl, addresses: Sequence[str]) -> CheckedUrl:
    """`checked`, or the same request under a rule that lets it reach `addresses`."""
    method, url = checked.method, checked.url
    override = next((other for other in checked.rules if other != method), None)

    def under(policy: Policy, request: CheckedUrl | None = None) -> CheckedUrl | None:
        try:
            request = request or policy.network.check_url(method, url, override)
            policy.network.check_addresses(request, addresses)
        except NetworkDenied:
            return None
        return request

    if under(run.policy, checked):  # it may have been allowed once, so the run's own rules need not match it
        return checked
    private = ", ".join(address for address in addresses if not is_public(address))
    question = AccessQuestion(
        kind="net",
        action=method,
        target=url.href,
        detail=f"Its host resolves to a private address, on this machine or your own network: {private}",
        scope=f"every request to {url.origin}, at private addresses too",
        grant={"network": {"allow": [{"url": url.origin, "private": True}]}},
    )
    return under(run.get(Consent).policy_for(question, lambda policy: bool(under(policy)))) or checked
