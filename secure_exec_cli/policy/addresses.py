"""Which IP addresses are public, and which others an address stands for."""

import functools
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

# Spelled out, since `is_global` varies with Python's version and passes multicast, NAT64 and 6to4.
NOT_PUBLIC = (
    "0.0.0.0/8",  # this network
    "10.0.0.0/8",
    "100.64.0.0/10",  # carrier-grade NAT
    "127.0.0.0/8",
    "168.63.129.16/32",  # Azure's host agent
    "169.254.0.0/16",  # link-local, with most clouds' metadata
    "172.16.0.0/12",
    "192.0.0.0/24",  # protocol assignments
    "192.0.2.0/24",  # documentation
    "192.88.99.0/24",  # 6to4 relays
    "192.168.0.0/16",
    "198.18.0.0/15",  # benchmarking
    "198.51.100.0/24",  # documentation
    "203.0.113.0/24",  # documentation
    "224.0.0.0/3",  # multicast, reserved and broadcast
    "::/3",  # below global unicast: loopback, NAT64 and the other IPv4 embeddings
    "2001::/23",  # protocol assignments, with Teredo
    "2001:db8::/32",  # documentation
    "2002::/16",  # 6to4
    "3fff::/20",  # documentation
    "4000::/2",  # above global unicast
    "8000::/1",  # the same, with unique local, link-local and multicast
)
_ENDS_IN_IPV4 = ("::/96", "::ffff:0:0:0/96", "64:ff9b::/96", "64:ff9b:1::/48")


def is_address(host: str) -> bool:
    """Of a host in normal form, in which no name ends in a number."""
    return ":" in host or re.fullmatch(r"\d+(\.\d+){3}", host) is not None


def is_local(host: str) -> bool:
    return is_loopback(host) if is_address(host) else host == "localhost"


def is_public(address: str) -> bool:
    parsed = _parse(address)
    return not any(parsed in _network(block) for block in NOT_PUBLIC)


def is_loopback(address: str) -> bool:
    return _parse(address).is_loopback


def may_reach(address: str, block: str) -> bool:
    """Whether a connection to `address` might arrive inside `block`, directly or through a translator."""
    return any(alias in _network(block) for alias in aliases_of(address))


def normalize_block(text: str) -> str:
    """The CIDR form of an address or a range. A `ValueError` says what is wrong with it."""
    import ipaddress

    block = ipaddress.ip_network(text)
    if isinstance(block, ipaddress.IPv6Network) and (mapped := block.network_address.ipv4_mapped):
        return f"{mapped}/{block.prefixlen - 96}"
    return str(block)


def aliases_of(address: str) -> "list[IPv4Address | IPv6Address]":
    """Wherever a connection to `address` might arrive."""
    from ipaddress import IPv4Address, IPv6Address

    parsed = _parse(address)
    aliases = [parsed]
    if parsed.is_unspecified:  # connecting to it reaches this machine
        aliases.append(type(parsed)("127.0.0.1" if parsed.version == 4 else "::1"))
    elif isinstance(parsed, IPv6Address) and not parsed.is_loopback:
        if any(parsed in _network(block) for block in _ENDS_IN_IPV4):
            aliases.append(IPv4Address(parsed.packed[-4:]))
        if parsed.sixtofour:
            aliases.append(parsed.sixtofour)
        aliases.extend(parsed.teredo or ())
    return aliases


def _parse(address: str) -> "IPv4Address | IPv6Address":
    """An IPv4-mapped address is the IPv4 address, since that is where the socket goes."""
    import ipaddress

    parsed = ipaddress.ip_address(address.partition("%")[0])
    return getattr(parsed, "ipv4_mapped", None) or parsed


@functools.lru_cache(maxsize=1024)
def _network(block: str) -> "IPv4Network | IPv6Network":
    import ipaddress

    return ipaddress.ip_network(block)
