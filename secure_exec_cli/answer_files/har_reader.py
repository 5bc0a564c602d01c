"""The answers in a HAR file: ours, a browser's or a proxy's."""

import binascii
import contextlib
import json
from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import urlencode

from pydantic import BaseModel, Field, ValidationError

from secure_exec_cli.answer_files.har_writer import CALL_URL, CONTROL, OURS, VERSION
from secure_exec_cli.errors import UsageError
from secure_exec_cli.limits import format_size
from secure_exec_cli.ops.answers import CALL, Answer, GivenAnswer, Rejection
from secure_exec_cli.ops.journal import MAX_ANSWER_BYTES
from secure_exec_cli.policy.urls import parse_url
from secure_exec_cli.system.strict_json import read_json

_SLACK_BYTES = 64  # a size may count a byte order mark, or the header of a compressed body


class _Pair(BaseModel):
    name: str
    value: str | None = None


class _Text(BaseModel):
    text: str | None = None
    encoding: Literal["base64", ""] | None = None

    def to_bytes(self, key: str, *sizes: int) -> bytes:
        text = self.text or ""
        try:
            data = _from_base64(text) if self.encoding else _from_text(text, sizes)
        except ValueError:
            raise ValueError(f"{key}.text: it is not base64, as its encoding says") from None
        if len(data) > MAX_ANSWER_BYTES:
            raise ValueError(f"{key}.text: a body may hold at most {format_size(MAX_ANSWER_BYTES)}")
        return data


class _PostData(_Text):
    params: list[_Pair] | None = None


class _Content(_Text):
    size: int | None = None
    compression: int | None = None


class _HarRequest(BaseModel):
    method: str
    url: str
    postData: _PostData | None = None
    bodySize: int | None = None


class _HarResponse(BaseModel):
    status: int = Field(le=999)
    statusText: str | None = None
    headers: list[_Pair] = []
    content: _Content = _Content()
    redirectURL: str | None = None


class _Additions(BaseModel):
    isWhole: bool = True
    standIns: list[list[str | int]] | None = None
    rejection: Rejection | None = None


class _HarEntry(BaseModel):
    request: _HarRequest
    response: _HarResponse
    ours: _Additions | None = Field(None, alias="_secureExec")


def read_har(data: bytes, path: str) -> Iterator[GivenAnswer]:
    entries = _entries(data, path)
    del data
    for number in range(1, len(entries) + 1):
        place = f"{path}, entry {number}"
        entry, entries[number - 1] = entries[number - 1], None  # so that its text is not held twice
        try:
            if given := _to_answer(_HarEntry.model_validate(entry), place):
                yield given
        except ValidationError as error:
            fault = error.errors()[0]
            problem = "Input should be an object" if fault["type"] == "model_type" else fault["msg"]
            key = ".".join(map(str, fault["loc"]))
            raise UsageError(": ".join(filter(None, (place, key, problem)))) from None
        except ValueError as error:
            raise UsageError(f"{place}: {error}") from None


def _entries(data: bytes, path: str) -> list[Any]:
    try:
        document = json.loads(data)
    except UnicodeDecodeError as error:
        problem = f"byte {error.start + 1} is not {error.encoding.upper()}"
        raise UsageError(f"{_place_of_damage(data[: error.start], path)}: {problem}") from None
    except (ValueError, RecursionError) as error:
        problem = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        raise UsageError(f"{_place_of_damage(data, path)}: not valid JSON: {problem}") from None
    log = document.get("log") if isinstance(document, dict) else None
    if not isinstance(log, dict) or not isinstance(entries := log.get("entries"), list):
        raise UsageError(f"{path}: not a HAR file, since it has no list at log.entries")
    if log.get(OURS, {"version": VERSION}) != {"version": VERSION}:
        raise UsageError(f"{path}: it was recorded in a format later than {VERSION}. Upgrade secure-exec.")
    return entries


