"""Sets of requests, and the proof that rules cover one.

A rule can only ask that a part of a request equals something. So put a word that no rule has in each part
that a set leaves free: a rule that matches this one typical request matches the whole set. The gate's own
matching thus does the proof. Whatever is not proved to be covered is left over, and is reported.
"""

import ipaddress
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple
from urllib.parse import quote

from secure_exec_cli.advice.diff.address_sets import (
    EVERY_ADDRESS,
    Spans,
    spans_of,
    union,
    usual_addresses,
    within,
    without,
)
from secure_exec_cli.policy.addresses import aliases_of, is_address
from secure_exec_cli.policy.expectations import KNOWN_METHODS
from secure_exec_cli.policy.network_rules import NetworkRule
from secure_exec_cli.policy.url_paths import RequestPath, is_plain, lenient_segments
from secure_exec_cli.policy.urls import DEFAULT_PORTS, Url

_DEEPEST_INDEXED = 32  # segments

_is_plain = lru_cache(maxsize=1 << 14)(is_plain)
_names_in = lru_cache(maxsize=1 << 14)(lambda path: lenient_segments(path) or ())


class Unused(NamedTuple):
    """Values that no rule of either policy names."""

    word: str
    method: str
    port: int

    @classmethod
    def by(cls, rules: Sequence[NetworkRule]) -> "Unused":
        words = {word for rule in rules for word in (*rule.host.split("."), *_names_in(rule.path))}
        methods = {method for rule in rules for method in rule.methods or ()}
        ports = {rule.port for rule in rules}
        return cls(
            next(word for word in _spare_words("x") if word not in words),
            next(name for name in itertools.chain(KNOWN_METHODS, _spare_words("X")) if name not in methods),
            next(port for port in itertools.count(1024) if port not in ports),
        )


class RequestSet(NamedTuple):
    methods: tuple[str, ...] | None
    scheme: str
    host: str  # its first label may be "*"
    port: int
    segments: tuple[str, ...]  # as written, "*" among them
    exact: bool
    addresses: Spans

    def typical(self, unused: Unused) -> Url:
        path = "/".join(unused.word if segment == "*" else segment for segment in self.segments)
        return Url(self.scheme, self.host.replace("*", unused.word), self.port, f"/{path}", "")


class RuleIndex:
    """Finds the few rules that may match a URL. One that it missed could only leave more uncovered."""

    def __init__(self, rules: Sequence[NetworkRule]) -> None:
        names = {rule: [name for name in _names_in(rule.path) if name != "*"] for rule in rules}
        counts = Counter(itertools.chain.from_iterable(names.values()))
        self._by_host_and_rarest_name: dict[tuple[str, str], list[NetworkRule]] = defaultdict(list)
        self._by_block: dict[str, list[NetworkRule]] = defaultdict(list)
        # Ranges with the same conditions are one rule to a name, however many they are.
        ranges: dict[NetworkRule, list[Spans]] = defaultdict(list)
        for rule, own in names.items():
            if rule.block:
                self._by_block[rule.block].append(rule)
                ranges[rule._replace(text="", host="", block=None)].append(spans_of(rule.block))
            else:
                rarest = min(own, key=counts.__getitem__, default="")
                self._by_host_and_rarest_name[rule.host, rarest].append(rule)
        self._ranges = {rule: union(spans) for rule, spans in ranges.items()}
        self._prefix_lengths = sorted({int(block.partition("/")[2]) for block in self._by_block})

    def near(self, url: Url) -> tuple[NetworkRule, ...]:
        """Before a name is resolved."""
        keys = itertools.product(_domains_of(url.host), dict.fromkeys(("", *_names_in(url.path))))
        named = (rule for key in keys for rule in self._by_host_and_rarest_name.get(key, ()))
        return (*named, *(self.around(url.host) if url.is_address else ()))

    def around(self, address: str) -> Iterator[NetworkRule]:
        """The rules whose range a connection to `address` might reach."""
        for alias, length in itertools.product(aliases_of(address), self._prefix_lengths):
            if length <= alias.max_prefixlen:
                yield from self._by_block.get(str(ipaddress.ip_network((alias, length), strict=False)), ())

    def matching(self, method: str, url: Url) -> Iterator[tuple[NetworkRule, Spans]]:
        """Each rule that matches, and for which addresses of the host it does."""
        path = RequestPath(url)
        for rule in self.near(url):
            if rule.matches(method, url, path):
                yield rule, _addresses_of(rule, url.host)
        for rule, spans in () if url.is_address else self._ranges.items():
            if rule._replace(host=url.host).matches(method, url, path):
                yield rule, spans


class RequestIndex:
    """Finds the sets that a rule may match. It must miss none: that would hide a gain."""

    def __init__(self, sets: Iterable[RequestSet]) -> None:
        self._by_host: dict[str, _PathTree] = defaultdict(_PathTree)
        self._by_addresses: dict[Spans, _PathTree] = defaultdict(_PathTree)
        for each in sets:
            names = _sure_names(each.segments)
            self._by_host[each.host].add(each, names)
            self._by_addresses[each.addresses].add(each, names)

    def near(self, rule: NetworkRule) -> Iterator[RequestSet]:
        if rule.block:
            trees = [tree for spans, tree in self._by_addresses.items() if within(spans, rule.block)]
        else:
            hosts = [rule.host, *(f"*.{domain}" for domain in _domains_of(rule.host))]
            hosts += [host for host in self._by_host if host.endswith(rule.host)] if rule.subdomains else []
            trees = [self._by_host[host] for host in dict.fromkeys(hosts) if host in self._by_host]
        names = _sure_names(_segments_of(rule))
        return (each for tree in trees for each in tree.along(names))


