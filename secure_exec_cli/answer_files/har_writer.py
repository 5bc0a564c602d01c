"""A journal as HAR 1.2: http://www.softwareishard.com/blog/har-12-spec/."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl

from secure_exec_cli.gates.net.messages import Headers, values
from secure_exec_cli.ops.answers import CALL, Answer, Question
from secure_exec_cli.ops.journal import Effect
from secure_exec_cli.system.version import installed_version

OURS = "_secureExec"  # HAR keeps the names that start with an underscore for additions
VERSION = 1  # of our additions
CALL_URL = "secure-exec://function/"  # a call is a POST of its input to this, followed by its name

_NO_ANSWER = Answer(bytearray(), [], 0, "", is_whole=False)
_JSON = [("content-type", "application/json")]
CONTROL = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f]")  # text has none, and each takes six bytes in JSON

Hide = Callable[[bytes], bytes]


def har_pieces(effects: Iterable[Effect], hide: Hide) -> Iterator[bytes]:
    """One entry a line. `hide` takes the secrets out of each text."""
    creator = {"name": "secure-exec", "version": installed_version()}
    log = json.dumps({"log": {"version": "1.2", "creator": creator, OURS: {"version": VERSION}}})
    yield f'{log.removesuffix("}}")}, "entries": ['.encode()
    for index, effect in enumerate(effects):
        text = json.dumps(_Writer(hide).entry(effect), ensure_ascii=False, separators=(",", ":"))
        yield b",\n" if index else b"\n"
        yield text.encode(errors="backslashreplace")  # which is JSON's escape too, for a lone surrogate
    yield b"\n]}}\n"


class _Writer:
    def __init__(self, hide: Hide) -> None:
        self._hide = hide

    def entry(self, effect: Effect) -> dict[str, Any]:
        question, answer = effect.question, effect.answer or _NO_ANSWER
        ours: dict[str, object] = {"isWhole": answer.is_whole}
        if question.action == CALL:
            question = Question("POST", CALL_URL + question.target, question.body, _JSON)
            value, _, stand_ins = answer.body.partition(b"\n")
            answer = answer._replace(body=value, headers=_JSON)
            if stand_ins:
                ours["standIns"] = json.loads(self._hide(bytes(stand_ins)))
        if rejection := answer.rejection:
            ours["rejection"] = rejection._replace(message=self._text(rejection.message))._asdict()
        wait_ms = round(max(effect.answered_s - effect.started_s, 0) * 1000, 3)
        return {
            "startedDateTime": datetime.fromtimestamp(effect.started_s, UTC).isoformat("T", "milliseconds"),
            "time": wait_ms,
            "request": self._request(question),
            "response": self._response(answer),
            "cache": {},
            "timings": {"send": 0, "wait": wait_ms, "receive": 0},
            OURS: ours,
        }

    def _request(self, question: Question) -> dict[str, Any]:
        url = self._text(question.target)
        query = parse_qsl(url.partition("?")[2], keep_blank_values=True)
        return {
            "method": self._text(question.action),
            "url": url,
            **self._message(question.headers),
            "queryString": [{"name": name, "value": value} for name, value in query],
            **({"postData": self._body(question.body, question.headers)} if question.body else {}),
        }

    def _response(self, answer: Answer) -> dict[str, Any]:
        return {
            "status": answer.status,
            "statusText": self._text(answer.reason),
            **self._message(answer.headers),
            "content": {"size": len(answer.body), **self._body(bytes(answer.body), answer.headers)},
            "redirectURL": self._first(answer.headers, "location"),
        }

    def _message(self, headers: Headers) -> dict[str, Any]:
        return {
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": [{"name": self._text(name), "value": self._text(value)} for name, value in headers],
            "headersSize": -1,
            "bodySize": -1,
        }

    def _body(self, body: bytes, headers: Headers) -> dict[str, str]:
        body, fields = self._hide(body), {"mimeType": self._first(headers, "content-type")}
        try:
            if not CONTROL.search(body):
                return {**fields, "text": body.decode()}
        except UnicodeDecodeError:
            pass
        return {**fields, "text": base64.b64encode(body).decode(), "encoding": "base64"}

    def _first(self, headers: Headers, name: str) -> str:
        return self._text(next(iter(values(headers, name)), ""))

    def _text(self, text: str) -> str:
        return self._hide(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")
