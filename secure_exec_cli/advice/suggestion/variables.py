"""`[secrets]` and `[env]`. No credential's value is written, and no secret of the user's gains a host."""

import os
import re
from collections.abc import Iterator

from secure_exec_cli.advice.risks import is_credential_name
from secure_exec_cli.advice.suggestion.evidence import Evidence, is_probe
from secure_exec_cli.advice.suggestion.network import origin_of
from secure_exec_cli.advice.toml_text import array, section, toml
from secure_exec_cli.errors import PolicyError
from secure_exec_cli.policy.load.field import IDENTIFIER
from secure_exec_cli.policy.load.sections.secrets import KEYS
from secure_exec_cli.policy.mounts import Mount, is_within
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.policy.secrets import Secret

# Of those that were unset. An SDK tries every variable that it knows.
_MOST_SECRETS = 3
_MOST_VARIABLES = 10


def variable_blocks(evidence: Evidence) -> Iterator[list[str]]:
    yield from _kept_secrets(evidence)
    variables = _Variables(evidence)
    yield from variables.secrets
    yield section("env", variables.lines())


def _kept_secrets(evidence: Evidence) -> Iterator[list[str]]:
    policy = evidence.policy
    evidence.left += (attempt for attempt in evidence.of_kind("secret") if not attempt.allowed)
    used = {attempt.target for attempt in (*evidence.of_kind("secret"), *evidence.of_kind("env"))}
    shows_processes = any(map(_shows_processes, policy.mounts.mounts))
    for secret in policy.secrets:
        if secret.name in used or secret.from_file or shows_processes:  # or a mount could show its value
            yield _secret_lines(secret, evidence)


class _Variables:
    def __init__(self, evidence: Evidence) -> None:
        self.secrets: list[list[str]] = []
        self._evidence = evidence
        self._passed: list[str] = []
        self._fixed: dict[str, str] = {}
        self._hosts = _hosts_for_secrets(evidence)
        secrets = evidence.policy.secrets
        self._taken = {name for secret in secrets for name in (secret.name, secret.from_env)}
        granted = {name for name, _ in evidence.policy._entries("env")}
        unset = []
        for attempt in evidence.of_kind("env"):
            name = attempt.target
            if name in granted:
                self._keep(name)
            elif attempt.allowed or is_probe(attempt):
                continue
            elif name in self._taken or not _is_variable(name) or evidence.credentials.are_in(name):
                evidence.left.append(attempt)
            else:
                unset.append(name)
        self._offer(unset)

    def lines(self) -> Iterator[str]:
        yield from array("pass", self._passed)
        if self._fixed:
            yield f"set = {toml(self._fixed)}"

    def _keep(self, name: str) -> None:
        values = [value for each, value in self._evidence.policy._entries("env") if each == name]
        if name not in os.environ:  # then an earlier value applied, if there is one
            values = [value for value in values if value is not None] or values
        if (value := values[-1]) is None:
            self._passed.append(f"  {toml(name)},")
        elif self._evidence.credentials.is_one(name, value):
            self._withhold(name, value)
        else:
            self._fixed[name] = value

    def _withhold(self, name: str, value: str) -> None:
        remark = f"## The value of {toml(name)} looks like a credential, so it is not copied here."
        secret = self._evidence.credentials.secret_in(value)
        if secret and _can_name_a_secret(name):
            self.secrets.append([remark, *_off(_secret_lines(secret._replace(name=name), self._evidence))])
        elif secret or name in self._taken:
            self._passed.append(f"  {remark}")
        elif os.environ.get(name) == value:  # passing it gives the snippet no more than it had
            self._passed += [f"  {remark}", f"  {toml(name)},"]
        elif self._hosts and _can_name_a_secret(name):
            self.secrets.append([remark, *self._new_secret(name)])
        else:
            self._passed += [f"  {remark}", f"#   {toml(name)},"]

    def _offer(self, unset: list[str]) -> None:
        unset.sort(key=lambda name: (name not in os.environ, not is_credential_name(name)))
        credentials = [name for name in unset if is_credential_name(name) and _can_name_a_secret(name)]
        as_secrets = credentials[:_MOST_SECRETS] if self._hosts else []
        for name in as_secrets:
            remark = f"## The snippet looked for {toml(name)}, which was unset and looks like a credential."
            self.secrets.append([remark, *self._new_secret(name)])
        rest = [name for name in unset if name not in as_secrets]
        for name in rest[:_MOST_VARIABLES]:
            if name in credentials and not self._hosts:
                self._passed.append(f"  ## Better a secret. To find its hosts, run again with --env {name}=x")
            self._passed.append(f"#   {toml(name)},")
        if (more := len(rest) - _MOST_VARIABLES) > 0:
            self._passed.append(f"  ## And {more} more that were unset, which the dry run's report lists.")

    def _new_secret(self, name: str) -> list[str]:
        lines = [f"[secrets.{name}]", f"from_env = {toml(name)}", f"hosts = {toml(self._hosts)}"]
        advice = ["## Keep only the hosts that are meant to get it."] if len(self._hosts) > 1 else []
        return [*advice, *_off(lines)]


def _hosts_for_secrets(evidence: Evidence) -> list[str]:
    """Those that the snippet tried, and to which a secret may travel."""
    attempts = (each for each in evidence.of_kind("net") if each.allowed or not each.rule)
    urls = {origin_of(attempt, evidence.credentials) for attempt in attempts}
    return sorted(url.origin for url in urls if url and evidence.policy.network.is_confidential(url))


def _secret_lines(secret: Secret, evidence: Evidence) -> list[str]:
    file = secret.from_file
    return [
        f"[secrets.{secret.name}]",
        f"from_file = {evidence.path(file)}" if file else f"from_env = {toml(secret.from_env)}",
        f"hosts = {toml([rule.as_written() for rule in secret.hosts])}",
    ]


def _off(lines: list[str]) -> list[str]:
    return [f"# {line}" for line in lines]


def _shows_processes(mount: Mount) -> bool:
    """The host's environment is a file there, which only a policy with a secret hides."""
    host = os.path.realpath(mount.host)
    return host == "/" or is_within(host, "/proc")


def _can_name_a_secret(name: str) -> bool:
    return bool(re.fullmatch(IDENTIFIER, name)) and name not in KEYS


def _is_variable(name: str) -> bool:
    try:
        Policy.from_dict({"env": {"pass": [name]}})
    except PolicyError:
        return False
    return True