class _PathTree:
    """Sets by the first segments of their paths."""

    def __init__(self) -> None:
        self._sets: list[RequestSet] = []
        self._branches: dict[str, _PathTree] = defaultdict(_PathTree)

    def add(self, requests: RequestSet, names: Sequence[str]) -> None:
        reduce(lambda tree, name: tree._branches[name], names, self)._sets.append(requests)

    def along(self, names: Sequence[str]) -> Iterator[RequestSet]:
        """All but those that have another name than `names` at some place."""
        yield from self._sets
        name = names[0] if names else "*"
        for key in self._branches if name == "*" else (name, "*"):
            if key in self._branches:
                yield from self._branches[key].along(names[1:])


def requests_of(rule: NetworkRule, unused: Unused) -> list[RequestSet]:
    """All that `rule` matches. Where it takes any port or any host, an unused one stands for them all."""
    host = "*" if rule.block else f"*.{rule.host}" if rule.subdomains else rule.host
    addresses = _addresses_of(rule, host)
    return [
        RequestSet(rule.methods, scheme, host, port, _segments_of(rule), rule.exact, addresses)
        for scheme in ([rule.scheme] if rule.scheme else ["https", "http"])
        for port in [rule.port or (unused.port if rule.deny else DEFAULT_PORTS[scheme])]
    ]


def uncovered(
    requests: RequestSet, allow: RuleIndex, deny: RuleIndex, unused: Unused
) -> Iterator[RequestSet]:
    """Parts of `requests`, which together hold every request that no rule of either list matches."""
    for method in requests.methods or (unused.method,):
        rest = requests._replace(methods=requests.methods and (method,))
        indexes = [allow, deny]
        while rest.addresses:
            found = [match for each in indexes for match in each.matching(method, rest.typical(unused))]
            rest = _less(rest, [spans for rule, spans in found if rest.exact or not rule.exact])
            depth = len(rest.segments)
            ending_here = [spans for rule, spans in found if rule.exact and len(rule.pattern) >= depth]
            if rest.exact or not ending_here:
                yield from [rest] if rest.addresses else []
                break
            # A prefix is its own path and the longer ones. Only in `deny` does `*` take any next segment.
            own_path = _less(rest._replace(exact=True), ending_here)
            yield from [own_path] if own_path.addresses else []
            rest, indexes = rest._replace(segments=(*rest.segments, "*")), [deny]


def overlaps(requests: RequestSet, rule: NetworkRule, unused: Unused) -> Iterator[RequestSet]:
    """Sets that hold every one of `requests` that the `deny` rule matches. For another rule, a sample."""
    url = Url(requests.scheme, requests.host.replace("*", unused.word), requests.port, "/", "")
    if rule.block and not url.is_address:
        requests = requests._replace(addresses=within(requests.addresses, rule.block))
    elif requests.host.startswith("*") and rule.host.endswith(requests.host[1:]):
        requests = requests._replace(host=f"*.{rule.host}" if rule.subdomains else rule.host)
    elif not rule.covers_host(url):
        return
    methods = tuple(filter(rule.covers_method, requests.methods)) if requests.methods else rule.methods
    if requests.addresses and methods != () and rule.covers_port(url):
        for segments, exact in _common_paths(requests, rule, unused):
            yield requests._replace(methods=methods, segments=segments, exact=exact)


def _common_paths(
    requests: RequestSet, rule: NetworkRule, unused: Unused
) -> Iterator[tuple[tuple[str, ...], bool]]:
    ours, exact, theirs = requests.segments, requests.exact, _segments_of(rule)
    if not all(map(_is_plain, ours)):
        # Servers disagree on how many segments ours are, so the rule may have any number left after them.
        for count in range(1 if exact else len(theirs) + 1):
            segments = ours + theirs[len(theirs) - count :]
            if rule.covers_path(RequestPath(requests._replace(segments=segments).typical(unused))):
                yield segments, exact
        if "*" not in ours:
            return
        ours, exact = tuple(itertools.takewhile(_is_plain, ours)), False
    if (exact and len(theirs) > len(ours)) or (rule.exact and len(ours) > len(theirs)):
        return
    common = []
    for one, other in itertools.zip_longest(ours, theirs, fillvalue="*"):
        if "*" not in (one, other) and _names_in(one) != _names_in(other):
            return
        common.append(other if one == "*" else one)
    yield tuple(common), exact or rule.exact


@lru_cache(maxsize=1 << 14)
def _segments_of(rule: NetworkRule) -> tuple[str, ...]:
    """As written, but in `deny` one for each that the rule compares."""
    segments: list[str] = []
    for segment in rule.path.split("/")[1:]:
        if rule.deny and not _is_plain(segment):
            segments += (quote(name, safe="", encoding="latin-1") for name in _names_in(segment))
        else:
            segments.append(segment)
    return tuple(segments)


def _sure_names(segments: Sequence[str]) -> list[str]:
    """As `deny` compares them, up to the first that servers disagree on. A real star counts as any name."""
    return [_names_in(each)[0] for each in itertools.takewhile(_is_plain, segments[:_DEEPEST_INDEXED])]


def _domains_of(host: str) -> list[str]:
    labels = host.split(".")
    return [".".join(labels[at:]) for at in range(len(labels))]


def _less(requests: RequestSet, covered: list[Spans]) -> RequestSet:
    return requests._replace(addresses=reduce(without, covered, requests.addresses))


def _addresses_of(rule: NetworkRule, host: str) -> Spans:
    if is_address(host):  # it is not resolved
        return EVERY_ADDRESS
    if rule.block:
        return spans_of(rule.block)
    return EVERY_ADDRESS if rule.deny or rule.private else usual_addresses(is_localhost=host == "localhost")


def _spare_words(stem: str) -> Iterator[str]:
    return (f"{stem}{number or ''}" for number in itertools.count())
