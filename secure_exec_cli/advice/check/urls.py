"""Puts each URL that a source spells out to the network gate. No name is looked up."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from secure_exec_cli.advice.check.outline import DEEPEST, Outline
from secure_exec_cli.policy.network import NetworkPolicy
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.urls import Url, parse_url
from secure_exec_cli.result import Diagnostic

_GLOBAL_OBJECTS = ("globalThis", "global", "self", "window")
_CONSTRUCTORS = ("URL", "Request")
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_HTTP = re.compile(r"[\0- ]*https?:", re.IGNORECASE)


class _Target(NamedTuple):
    """`None` is what only a run can tell."""

    url: str | None
    method: str | None = "GET"


class Requests:
    def __init__(self, outline: Outline, network: NetworkPolicy) -> None:
        self._outline = outline
        self._network = network
        self._judged: set[int] = set()  # constructors that are part of a request already seen

    def check(self) -> Iterator[Diagnostic]:
        outline = self._outline
        calls = [(at, name) for at in range(len(outline.tokens)) if (name := self._callee(at))]
        # Senders first, as they know the method. A `URL` alone could be sent with any.
        for at, name in sorted(calls, key=lambda call: (call[1] == "URL", call[1] == "Request")):
            given = outline.arguments(at)
            if not given or at in self._judged:
                continue
            target = self._construct_url(given, 0) if name == "URL" else self._request(given, 0)
            is_sent = name not in _CONSTRUCTORS
            if diagnostic := self._judge(given[0].start, target, is_sent):
                yield diagnostic

    def _judge(self, at: int, target: _Target, is_sent: bool) -> Diagnostic | None:
        if target.url is None:
            return self._note(at, "URL") if is_sent else None
        if not _HTTP.match(target.url):
            return None
        try:
            url = parse_url(target.url)
        except ValueError as error:
            message = f"No request can be sent to this URL: {error}"
            return self._outline.diagnostic(at, "ERR_INVALID_URL", message) if is_sent else None
        named = (method for rule in self._network.allow for method in rule.methods or ())
        denials = [
            self._denial(each, url) for each in ([target.method] if target.method else [*_METHODS, *named])
        ]
        if all(denials):
            return self._outline.diagnostic(at, "ERR_ACCESS_DENIED", denials[0])
        return self._note(at, "method") if is_sent and any(denials) else None

    def _denial(self, method: str, url: Url) -> str:
        try:
            checked = self._network.check_url(method, url)
            if url.is_address:
                self._network.check_addresses(checked, [url.host])
        except NetworkDenied as denied:
            return denied.message
        return ""

    def _note(self, at: int, what: str) -> Diagnostic:
        message = f"This request's {what} is computed: use run --dry-run to see if the policy allows it"
        return self._outline.diagnostic(at, "NOTE_COMPUTED_URL", message, "note")

    def _callee(self, at: int) -> str | None:
        """Which API a call at this token is to: fetch, URL, Request or http."""
        outline = self._outline
        if outline.text(at + 1) not in ("(", "?."):
            return None
        name = outline.text(at)
        if outline.text(at - 1) not in (".", "?."):
            binding = outline.binding(at)
            module, name = (binding.module, binding.member or "") if binding else ("", name)
        elif outline.text(at - 2) == ")":
            module = outline.loaded_by(range(at - 5, at - 1))
        elif binding := outline.binding(at - 2):
            module = None if binding.member else binding.module
        else:
            module = "" if outline.text(at - 2) in _GLOBAL_OBJECTS else None
        match module and module.removeprefix("node:"), name:
            case ("", "fetch" | "URL" | "Request") | ("url", "URL"):
                return name
            case "http" | "https", "get" | "request":
                return "http"
        return None

    def _request(self, given: list[range], depth: int) -> _Target:
        target = self._resource(given[0], depth)
        return target._replace(method=self._method(given[1], target.method)) if given[1:] else target

    def _resource(self, span: range, depth: int) -> _Target:
        outline = self._outline
        span = outline.follow(span)
        if outline.text(span.start) != "new" or depth > DEEPEST:
            return _Target(outline.string(span))
        at = span.start + (3 if outline.text(span.start + 2) == "." else 1)
        name, given = self._callee(at), outline.arguments(at)
        rest = "".join(map(outline.text, range(outline.end_of(at + 1), span.stop)))
        if name not in _CONSTRUCTORS or not given or rest not in ("", ".href", ".toString()"):
            return _Target(None)
        target = (self._construct_url if name == "URL" else self._request)(given, depth + 1)
        self._judged.add(at)
        return target._replace(method="GET") if name == "URL" else target

    def _construct_url(self, given: list[range], depth: int) -> _Target:
        text = self._resource(given[0], depth).url
        if text is None or not given[1:] or _HTTP.match(text):
            return _Target(text, None)
        base = self._resource(given[1], depth).url
        try:
            return _Target(base and parse_url(text, parse_url(base)).href, None)
        except ValueError:
            return _Target(None, None)

    def _method(self, options: range, method: str | None) -> str | None:
        outline = self._outline
        options = outline.follow(options)
        first = outline.text(options.start)
        if first in ("function", "async", "undefined") or len(outline.split(options, "=>")) > 1:
            return method
        if first != "{" or outline.end_of(options.start) != options.stop:
            return None
        for member in outline.items(options.start):
            key = outline.text(member.start).strip("\"'")
            if key == "method":
                method = outline.string(member[2:] or member)
            elif key in (".", "["):  # a spread, or a computed key
                method = None
        return method and method[:64].upper()
