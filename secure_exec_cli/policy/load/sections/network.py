"""`[network]` and `--allow-net`."""

from collections.abc import Mapping

from secure_exec_cli.policy.load.field import Field, Section
from secure_exec_cli.policy.network import NetworkPolicy, NetworkRule, parse_rule

_KEYS = ("allow", "deny", "ca_file")
_RULE_KEYS = ("url", "methods", "private")


def _read(section: Field, network: NetworkPolicy) -> NetworkPolicy:
    table = section.table(_KEYS)
    return NetworkPolicy(
        allow=network.allow + _rules(table.get("allow"), deny=False),
        deny=network.deny + _rules(table.get("deny"), deny=True),
        ca_file=table["ca_file"].trusted_file("the CA file") if "ca_file" in table else network.ca_file,
    )


def _read_flag(flag: Field, network: NetworkPolicy) -> NetworkPolicy:
    return network._replace(allow=(*network.allow, read_rule(flag, deny=False)))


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


def _write(network: NetworkPolicy) -> dict[str, object]:
    table = {
        "allow": [rule.as_written() for rule in network.allow],
        "deny": [rule.as_written() for rule in network.deny],
        "ca_file": network.ca_file,
    }
    return {key: value for key, value in table.items() if value}


SECTION = Section(
    keys=_KEYS,
    empty=NetworkPolicy(),
    read=_read,
    flags={"allow_net": _read_flag},
    write=_write,
)
