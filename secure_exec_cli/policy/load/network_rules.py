"""How an entry of `network.allow`, `network.deny` or a secret's `hosts` is written."""

import re
from collections.abc import Mapping

from secure_exec_cli.policy.addresses import normalize_block
from secure_exec_cli.policy.load.field import Field
from secure_exec_cli.policy.network_rules import HTTP_TOKEN, REFUSED_METHODS, NetworkRule
from secure_exec_cli.policy.url_paths import lenient_segments, read_pattern
from secure_exec_cli.policy.urls import parse_url

_KEYS = ("url", "methods", "exact", "private")
_RANGE = r"(\d+\.\d+\.\d+\.\d+|[0-9A-Fa-f.]*:[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*|\[[0-9A-Fa-f:.]+\])/\d+"


def read_rule(field: Field, *, deny: bool) -> NetworkRule:
    """Refuses a rule that is malformed, or that could never match."""
    table = field.table(_KEYS) if isinstance(field.value, Mapping) else {"url": field}
    if "url" not in table:
        field.fail('a rule written as a table needs a string "url"')
    what = 'a host, a URL or a table such as { url = "example.com" }'
    rule = table["url"].parse(lambda text: parse_rule(text, deny=deny), what)
    if methods := table.get("methods"):
        if not (items := methods.items()):
            methods.fail('expected at least one method, such as ["GET"]')
        rule = rule._replace(methods=tuple(item.parse(parse_method) for item in items))
    if exact := table.get("exact"):
        rule = rule._replace(exact=exact.boolean())
        # `{ url = "a.example", exact = true }` reads as "this host exactly", and would deny one page.
        if rule.exact and (re.fullmatch(_RANGE, rule.text) or "/" not in rule.text.replace("://", "", 1)):
            exact.fail(
                'it is about the path, and this rule has none. For the top page alone, end it with "/"'
            )
    if private := table.get("private"):
        if deny:
            private.fail("it has no meaning in a deny rule")
        rule = rule._replace(private=private.boolean())
    return rule


def parse_rule(text: str, *, deny: bool) -> NetworkRule:
    try:
        if not re.fullmatch(_RANGE, text):
            return _parse_location(text, deny)
        if not deny:
            raise ValueError("a CIDR range can only be denied; name each address to allow")
        return NetworkRule(text, deny, block=normalize_block(re.sub(r"[\[\]]", "", text)))
    except ValueError as error:
        raise ValueError(f"{text[:200]!r} is not a valid rule: {error}") from None


def parse_method(text: str) -> str:
    if not re.fullmatch(HTTP_TOKEN, text) or text == "*":
        raise ValueError(f"{text[:200]!r} is not an HTTP method")
    if text.upper() in REFUSED_METHODS:
        raise ValueError(f"{text!r} can never match, since it is always refused")
    return text.upper()


def _parse_location(text: str, deny: bool) -> NetworkRule:
    # The URL parser would quietly drop or repair each of these, and the rule would not mean what it says.
    if re.search(r"[\s\x00-\x1f\\]", text):
        raise ValueError("it holds a space, a control character or a backslash")
    if re.search(r"[?#]", text):
        raise ValueError("a rule cannot match on a query or a fragment")
    scheme, rest = text.split("://", 1) if re.match(r"[^/]*://", text) else (None, text)
    authority, slash, path = rest.partition("/")
    if not authority:
        raise ValueError("it names no host")
    if "," in authority:
        raise ValueError("each host needs a rule of its own")
    if re.fullmatch(r"\*\.?(:.*)?", authority):
        raise ValueError('a bare "*" would match every host; name them, as in "*.example.com"')
    subdomains = authority.startswith("*.")
    authority = authority.removeprefix("*.")
    if "**" in path:
        raise ValueError('a path is a prefix already, so leave "**" out, or write one "*" for each segment')
    if any("*" in segment and segment != "*" for segment in path.split("/")):
        raise ValueError('"*" stands for one whole segment, as in "/users/*/repos". Write a real star as %2A')
    if "*" in authority:
        raise ValueError('"*" can only be the first label of a name, as in "*.example.com"')
    if authority.count(":") > 1 and not re.search(r"[\[@]", authority):
        authority = f"[{authority}]"
    port = re.search(r":([^:\]@]*)$", authority)
    if port and not (re.fullmatch(r"[0-9]{1,5}", port[1]) and 0 < int(port[1]) < 65536):
        raise ValueError("its port must be a number from 1 to 65535")

    url = parse_url(f"{'http' if scheme is None else scheme}://{authority}{slash}{path}")
    if subdomains and url.is_address:
        raise ValueError("an address has no subdomains")
    if lenient_segments(url.path) is None:
        raise ValueError('its path holds an encoded ".."')
    return NetworkRule(
        text,
        deny,
        host=url.host,
        subdomains=subdomains,
        block=normalize_block(url.host) if deny and url.is_address else None,
        scheme=url.scheme if scheme else None,
        port=url.port if scheme or port else None,
        path=url.path.rstrip("/"),
        pattern=read_pattern(url.path.rstrip("/"), deny=deny),
    )
