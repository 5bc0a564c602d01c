"""What the gates say of a probe. No verdict depends on this machine's files, variables or secrets."""

import contextlib
import os
from collections.abc import Callable
from functools import cached_property
from typing import Self

from secure_exec_cli.advice.explain import explain_package_path
from secure_exec_cli.advice.idle_gates import Explanation, idle_run
from secure_exec_cli.advice.model_disk import ModelDisk
from secure_exec_cli.errors import AccessDenied
from secure_exec_cli.gates.functions.gather import gather
from secure_exec_cli.gates.functions.interface import Collection
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.policy.expectations import Probe
from secure_exec_cli.policy.grants import find_tool
from secure_exec_cli.policy.mounts import Action
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.policy.urls import Url, parse_url
from secure_exec_cli.result import AccessKind


class Gates(contextlib.ExitStack):
    """Use it in a `with` block. Host paths are taken as written, unless `resolve` follows their links."""

    def __init__(self, policy: Policy, resolve: Callable[[str], str] = os.path.normpath) -> None:
        super().__init__()
        self.policy = policy
        self._resolve = resolve

    def __enter__(self) -> Self:
        return self

    def explain(self, probe: Probe) -> Explanation:
        match probe.action:
            case "read" | "write":
                action: Action = "read" if probe.action == "read" else "write"
                of_packages = explain_package_path(self.policy, action, probe.target)
                return of_packages or self._disk.explain(action, probe.target)
            case "call":
                return self._call(probe)
            case "env":
                return self._variable(probe)
            case "run":
                tool = find_tool(self.policy.tools, probe.target)
                return _by_rule("tool", probe, tool.key if tool else None, "[tools]")
            case _:
                return self._request(probe)

    def _request(self, probe: Probe) -> Explanation:
        network, url = self.policy.network, parse_url(probe.target)
        try:
            checked = network.check_url(probe.action, url)
            if address := known_address(url):
                network.check_addresses(checked, [address])
        except NetworkDenied as denial:
            return Explanation("net", probe.action, probe.target, False, denial.rule, denial.message)
        if not probe.secret:
            return _by_rule("net", probe, checked.rule.text, "network.allow")
        secrets = (secret for secret in self.policy.secrets if secret.name == probe.secret)
        rule = next((secret.rule_for(probe.action, url, network) for secret in secrets), None)
        answer = _by_rule("net", probe, rule.text if rule else None, f"secrets.{probe.secret}.hosts")
        if not network.is_confidential(url):
            return answer._replace(reason="A secret travels only over https, or straight to loopback.")
        return answer

    def _call(self, probe: Probe) -> Explanation:
        name, _, member = probe.target.partition(".")
        function = None
        if collection := self._collections.get(name):
            with contextlib.suppress(AccessDenied):
                function = collection.functions_without_asking(idle_run(self.policy, AccessLog())).get(member)
        return _by_rule("function", probe, function.rule if function else None, "[functions] or [mcp]")

    def _variable(self, probe: Probe) -> Explanation:
        name = probe.target
        if any(secret.name == name for secret in self.policy.secrets):
            reason = "The snippet can read the secret's placeholder there, but never its value."
            return Explanation("env", "read", name, True, f"secrets.{name}", reason)
        is_given = name in self.policy._environment_on({name: ""})
        return _by_rule("env", probe, f"env: {name}" if is_given else None, "[env]")

    @cached_property
    def _collections(self) -> dict[str, Collection]:
        return gather(self.policy, None)

    @cached_property
    def _disk(self) -> ModelDisk:
        return self.enter_context(contextlib.closing(ModelDisk(self.policy, self._resolve)))


def known_address(url: Url) -> str | None:
    """One name needs no lookup."""
    return "127.0.0.1" if url.host == "localhost" else None


def _by_rule(kind: AccessKind, probe: Probe, rule: str | None, key: str) -> Explanation:
    reason = f'It matches "{rule}" in {key}.' if rule else f"Nothing in {key} allows it."
    return Explanation(kind, probe.action, probe.target, rule is not None, rule, reason)
