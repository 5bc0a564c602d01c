"""The variables that the policy grants. A value leaves here only with an entry in the access list."""

from secure_exec_cli.gates.basics.lifecycle import time_zone_refusal
from secure_exec_cli.ops.consent import Consent
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import op
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import AccessQuestion


class GrantedVariables(Capability):
    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self._values = run.policy.environment()
        self._secrets = {secret.name for secret in run.policy.secrets}

    def names(self) -> list[str]:
        return list(self._values)

    def read(self, name: str) -> str | None:
        value = self._values.get(name)
        if value is None and self.run.ask:
            value = self._ask(name)
        rule = None if value is None else f"secrets.{name}" if name in self._secrets else f"env: {name}"
        self.run.access.record("env", "read", name, allowed=value is not None, rule=rule)
        return value

    def read_all(self) -> dict[str, str]:
        return {name: self.read(name) or "" for name in self._values}

    def _ask(self, name: str) -> str | None:
        def allows(policy: Policy) -> bool:
            values = policy.environment()
            return name in values and not time_zone_refusal(values.get("TZ", ""))

        question = AccessQuestion(
            kind="env",
            action="read",
            target=name,
            detail="The variable is set on this machine, and the policy does not pass it.",
            scope=f"reading the variable {name}",
            grant={"env": {"pass": [name]}},
        )
        return self.run.get(Consent).policy_for(question, allows).environment().get(name)


@op("env.names")
def names(run: RunContext) -> list[str]:
    return run.get(GrantedVariables).names()


@op("env.read")
def read(run: RunContext, name: str) -> str | None:
    return run.get(GrantedVariables).read(name)
