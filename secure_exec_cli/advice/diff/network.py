"""Gains in `[network]` and in where secrets may go."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from secure_exec_cli.advice.diff.address_sets import sample_addresses
from secure_exec_cli.advice.diff.changes import Gain, PolicyChange, first_example, place_of, shown_path
from secure_exec_cli.advice.diff.request_sets import (
    RequestIndex,
    RequestSet,
    RuleIndex,
    Unused,
    overlaps,
    requests_of,
    uncovered,
)
from secure_exec_cli.advice.verdicts import Gates, known_address
from secure_exec_cli.policy.expectations import USUAL_METHODS, Probe
from secure_exec_cli.policy.network import NetworkPolicy
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.network_rules import NetworkRule
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.policy.secrets import Secret
from secure_exec_cli.policy.url_paths import RequestPath, escape_wildcards
from secure_exec_cli.policy.urls import Url, parse_url

_NO_RULES = RuleIndex(())
_UNSURE = "it may allow more, though no example was found", "it may allow less, though no example was found"
# In the search for an example. A gain is reported even if none is found.
_MOST_SETS_TRIED, _MOST_ADDRESSES_TRIED = 32, 8


class _IndexedNetwork:
    def __init__(self, network: NetworkPolicy, unused: Unused) -> None:
        self.rules, self.unused = network, unused
        self.allow, self.deny = RuleIndex(network.allow), RuleIndex(network.deny)

    def allowed_parts(self, rule: NetworkRule, known: RuleIndex = _NO_RULES) -> Iterator[RequestSet]:
        """What this network allows of the requests that `rule` matches and no rule of `known` does."""
        for each in self._allowed.near(rule):
            for common in overlaps(each, rule, self.unused):
                yield from uncovered(common, known, self.deny, self.unused)

    def allows(self, method: str, url: Url, address: str | None) -> bool:
        network = NetworkPolicy(
            self.allow.near(url), (*self.deny.near(url), *(self.deny.around(address) if address else ()))
        )
        try:
            network.check_addresses(network.check_url(method, url), [address] if address else [])
        except NetworkDenied:
            return False
        return True

    @cached_property
    def _allowed(self) -> RequestIndex:
        return RequestIndex(each for rule in self.rules.allow for each in requests_of(rule, self.unused))


def network_gains(before: Gates, after: Gates) -> Iterator[Gain]:
    old, new = before.policy.network, after.policy.network
    yield from _rule_gains(old, new, _unused_by(before.policy, after.policy))
    if new.ca_file and not old.ca_file:
        summaries = "more authorities can vouch for a host", "only the system's authorities are trusted"
        yield Gain("network.ca_file", *summaries, shown_path(new.ca_file))
    elif new.ca_file and old.ca_file and new.ca_file != old.ca_file:
        detail = f"{shown_path(old.ca_file)} -> {shown_path(new.ca_file)}"
        yield Gain("network.ca_file", "other authorities can vouch for a host", None, detail)
    if new.proxy != old.proxy:  # a proxy can both read requests and filter them
        detail = " -> ".join(each.proxy.origin if each.proxy else "no proxy" for each in (old, new))
        yield Gain("network.proxy", "requests take another way", None, detail)


def secret_gains(before: Gates, after: Gates) -> Iterator[Gain]:
    olds = {secret.name: secret for secret in before.policy.secrets}
    network = _IndexedNetwork(after.policy.network, _unused_by(before.policy, after.policy))
    for secret in after.policy.secrets:
        key, old = f"secrets.{secret.name}", olds.get(secret.name)
        if old is None:
            example = first_example(before, after, [Probe("env", secret.name)])
            yield Gain(key, "a secret is added", "a secret is removed", _source(secret), example)
        elif _source(old) != _source(secret):
            yield Gain(key, "its hosts get another value", None, f"{_source(old)} -> {_source(secret)}")
        yield from _host_gains(secret, old.hosts if old else (), network)


def idle_denials(old: Policy, new: Policy, widenings: Iterable[PolicyChange]) -> Iterator[PolicyChange]:
    """A `deny` rule also binds flags and the files that extend the policy, so its loss is worth a word."""
    reported = {change.detail for change in widenings if change.key == "network.deny"}
    for rule in _lifted(old.network.deny, new.network.deny, _unused_by(old, new)):
        if rule.as_toml() not in reported:
            summary = "a rule is removed or narrowed, but nothing allows what it denied"
            yield PolicyChange(key="network.deny", summary=summary, detail=rule.as_toml())


def _rule_gains(old: NetworkPolicy, new: NetworkPolicy, unused: Unused) -> Iterator[Gain]:
    """A request is gained if no old rule allowed it, or if one denied it."""
    before, after = _IndexedNetwork(old, unused), _IndexedNetwork(new, unused)

    def gain(key: str, words: tuple[str, str], rule: NetworkRule, parts: Iterable[RequestSet]) -> list[Gain]:
        is_proved_empty = True
        for part in itertools.islice(parts, _MOST_SETS_TRIED):
            is_proved_empty = False
            for method, url, address in _samples(part, unused):
                if after.allows(method, url, address) and not before.allows(method, url, address):
                    return [Gain(key, *words, rule.as_toml(), _probe(method, url), address)]
        return [] if is_proved_empty else [Gain(key, *_UNSURE, rule.as_toml())]

    for rule in _added(old.allow, new.allow):
        sets = requests_of(rule, unused)
        parts = (part for each in sets for part in uncovered(each, before.allow, after.deny, unused))
        yield from gain("network.allow", ("a rule allows more", "a rule is removed or narrowed"), rule, parts)

    for rule in _lifted(old.deny, new.deny, unused):
        words = "a rule is removed or narrowed", "a rule denies more"
        yield from gain("network.deny", words, rule, after.allowed_parts(rule))


def _host_gains(secret: Secret, old_hosts: Sequence[NetworkRule], network: _IndexedNetwork) -> Iterator[Gain]:
    unused = network.unused
    known = RuleIndex([rule._replace(private=True) for rule in old_hosts])  # it has no meaning here

    def is_confidential(requests: RequestSet) -> bool:
        return network.rules.is_confidential(requests.typical(unused))

    def examples(rule: NetworkRule) -> Iterator[Probe]:
        """Unlike the gain itself, these must pass `[network]` too."""
        parts = filter(is_confidential, network.allowed_parts(rule, known))
        for part in itertools.islice(parts, _MOST_SETS_TRIED):
            for method, url, _ in _samples(part._replace(addresses=()), unused):
                is_new = rule.matches(method, url, RequestPath(url)) and not any(known.matching(method, url))
                if is_new and network.allows(method, url, known_address(url)):
                    yield _probe(method, url, secret.name)

    for rule in _added(old_hosts, secret.hosts):
        sets = filter(is_confidential, requests_of(rule, unused))
        if any(any(uncovered(each, known, _NO_RULES, unused)) for each in sets):
            words = "the secret may go to more places", "the secret may go to fewer places"
            yield Gain(f"secrets.{secret.name}.hosts", *words, rule.as_toml(), next(examples(rule), None))


def _lifted(old: Sequence[NetworkRule], new: Sequence[NetworkRule], unused: Unused) -> Iterator[NetworkRule]:
    """The old `deny` rules that the new ones do not wholly cover."""
    index = RuleIndex(new)
    for rule in _added(new, old):
        if any(any(uncovered(each, _NO_RULES, index, unused)) for each in requests_of(rule, unused)):
            yield rule


def _added(old: Iterable[NetworkRule], new: Iterable[NetworkRule]) -> Iterable[NetworkRule]:
    kept = {rule._replace(text="") for rule in old}
    return {bare: rule for rule in new if (bare := rule._replace(text="")) not in kept}.values()


def _samples(requests: RequestSet, unused: Unused) -> Iterator[tuple[str, Url, str | None]]:
    """Requests to try, the plainest first, each with what its host resolves to."""
    typical = requests.typical(unused)
    paths = [typical.path]
    if not requests.exact:
        paths.append(f"{typical.path.rstrip('/')}/{unused.word}")
        paths += [f"{path}%2F{unused.word}" for path in paths]  # no `*` of `allow` takes these
    try:
        urls = [parse_url(typical.origin + path) for path in paths]
    except ValueError:  # the rule leaves no room for a word
        return
    methods = requests.methods or dict.fromkeys((*USUAL_METHODS, unused.method))
    addresses = () if typical.is_address else sample_addresses(requests.addresses)
    for address in itertools.chain([None], itertools.islice(addresses, _MOST_ADDRESSES_TRIED)):
        yield from ((method, url, address) for url in urls for method in methods)


def _probe(method: str, url: Url, secret: str | None = None) -> Probe:
    return Probe(method, escape_wildcards(url.href), secret)


def _source(secret: Secret) -> str:
    if secret.from_file:
        return f"the file {shown_path(place_of(secret.from_file))}"
    return f"the variable {secret.from_env}"


def _unused_by(*policies: Policy) -> Unused:
    lists = [
        rules
        for policy in policies
        for rules in (policy.network.allow, policy.network.deny, *(each.hosts for each in policy.secrets))
    ]
    return Unused.by([rule for rules in lists for rule in rules])
