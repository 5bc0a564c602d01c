"""`[secrets.NAME]`."""

import re
from collections.abc import Iterator

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.policy import risks
from secure_exec_cli.policy.load import schema
from secure_exec_cli.policy.load.field import Field, Section, quote
from secure_exec_cli.policy.load.sections.env import Variables
from secure_exec_cli.policy.load.sections.network import read_rule, rule_schema
from secure_exec_cli.policy.mounts import TrustedPath
from secure_exec_cli.policy.network import NetworkRule
from secure_exec_cli.policy.secrets import Secret, Secrets, is_local

_KEYS = ("from_env", "from_file", "hosts")
_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,127}"


def check_not_revealed(secrets: Secrets, variables: Variables) -> None:
    """Refuse an `[env]` entry or an `--env` flag that would show a secret, or hide its placeholder."""
    for secret in secrets:
        for name, value in variables:
            if value is None and name == secret.from_env:
                problem = f"passing {name} by [env] or --env would reveal the secret"
            elif name == secret.name:
                problem = f"[env] or --env also gives {name}"
            else:
                continue
            cure = f"Remove that: process.env.{secret.name} already holds the secret's placeholder."
            raise PolicyError(f"secrets.{secret.name}: {problem}. {cure}")


def _read(section: Field, secrets: Secrets) -> Secrets:
    merged = {secret.name: secret for secret in secrets}
    for name, entry in section.table().items():
        if name in _KEYS:
            entry.fail("each secret needs a table with its name, such as [secrets.API_TOKEN]")
        if not re.fullmatch(_NAME, name):
            entry.fail('a secret is named like a variable, with letters, digits and "_", such as API_TOKEN')
        merged[name] = _read_secret(entry, merged.get(name, Secret(name, None, None, ())))
    return tuple(merged.values())


def _read_secret(entry: Field, secret: Secret) -> Secret:
    if isinstance(entry.value, str):  # not quoted back, since it may be the value
        entry.fail("expected a table with hosts, and from_env or from_file. A policy never holds the value.")
    table = entry.table(_KEYS)
    if "from_env" in table and "from_file" in table:
        entry.fail("give either from_env or from_file, not both")
    if "from_env" in table:
        secret = secret._replace(from_env=_variable(table["from_env"]), from_file=None)
    elif "from_file" in table:
        secret = secret._replace(from_env=None, from_file=table["from_file"].path())
    elif not (secret.from_env or secret.from_file):
        entry.fail(f"say where the value is, with from_env = {quote(secret.name)} or from_file")
    hosts = (*secret.hosts, *map(_host, table["hosts"].items() if "hosts" in table else []))
    if not hosts:
        entry.fail('name the hosts that may receive it, such as hosts = ["api.example.com"]')
    return secret._replace(hosts=hosts)


def _variable(field: Field) -> str:
    name = field.text("a variable's name")
    if not re.fullmatch(_NAME, name):  # not quoted back, since it may be the value
        field.fail('expected the name of a variable, such as "API_TOKEN", with no "$" and not its value')
    return name


def _host(field: Field) -> NetworkRule:
    rule = read_rule(field, deny=False)
    is_address = re.fullmatch(r"[0-9.]+|.*:.*", rule.host) is not None
    if rule.scheme == "http" and (rule.subdomains or not is_local(rule.host, is_address=is_address)):
        field.fail(f"{quote(rule.text)} can never match: a secret travels only over https, or to loopback")
    return rule


def _trusted(section: Field) -> list[TrustedPath]:
    files = (entry.table().get("from_file") for entry in section.table().values())
    return [TrustedPath(file.path(), "a secret's file") for file in files if file]


def _write(secrets: Secrets) -> dict[str, object]:
    return {
        secret.name: {
            **({"from_env": secret.from_env} if secret.from_env else {"from_file": secret.from_file}),
            "hosts": [rule.as_written() for rule in secret.hosts],
        }
        for secret in secrets
    }


def _warnings(secrets: Secrets) -> Iterator[str]:
    for secret in secrets:
        for rule in secret.hosts:
            yield from (
                f"secrets.{secret.name}.hosts: {quote(rule.text)} {risk}" for risk in risks.of_rule(rule)
            )


def _schema() -> schema.Schema:
    name = schema.string("The host's variable that holds the value.", pattern=f"^{_NAME}$")
    keys = {
        "from_env": name,
        "from_file": schema.string("The file that holds the value."),
        "hosts": schema.array("Who may receive it. This grants no network access.", rule_schema(deny=False)),
    }
    # No key is required, since a base may give it.
    secret = schema.table("One secret.", keys) | {"not": {"required": ["from_env", "from_file"]}}
    return {
        "description": "Values that the host puts into request headers. The snippet sees placeholders.",
        "type": "object",
        "propertyNames": {"pattern": name["pattern"], "not": {"enum": list(_KEYS)}},
        "additionalProperties": secret,
    }


SECTION = Section[Secrets](
    name="secrets",
    keys=(),
    empty=(),
    read=_read,
    flags={},
    trusted=_trusted,
    write=_write,
    warnings=_warnings,
    schema=_schema,
)
