"""`[network]` and `--allow-net`."""

import os
from collections.abc import Iterator, Mapping

from secure_exec_cli.policy import risks
from secure_exec_cli.policy.load import schema
from secure_exec_cli.policy.load.field import Field, Section, quote
from secure_exec_cli.policy.mounts import TrustedPath
from secure_exec_cli.policy.network import NetworkPolicy, NetworkRule, parse_rule
from secure_exec_cli.policy.network_rules import HTTP_TOKEN

_KEYS = ("allow", "deny", "ca_file")
_RULE_KEYS = ("url", "methods", "private")


def _read(section: Field, network: NetworkPolicy) -> NetworkPolicy:
    table = section.table(_KEYS)
    return NetworkPolicy(
        allow=network.allow + _rules(table.get("allow"), deny=False),
        deny=network.deny + _rules(table.get("deny"), deny=True),
        ca_file=_readable_file(table["ca_file"]) if "ca_file" in table else network.ca_file,
    )


def _read_flag(flag: Field, network: NetworkPolicy) -> NetworkPolicy:
    return NetworkPolicy((*network.allow, read_rule(flag, deny=False)), network.deny, network.ca_file)


def _rules(field: Field | None, *, deny: bool) -> tuple[NetworkRule, ...]:
    return tuple(read_rule(item, deny=deny) for item in field.items()) if field else ()


def read_rule(field: Field, *, deny: bool) -> NetworkRule:
    written: str | Mapping[str, object]
    if isinstance(field.value, Mapping):
        written = {key: member.value for key, member in field.table(_RULE_KEYS).items()}
    else:
        written = field.text('a host, a URL or a table such as { url = "example.com" }')
    try:
        return parse_rule(written, deny=deny)
    except ValueError as error:
        field.fail(str(error))


def _readable_file(field: Field) -> str:
    path = field.path()
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        field.fail(f"{path} is not a readable file")
    return os.path.realpath(path)


def _trusted(section: Field) -> list[TrustedPath]:
    ca_file = section.table().get("ca_file")
    return [TrustedPath(ca_file.path(), "the CA file")] if ca_file else []


def _write(network: NetworkPolicy) -> dict[str, object]:
    table = {
        "allow": [rule.as_written() for rule in network.allow],
        "deny": [rule.as_written() for rule in network.deny],
        "ca_file": network.ca_file,
    }
    return {key: value for key, value in table.items() if value}


def _warnings(network: NetworkPolicy) -> Iterator[str]:
    for rule in network.allow:
        yield from (f"network.allow: {quote(rule.text)} {risk}" for risk in risks.of_rule(rule))
    if network.ca_file:
        yield f"network.ca_file: the authorities in {quote(network.ca_file)} can vouch for any allowed host"


def _schema() -> schema.Schema:
    keys = {
        "allow": schema.array("Where requests may go.", rule_schema(deny=False)),
        "deny": schema.array("Wins over allow. It also takes CIDR ranges.", rule_schema(deny=True)),
        "ca_file": schema.string("A PEM file of certificate authorities to trust."),
    }
    return schema.table("Where fetch may go.", keys)


def rule_schema(*, deny: bool) -> schema.Schema:
    url = schema.string("A host, host:port, *.domain or URL prefix.", pattern=r"^[^\s?#\\]+$")
    url["not"] = {"const": "*"}
    method = schema.string("An HTTP method.", pattern=f"^{HTTP_TOKEN}$")
    keys = {"url": url, "methods": {**schema.array("Only these methods.", method), "minItems": 1}}
    if not deny:
        keys["private"] = schema.boolean("Whether the name may resolve to an address that is not public.")
    return {"anyOf": [url, schema.table("A rule with conditions.", keys, required=["url"])]}


SECTION = Section(
    name="network",
    keys=_KEYS,
    empty=NetworkPolicy(),
    read=_read,
    flags={"allow_net": _read_flag},
    trusted=_trusted,
    write=_write,
    warnings=_warnings,
    schema=_schema,
)
