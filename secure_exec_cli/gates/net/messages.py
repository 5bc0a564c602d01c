"""What a request may hold, what goes on the wire for it, and how a redirect changes it."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypedDict

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.net.codings import DECODED_CODINGS
from secure_exec_cli.limits import MIB, format_size
from secure_exec_cli.policy.network_rules import HTTP_TOKEN, REFUSED_METHODS
from secure_exec_cli.policy.urls import Url, parse_url

MAX_BODY_BYTES = 64 * MIB
MAX_HEADER_BYTES = 64 << 10
MAX_REDIRECTS = 20
REDIRECT_STATUSES = (301, 302, 303, 307, 308)

_BYTES_PER_HEADER = 220  # two strings and a pair
_MAX_METHOD_CHARS = 64
_SET_BY_HOST = ("host", "content-length")
_HOP_BY_HOP = (
    "connection",
    "expect",
    "http2-settings",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
)
_METHOD_OVERRIDES = ("x-http-method", "x-http-method-override", "x-method-override")
_ABOUT_BODY = ("content-encoding", "content-language", "content-location", "content-type")
_CREDENTIALS = ("authorization", "cookie")

Headers = list[tuple[str, str]]
RedirectMode = Literal["follow", "manual", "error"]


class HttpRequest(NamedTuple):
    method: str
    url: Url
    headers: Headers
    body: bytes | None
    redirect: RedirectMode
    decompress: bool


class ResponseHead(TypedDict):
    url: str
    redirected: bool
    version: str
    status: int
    statusText: str
    headers: list[tuple[str, str]]
    hasBody: bool
    isMadeUp: bool  # by a dry run


def parse_request(
    method: str,
    url: str,
    headers: Headers,
    body: bytes | None,
    redirect: RedirectMode,
    decompress: bool,
) -> HttpRequest:
    _check_method(method)
    if body is not None and len(body) > MAX_BODY_BYTES:
        raise _refusal("ERR_REQUEST_TOO_LARGE", f"A request body may hold {format_size(MAX_BODY_BYTES)}")
    check_header_size(sum(len(name) + len(value) + len(": \r\n") for name, value in headers))
    for name, value in headers:
        _check_header(name, value)
    target = _parse_target(url, None)
    return HttpRequest(method, target, without(headers, _SET_BY_HOST), body, redirect, decompress)


def size_of(headers: Headers) -> int:
    """The memory that they take."""
    return sum(_BYTES_PER_HEADER + len(name) + len(value) for name, value in headers)


def check_header_size(size: int, remark: str = "") -> None:
    if size > MAX_HEADER_BYTES:
        message = f"A request's headers may hold {format_size(MAX_HEADER_BYTES)}{remark}"
        raise _refusal("ERR_REQUEST_TOO_LARGE", message)


def overriding_method(headers: Headers) -> str | None:
    """The method that headers ask the server to use instead, which the policy must also allow."""
    methods = {value.strip().upper() for name, value in headers if _is_method_override(name)}
    if len(methods) > 1:
        raise _refusal("UND_ERR_INVALID_ARG", "The method-override headers name more than one method")
    return methods.pop() if methods else None


def wire_headers(request: HttpRequest) -> Headers:
    """The headers to send on one hop."""
    headers = [("Host", request.url.authority)]
    for name, value in request.headers:
        is_ours = request.decompress and name.lower() == "accept-encoding"
        headers.append((name, _decodable(value) if is_ours else value))
    if request.body is not None or request.method.upper() not in ("GET", "HEAD", "DELETE", "OPTIONS"):
        headers.append(("Content-Length", str(len(request.body or b""))))
    # A server that expects no body would read this one as a second, unchecked request.
    is_last = bool(request.body) and request.method.upper() not in ("POST", "PUT", "PATCH")
    headers.append(("Connection", "close" if is_last else "keep-alive"))
    return headers


def redirected(request: HttpRequest, status: int, location: str) -> HttpRequest:
    """The next hop, by https://fetch.spec.whatwg.org/#http-redirect-fetch."""
    url = _parse_target(location.encode("latin-1").decode(errors="replace"), request.url)
    method, headers, body = request.method, request.headers, request.body
    if (status in (301, 302) and method == "POST") or (status == 303 and method not in ("GET", "HEAD")):
        method, headers, body = "GET", without(headers, _ABOUT_BODY), None
    if url.origin != request.url.origin:
        headers = without(headers, _CREDENTIALS)
    return request._replace(method=method, url=url, headers=headers, body=body)


def _parse_target(text: str, base: Url | None) -> Url:
    try:
        return parse_url(text, base)
    except ValueError as error:
        subject = "The redirect cannot be followed" if base else "The URL cannot be requested"
        raise _refusal("ERR_INVALID_URL", f"{subject}: {error}") from None


def _check_method(method: str) -> None:
    if len(method) > _MAX_METHOD_CHARS or not re.fullmatch(HTTP_TOKEN, method):
        raise _refusal("ERR_INVALID_HTTP_TOKEN", f"{method[:_MAX_METHOD_CHARS]!r} is not an HTTP method")
    if method.upper() in REFUSED_METHODS:
        raise _refusal("UND_ERR_INVALID_ARG", f"The {method.upper()} method is refused")


def _check_header(name: str, value: str) -> None:
    if not re.fullmatch(HTTP_TOKEN, name):
        raise _refusal("ERR_INVALID_HTTP_TOKEN", f"{name[:80]!r} is not a header name")
    if re.search(r"[^\t\x20-\x7e\x80-\xff]", value):
        raise _refusal("ERR_INVALID_CHAR", f"Invalid character in the {name} header")
    if name.lower() in _HOP_BY_HOP:
        raise _refusal("UND_ERR_INVALID_ARG", f"The hop-by-hop header {name.lower()} is refused")
    if _is_method_override(name):
        _check_method(value.strip())


def _is_method_override(name: str) -> bool:
    return name.lower().replace("_", "-") in _METHOD_OVERRIDES  # CGI reads both alike


def _decodable(accepted: str) -> str:
    """Ask for no coding that could not be undone."""
    offers = [offer.strip() for offer in accepted.split(",")]
    kept = [
        offer for offer in offers if offer.split(";")[0].strip().lower() in (*DECODED_CODINGS, "identity")
    ]
    return ", ".join(kept) or "identity"


def values(headers: Headers, name: str) -> list[str]:
    return [value for key, value in headers if key.lower() == name]


def options(headers: Headers, name: str) -> list[str]:
    """The items of a header that is a list."""
    return [item.strip(" \t") for value in values(headers, name) for item in value.lower().split(",")]


def without(headers: Headers, names: Sequence[str]) -> Headers:
    return [header for header in headers if header[0].lower() not in names]


def _refusal(code: str, message: str) -> OpError:
    return OpError(code, message, name="TypeError")
