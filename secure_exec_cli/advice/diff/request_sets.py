"""Sets of requests, and the proof that rules cover one.

A rule can only ask that a part of a request equals something. So put a word that no rule has in each part
that a set leaves free: a rule that matches this one typical request matches the whole set. The gate's own
matching thus does the proof. Whatever is not proved to be covered is left over, and is reported.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from secure_exec_cli.advice.diff.address_sets import (
    EVERY_ADDRESS,
    Spans,
    spans_of,
    usual_addresses,
    within,
    without,
)
from secure_exec_cli.policy.addresses import is_address
from secure_exec_cli.policy.expectations import KNOWN_METHODS
from secure_exec_cli.policy.network_rules import NetworkRule
from secure_exec_cli.policy.url_paths import RequestPath, is_plain, lenient_segments
from secure_exec_cli.policy.urls import DEFAULT_PORTS, Url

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
        names = [[name for name in _names_in(rule.path) if name != "*"] for rule in rules]
        counts = Counter(itertools.chain.from_iterable(names))
        self._rules: dict[tuple[str, str], list[NetworkRule]] = defaultdict(list)
        for rule, own in zip(rules, names, strict=True):
            self._rules["" if rule.block else rule.host, min(own, key=counts.__getitem__, default="")].append(
                rule
            )

    def near(self, url: Url) -> tuple[NetworkRule, ...]:
        labels = url.host.split(".")
        hosts = (".".join(labels[at:]) for at in range(len(labels) + 1))
        keys = itertools.product(hosts, dict.fromkeys(("", *_names_in(url.path))))
        return tuple(rule for key in keys for rule in self._rules.get(key, ()))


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
            url = rest.typical(unused)
            path = RequestPath(url)
            rules = [rule for each in indexes for rule in each.near(url) if _holds(rule, method, url, path)]
            rest = _less(rest, [rule for rule in rules if rest.exact or not rule.exact])
            ending_here = [rule for rule in rules if rule.exact and len(rule.pattern) >= len(rest.segments)]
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


def _holds(rule: NetworkRule, method: str, url: Url, path: RequestPath) -> bool:
    """Whether `rule` matches, for the addresses that it is about."""
    if rule.block and not url.is_address:
        return rule.covers_port(url) and rule.covers_method(method) and rule.covers_path(path)
    return rule.matches(method, url, path)


def _less(requests: RequestSet, rules: list[NetworkRule]) -> RequestSet:
    covered = {_addresses_of(rule, requests.host) for rule in rules}
    return requests._replace(addresses=without(requests.addresses, covered))


def _addresses_of(rule: NetworkRule, host: str) -> Spans:
    if is_address(host):  # it is not resolved
        return EVERY_ADDRESS
    if rule.block:
        return spans_of(rule.block)
    return EVERY_ADDRESS if rule.deny or rule.private else usual_addresses(is_localhost=host == "localhost")


def _spare_words(stem: str) -> Iterator[str]:
    return (f"{stem}{number or ''}" for number in itertools.count())
