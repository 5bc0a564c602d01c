"""`[network]`: the user's rules that were used, and an exact rule for each request that had none."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from urllib.parse import unquote

from secure_exec_cli.advice.attempts import Attempt
from secure_exec_cli.advice.suggestion.credentials import Credentials
from secure_exec_cli.advice.suggestion.evidence import Evidence
from secure_exec_cli.advice.suggestion.patterns import ANY, Segments, merge
from secure_exec_cli.advice.toml_text import array, toml
from secure_exec_cli.ops.access import MAX_TEXT_CHARS
from secure_exec_cli.policy.addresses import is_local, is_public
from secure_exec_cli.policy.load.network_rules import parse_method
from secure_exec_cli.policy.url_paths import escape_wildcards, lenient_segments
from secure_exec_cli.policy.urls import Url, parse_url

_PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".home.arpa")
_GUESSED = (
    "  ## These came after the snippet looked at a made-up answer, so they may be built from it.",
    "  ## Run again with --answers to find out.",
)

_Paths = dict[tuple[str, str], set[Segments]]  # by origin and method


def network_lines(evidence: Evidence, flag_rules: Collection[str]) -> Iterator[str]:
    """A rule of `flag_rules` only served this run, so it gives way to exact ones if those are known."""
    network = evidence.policy.network
    allowed = [attempt for attempt in evidence.of_kind("net") if attempt.allowed]
    kept = {each.rule for each in allowed if not (each.rule in flag_rules and _can_replace(each, evidence))}
    allow = [f"  {toml(rule.as_written())}," for rule in network.allow if rule.text in kept]
    if any(rule.text in kept and not (rule.exact and rule.methods) for rule in network.allow):
        allow.insert(0, "  ## Your own rules. One without methods and exact allows more than was attempted.")
    certain, guessed = _new_paths(evidence, kept)
    allow += _rules(certain, is_on=True)
    if guessed:
        allow += [*_GUESSED, *_rules(guessed, is_on=False)]
    yield from array("allow", allow)
    yield from array("deny", [f"  {toml(rule.as_written())}," for rule in network.deny])
    if network.ca_file and allow:
        yield f"ca_file = {evidence.path(network.ca_file)}"
    if network.proxy:
        yield f"proxy = {toml(network.proxy.origin)}"


def origin_of(attempt: Attempt, credentials: Credentials) -> Url | None:
    """Where a request went, unless a missing value or a credential is a part of that too."""
    try:
        url = parse_url("/".join(attempt.target.split("/", 3)[:3]))
    except ValueError:
        return None
    return None if attempt._replace(target=url.origin).has_hole or credentials.are_in(url.origin) else url


def shown_path(path: str, credentials: Credentials) -> Segments:
    """Its segments as a rule spells them."""
    return tuple(
        ANY if credentials.are_shown_by(unquote(segment)) else escape_wildcards(segment)
        for segment in path.removesuffix("/").split("/")[1:]
    )


def _can_replace(attempt: Attempt, evidence: Evidence) -> bool:
    """Whether a new rule for it would be switched on, and the run is known to need no others."""
    url = _grantable(attempt, evidence)
    is_sure = evidence.attempts.is_complete and not evidence.is_broken(attempt)
    return is_sure and url is not None and not (_is_private_address(url) or _is_private_name(url))


def _new_paths(evidence: Evidence, kept_rules: set[str | None]) -> tuple[_Paths, _Paths]:
    certain: _Paths = defaultdict(set)
    guessed: _Paths = defaultdict(set)
    for attempt in evidence.of_kind("net"):
        if attempt.allowed and attempt.rule in kept_rules:
            continue
        is_in_deny = attempt.rule and not attempt.allowed
        if is_in_deny or evidence.is_broken(attempt) or not (url := _grantable(attempt, evidence)):
            evidence.left.append(attempt)
            continue
        paths = guessed if evidence.may_be_guessed(attempt) else certain
        paths[url.origin, attempt.action.upper()].add(shown_path(url.path, evidence.credentials))
    return certain, {key: rest for key, paths in guessed.items() if (rest := paths - certain.get(key, set()))}


def _grantable(attempt: Attempt, evidence: Evidence) -> Url | None:
    """Its URL, if a rule can name that request and no other."""
    address = attempt.target.partition("?")[0]
    try:
        parse_method(attempt.action)
        url = parse_url(address)
    except ValueError:
        return None
    is_cut = len(address) >= MAX_TEXT_CHARS
    is_odd = lenient_segments(url.path) is None or url.path.endswith("//")
    return None if is_cut or is_odd or evidence.credentials.are_in(url.origin) else url


def _rules(paths: _Paths, *, is_on: bool) -> Iterator[str]:
    methods = defaultdict[tuple[str, Segments], list[str]](list)
    for (origin, method), found in sorted(paths.items()):
        for pattern in merge(found):
            methods[origin, pattern].append(method)
    for origin, keys in itertools.groupby(sorted(methods), key=lambda key: key[0]):
        rules = (
            {"url": f"{origin}/{'/'.join(path)}", "methods": methods[origin, path], "exact": True}
            for _, path in keys
        )
        yield from _of_origin(parse_url(origin), rules, is_on)


def _of_origin(url: Url, rules: Iterable[dict[str, object]], is_on: bool) -> Iterator[str]:
    if is_local(url.host):
        yield "  ## Warning: this is a service on your own machine."
    elif _is_private_address(url):
        yield "  ## A private or link-local address."
        is_on = False
    elif _is_private_name(url):
        yield "  ## A name on a private network."
        is_on, rules = False, ({**rule, "private": True} for rule in rules)
    for rule in rules:
        yield f"{'' if is_on else '# '}  {toml(rule)},"


def _is_private_address(url: Url) -> bool:
    return url.is_address and not (is_public(url.host) or is_local(url.host))


def _is_private_name(url: Url) -> bool:
    looks_private = "." not in url.host or url.host.endswith(_PRIVATE_ENDINGS)
    return looks_private and not (url.is_address or is_local(url.host))
