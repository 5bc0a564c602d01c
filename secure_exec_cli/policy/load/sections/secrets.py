"""`[secrets.NAME]`."""

import re
from collections.abc import Mapping
from typing import Any

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.policy.addresses import is_local
from secure_exec_cli.policy.load.field import IDENTIFIER, Field, Section
from secure_exec_cli.policy.load.network_rules import read_rule
from secure_exec_cli.policy.network_rules import NetworkRule
from secure_exec_cli.policy.secrets import Secret, Secrets
from secure_exec_cli.wording import quote

KEYS = ("from_env", "from_file", "hosts")


def _read(section: Field, secrets: Secrets) -> Secrets:
    merged = {secret.name: secret for secret in secrets}
    for name, entry in section.table().items():
        if name in KEYS:
            entry.fail("each secret needs a table with its name, such as [secrets.API_TOKEN]")
        if not re.fullmatch(IDENTIFIER, name):
            entry.fail('a secret is named like a variable, with letters, digits and "_", such as API_TOKEN')
        merged[name] = _read_secret(entry, merged.get(name, Secret(name, None, None, ())))
    return tuple(merged.values())


def _read_secret(entry: Field, secret: Secret) -> Secret:
    if isinstance(entry.value, str):  # not quoted back, since it may be the value
        entry.fail("expected a table with hosts, and from_env or from_file. A policy never holds the value.")
    table = entry.table(KEYS)
    if "from_env" in table and "from_file" in table:
        entry.fail("give either from_env or from_file, not both")
    if "from_env" in table:
        secret = secret._replace(from_env=_variable(table["from_env"]), from_file=None)
    elif "from_file" in table:
        secret = secret._replace(from_env=None, from_file=table["from_file"].trusted_path("a secret's file"))
    elif not (secret.from_env or secret.from_file):
        entry.fail(f"say where the value is, with from_env = {quote(secret.name)} or from_file")
    hosts = (*secret.hosts, *map(_host, table["hosts"].items() if "hosts" in table else []))
    if not hosts:
        entry.fail('name the hosts that may receive it, such as hosts = ["api.example.com"]')
    return secret._replace(hosts=hosts)


def _variable(field: Field) -> str:
    name = field.text("a variable's name")
    if not re.fullmatch(IDENTIFIER, name):  # not quoted back, since it may be the value
        field.fail('expected the name of a variable, such as "API_TOKEN", with no "$" and not its value')
    return name


def _host(field: Field) -> NetworkRule:
    rule = read_rule(field, deny=False)
    if rule.scheme == "http" and (rule.subdomains or not is_local(rule.host)):
        field.fail(f"{quote(rule.text)} can never match: a secret travels only over https, or to loopback")
    return rule


def _check(secrets: Secrets, others: Mapping[str, Any]) -> None:
    """Refuse an `[env]` entry or an `--env` flag that would show a secret, or hide its placeholder."""
    for secret in secrets:
        for name, value in others.get("env", ()):
            if value is None and name == secret.from_env:
                problem = f"passing {name} by [env] or --env would reveal the secret"
            elif name == secret.name:
                problem = f"[env] or --env also gives {name}"
            else:
                continue
            cure = f"Remove that: process.env.{secret.name} already holds the secret's placeholder."
            raise PolicyError(f"secrets.{secret.name}: {problem}. {cure}")


def _write(secrets: Secrets) -> dict[str, object]:
    return {
        secret.name: {
            **({"from_env": secret.from_env} if secret.from_env else {"from_file": secret.from_file}),
            "hosts": [rule.as_written() for rule in secret.hosts],
        }
        for secret in secrets
    }


SECTION = Section[Secrets](
    keys=(),
    empty=(),
    read=_read,
    write=_write,
    check=_check,
)
