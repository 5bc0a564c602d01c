"""`[network]` and `--allow-net`."""

import re

from secure_exec_cli.policy.load.field import Field, Section
from secure_exec_cli.policy.load.network_rules import read_rule
from secure_exec_cli.policy.network import NetworkPolicy
from secure_exec_cli.policy.network_rules import NetworkRule
from secure_exec_cli.policy.urls import Url, parse_url

_KEYS = ("allow", "deny", "ca_file", "proxy")


def _read(section: Field, network: NetworkPolicy) -> NetworkPolicy:
    table = section.table(_KEYS)
    return NetworkPolicy(
        allow=network.allow + _rules(table.get("allow"), deny=False),
        deny=network.deny + _rules(table.get("deny"), deny=True),
        ca_file=table["ca_file"].trusted_file("the CA file") if "ca_file" in table else network.ca_file,
        proxy=table["proxy"].parse(_parse_proxy, "a URL") if "proxy" in table else network.proxy,
    )


def _read_flag(flag: Field, network: NetworkPolicy) -> NetworkPolicy:
    return network._replace(allow=(*network.allow, read_rule(flag, deny=False)))


def _rules(field: Field | None, *, deny: bool) -> tuple[NetworkRule, ...]:
    return tuple(read_rule(item, deny=deny) for item in field.items()) if field else ()


def _parse_proxy(text: str) -> Url:
    """No message quotes the text, which may hold a password."""
    if "@" in text:
        raise ValueError("proxy credentials are not supported. Name a local relay that adds them.")
    if not re.fullmatch(r"(?i)http://[^\s/\\?#]+/?", text):
        raise ValueError('expected http:// with a host and no path, such as "http://proxy.example:3128"')
    return parse_url(text)


def _write(network: NetworkPolicy) -> dict[str, object]:
    table = {
        "allow": [rule.as_written() for rule in network.allow],
        "deny": [rule.as_written() for rule in network.deny],
        "ca_file": network.ca_file,
        "proxy": network.proxy and network.proxy.origin,
    }
    return {key: value for key, value in table.items() if value}


SECTION = Section(
    keys=_KEYS,
    empty=NetworkPolicy(),
    read=_read,
    flags={"allow_net": _read_flag},
    write=_write,
)
