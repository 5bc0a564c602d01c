"""`[[tests]]`. A slip is an error, since under `deny` it would pass."""

import posixpath
import re
from collections.abc import Callable, Mapping
from typing import Any

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.policy.commands import TOOL_NAME
from secure_exec_cli.policy.expectations import KNOWN_METHODS, Expectation, Expected, Probe
from secure_exec_cli.policy.grants import PROGRAM_NAME
from secure_exec_cli.policy.load.field import IDENTIFIER, Field, Section
from secure_exec_cli.policy.load.network_rules import parse_method
from secure_exec_cli.policy.load.sections.env import check_name
from secure_exec_cli.policy.mounts import WORKSPACE, normalise
from secure_exec_cli.policy.url_paths import escape_wildcards
from secure_exec_cli.policy.urls import parse_url
from secure_exec_cli.wording import nearest, quote

_KEYS: tuple[Expected, ...] = ("allow", "deny")
_FORMS = '"GET URL", "GET URL with SECRET", "read PATH", "write PATH", "call a.b", "env NAME" or "run TOOL"'


def _read(section: Field, tests: tuple[Expectation, ...]) -> tuple[Expectation, ...]:
    if isinstance(section.value, Mapping):
        section.table(_KEYS)
        section.fail("write [[tests]], with two brackets")
    if not isinstance(section.value, list | tuple):
        section.expected("a list of [[tests]] tables")
    for entry in section.items():
        table = entry.table(_KEYS)
        items = [(key, item) for key in _KEYS if key in table for item in table[key].items()]
        if not items:
            entry.fail('it tests nothing. Give it allow or deny, such as deny = ["env HOME"]')
        tests += tuple(Expectation(key, _read_probe(item), item.origin) for key, item in items)
    return tuple(sorted(tests, key=lambda test: test.expected))


def _read_probe(field: Field) -> Probe:
    action, _, target = field.text(f"one of {_FORMS}").partition(" ")
    if not (target := target.lstrip(" ")) or target != target.strip() or not target.isprintable():
        field.expected(f"one of {_FORMS}")
    if "*" in target.partition("?")[0]:
        field.fail('a test names one target, so write a real value in place of "*"')
    if action == "env":
        return Probe(action, check_name(target, field))
    if action in _TARGET_READERS:
        return Probe(action, field._replace(value=target).parse(_TARGET_READERS[action]))
    if action != action.upper() or action.lower() in _VERBS:
        field.fail(f"{quote(action)} is not an action. {_action_advice(action)}")
    return field._replace(value=target).parse(lambda text: _request(action, text))


def _request(method: str, text: str) -> Probe:
    if not (match := re.fullmatch(rf"((?i:https?)://[^\s/]\S*)(?: +with +({IDENTIFIER}))?", text)):
        raise ValueError('expected one whole URL, as in "GET https://api.example.com/v1 with API_TOKEN"')
    try:
        url = parse_url(match[1])
    except ValueError as error:
        raise ValueError(f"no request can go to this URL: {error}") from None
    return Probe(parse_method(method), escape_wildcards(url.href), match[2])


def _path(text: str) -> str:
    if not text.startswith(("/", "./")):
        raise ValueError(f"{quote(text)} must be a path as the snippet sees it, and start with / or ./")
    return normalise(posixpath.join(WORKSPACE, text))


def _name(pattern: str, example: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected a name alone, as in {quote(example)}, got {quote(text)}")
        return text

    return read


_TARGET_READERS = {
    "read": _path,
    "write": _path,
    "call": _name(rf"{IDENTIFIER}\.{TOOL_NAME}", "call orders.refund"),
    "run": _name(PROGRAM_NAME, "run jq"),
}
_VERBS = (*_TARGET_READERS, "env")


def _action_advice(action: str) -> str:
    actions = {name.lower(): name for name in (*KNOWN_METHODS, *_VERBS)}
    match = nearest(action, actions)
    return f"Did you mean {actions[match]}?" if match else f"Write {_FORMS}."


def _check(tests: tuple[Expectation, ...], others: Mapping[str, Any]) -> None:
    secrets = {secret.name: secret.hosts for secret in others.get("secrets", ())}
    lists = [*secrets.values(), *(others["network"][:2] if "network" in others else ())]
    methods = {*KNOWN_METHODS, *(name for rules in lists for rule in rules for name in rule.methods or ())}
    for _, probe, origin in tests:
        if probe.is_request and probe.action not in methods:
            problem = f"no standard or rule has the method {probe.action}. {_action_advice(probe.action)}"
        elif probe.secret and probe.secret not in secrets:
            problem = f"the policy has no [secrets.{probe.secret}]"
        else:
            continue
        raise PolicyError(f"{origin}: tests: {quote(probe.text)}: {problem}")


def _write(tests: tuple[Expectation, ...]) -> list[dict[str, list[str]]]:
    table: dict[str, list[str]] = {}
    for test in tests:
        table.setdefault(test.expected, []).append(test.probe.text)
    return [table] if table else []


SECTION = Section[tuple[Expectation, ...]](keys=_KEYS, empty=(), read=_read, write=_write, check=_check)