def _place_of_damage(data: bytes, path: str) -> str:
    """Parses again, to count the entries that end before the damage."""
    whole = 0

    def count(members: dict[str, object]) -> None:
        nonlocal whole
        whole += "request" in members and "response" in members

    with contextlib.suppress(ValueError, RecursionError):
        json.loads(data, object_hook=count)
    return f"{path}, entry {whole + 1}" if whole or b'"entries"' in data else path


def _to_answer(entry: _HarEntry, place: str) -> GivenAnswer | None:
    """None for what no snippet can ask, such as a `data:` URL, and for what never got an answer."""
    request, response, ours = entry.request, entry.response, entry.ours
    is_call = ours is not None and request.url.startswith(CALL_URL)
    try:
        target = request.url.removeprefix(CALL_URL) if is_call else parse_url(request.url).href
    except ValueError:
        return None
    if ours and ours.rejection:
        answer = Answer.failing(ours.rejection)
    elif response.status < 200:
        return None
    else:
        size = response.content.size or 0  # mitmproxy gives it before decompression
        sizes = size, size + (response.content.compression or 0)
        body = bytearray(response.content.to_bytes("response.content", *sizes))
        if is_call:
            body = _value(body)
            body += b"\n" + json.dumps(ours.standIns).encode() if ours and ours.standIns else b""
        is_whole = ours.isWhole if ours else _is_whole(response, len(body))
        headers = _headers(response)
        answer = Answer(body, headers, response.status, _latin1(response.statusText or ""), is_whole)
    return GivenAnswer(place, CALL if is_call else request.method.upper(), target, _body(request), answer)


def _from_base64(text: str) -> bytes:
    return binascii.a2b_base64("".join(text.split()), strict_mode=True)


def _from_text(text: str, sizes: tuple[int, ...]) -> bytes:
    """mitmproxy and Chrome read a body with no charset one character to a byte, which its size then shows.

    Other writers only count characters, so the text must also be binary, or be UTF-8 that was misread.
    """
    data = _utf8(text)
    if len(data) not in sizes and len(text) in sizes:
        for charset in ("latin-1", "cp1252"):
            with contextlib.suppress(UnicodeError):
                original = text.encode(charset)
                return original if CONTROL.search(original) else original.decode().encode()
    return data


def _is_whole(response: _HarResponse, body_bytes: int) -> bool:
    """A browser leaves out the text of a body that is empty or was not kept, and Firefox cuts a long one."""
    size, text = response.content.size, response.content.text
    if body_bytes:
        return (size or 0) <= max(body_bytes, len(text or "")) + _SLACK_BYTES
    is_empty = size == 0 or (text == "" and (size or 0) <= 0)
    lengths = [header.value for header in response.headers if header.name.lower() == "content-length"]
    return is_empty and lengths in ([], ["0"]) and response.status != 304


def _value(body: bytearray) -> bytearray:
    """On one line, however it was edited."""
    try:
        read_json(body.decode(errors="surrogatepass"))
        return body.replace(b"\n", b" ")
    except ValueError as error:
        raise ValueError(f"response.content.text: a function's value must be JSON: {error}") from None


def _body(request: _HarRequest) -> bytes | None:
    """None if there was one, but it was not kept."""
    posted, size = request.postData or _PostData(), request.bodySize or 0
    if not posted.text and posted.params:
        return urlencode([(pair.name, pair.value or "") for pair in posted.params], errors="replace").encode()
    return posted.to_bytes("request.postData", size) if posted.text or size <= 0 else None


def _headers(response: _HarResponse) -> list[tuple[str, str]]:
    """HTTP/2 adds names that start with a colon, and a browser joins repeated headers with line feeds."""
    headers = [
        (_latin1(header.name), _latin1(line))
        for header in response.headers
        if not header.name.startswith(":")
        for line in (header.value or "").split("\n")
    ]
    if response.redirectURL and not any(name.lower() == "location" for name, _ in headers):
        headers.append(("location", _latin1(response.redirectURL)))
    return headers


def _latin1(text: str) -> str:
    """A head's text has one character for each byte."""
    return text if text.isascii() or max(text) <= "\xff" else _utf8(text).decode("latin-1")


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
