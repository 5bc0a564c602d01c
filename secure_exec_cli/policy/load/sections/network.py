"""`[network]` and `--allow-net`."""

from secure_exec_cli.policy.load.field import Field, Section
from secure_exec_cli.policy.load.network_rules import read_rule
from secure_exec_cli.policy.network import NetworkPolicy
from secure_exec_cli.policy.network_rules import NetworkRule

_KEYS = ("allow", "deny", "ca_file")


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
