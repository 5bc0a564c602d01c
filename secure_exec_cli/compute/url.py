"""URL parsing for the guest, by the parser that Node and the network gate use."""

from typing import Any, Literal

# The package's public classes do not give the offsets of a URL's parts, which Node's `URL` is built on.
from ada_url._ada_wrapper import ffi, lib  # type: ignore[import-not-found]

from secure_exec_cli.compute.computing import Computing
from secure_exec_cli.errors import OpError
from secure_exec_cli.ops.table import op

# The parser cannot be interrupted. This is Chromium's limit; the worst input of this size takes 0.1 s.
MAX_URL_BYTES = 2 * 1024 * 1024

_NOT_SPECIAL = 1  # the type of a scheme whose host is not a domain

UrlPart = Literal[
    "protocol", "host", "hostname", "port", "username", "password", "pathname", "search", "hash", "href"
]

# The URL's text, and the numbers of Node's `URLContext`.
Parsed = tuple[str, list[int]]


@op("url.parse")
def parse(run: Computing, text: str, base: str | None) -> Parsed | None:
    url = _parse(text, base)
    return _describe(url) if _is_valid(url) else None


@op("url.update")
def update(run: Computing, href: str, part: UrlPart, value: str) -> Parsed | None:
    """The URL with one part set, or `None` if the value is refused."""
    url = _parse(href, None)
    if not lib.ada_is_valid(url) or getattr(lib, f"ada_set_{part}")(url, *_encode(value)) is False:
        return None
    return _describe(url) if _is_valid(url) else None


@op("url.idna_to_ascii")
def idna_to_ascii(run: Computing, domain: str) -> str:
    return _take(lib.ada_idna_to_ascii(*_encode(domain))) if _has_valid_punycode(domain) else ""


@op("url.idna_to_unicode")
def idna_to_unicode(run: Computing, domain: str) -> str:
    return _take(lib.ada_idna_to_unicode(*_encode(domain)))


def _parse(text: str, base: str | None) -> Any:
    url = (
        lib.ada_parse(*_encode(text))
        if base is None
        else lib.ada_parse_with_base(*_encode(text), *_encode(base))
    )
    return ffi.gc(url, lib.ada_free)


def _is_valid(url: Any) -> bool:
    return bool(lib.ada_is_valid(url)) and (
        lib.ada_get_scheme_type(url) == _NOT_SPECIAL or _has_valid_punycode(_read(lib.ada_get_hostname(url)))
    )


def _has_valid_punycode(domain: str) -> bool:
    """Node checks every `xn--` label. This later parser does so only in a name that is not all ASCII."""
    return "xn--" not in domain.lower() or _take(lib.ada_idna_to_ascii(*_encode(f"{domain}.é"))) != ""


def _describe(url: Any) -> Parsed:
    parts = lib.ada_get_components(url)
    return _read(lib.ada_get_href(url)), [
        parts.protocol_end,
        parts.username_end,
        parts.host_start,
        parts.host_end,
        parts.port,
        parts.pathname_start,
        parts.search_start,
        parts.hash_start,
        lib.ada_get_scheme_type(url),
    ]


def _encode(text: str) -> tuple[bytes, int]:
    data = text[: MAX_URL_BYTES + 1].encode(errors="replace")  # the parser assumes valid UTF-8
    if len(data) > MAX_URL_BYTES:
        raise OpError(
            "ERR_OUT_OF_RANGE", f"A URL can be at most {MAX_URL_BYTES} bytes long", name="RangeError"
        )
    return data, len(data)


def _read(string: Any) -> str:
    return str(ffi.unpack(string.data, string.length), "utf-8", "replace") if string.length else ""


def _take(string: Any) -> str:
    try:
        return _read(string)
    finally:
        lib.ada_free_owned_string(string)
