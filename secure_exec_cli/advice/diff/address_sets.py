"""Sets of the addresses that a name may resolve to, as spans of one line of numbers: IPv4, then IPv6."""

import functools
import ipaddress
import itertools
from collections.abc import Iterable, Iterator

from secure_exec_cli.policy.addresses import NOT_PUBLIC

Spans = tuple[tuple[int, int], ...]  # in order, each from its first number to just past its last

_FIRST_IPV6 = 1 << 32
# A name that only a proxy can resolve. No range of `deny` covers it.
_UNRESOLVED = -1
EVERY_ADDRESS: Spans = ((_UNRESOLVED, _FIRST_IPV6 + (1 << 128)),)


@functools.lru_cache(maxsize=1 << 14)
def spans_of(block: str) -> Spans:
    network = ipaddress.ip_network(block)
    first = int(network.network_address) + (_FIRST_IPV6 if network.version == 6 else 0)
    return ((first, first + network.num_addresses),)


@functools.cache
def usual_addresses(*, is_localhost: bool) -> Spans:
    """What a name may resolve to without `private = true`."""
    refused = union(map(spans_of, NOT_PUBLIC))
    if is_localhost:
        refused = without(refused, union(map(spans_of, ("127.0.0.0/8", "::1/128"))))
    return without(EVERY_ADDRESS, refused)


def union(sets: Iterable[Spans]) -> Spans:
    return without(EVERY_ADDRESS, without(EVERY_ADDRESS, tuple(sorted(itertools.chain(*sets)))))


@functools.lru_cache(maxsize=64)
def without(spans: Spans, cuts: Spans) -> Spans:
    """`cuts` are in order, but may overlap."""
    left = []
    for start, end in spans:
        for cut_start, cut_end in cuts:
            if cut_start >= end:
                break
            if cut_start > start:
                left.append((start, cut_start))
            start = max(start, cut_end)
        if start < end:
            left.append((start, end))
    return tuple(left)


def within(spans: Spans, block: str) -> Spans:
    return without(spans, without(EVERY_ADDRESS, spans_of(block)))


def sample_addresses(spans: Spans) -> Iterator[str]:
    """One of each span, and first one that a reader knows for private."""
    for start, end in (*within(spans, "10.0.0.0/8"), *spans):
        if (number := min(max(start, 0) + 1, end - 1)) >= _FIRST_IPV6:
            yield str(ipaddress.IPv6Address(number - _FIRST_IPV6))
        elif number != _UNRESOLVED:
            yield str(ipaddress.IPv4Address(number))
