"""The answers that a person wrote in TOML. Mistakes are explained as those of a policy are."""

import mimetypes
import os
import re
from collections.abc import Iterator

from secure_exec_cli.errors import PolicyError, UsageError
from secure_exec_cli.limits import format_size
from secure_exec_cli.ops.answers import ANY, CALL, Answer, GivenAnswer, Rejection
from secure_exec_cli.ops.journal import MAX_ANSWER_BYTES
from secure_exec_cli.ops.values import CannotCross, encode_value
from secure_exec_cli.policy.load.documents import parse_toml
from secure_exec_cli.policy.load.field import Field
from secure_exec_cli.policy.load.network_rules import parse_method
from secure_exec_cli.policy.network_rules import HTTP_TOKEN
from secure_exec_cli.policy.urls import parse_url
from secure_exec_cli.system.strict_json import read_json

VERSION = 1

_CONTENTS = ("json", "text", "file")

_Table = dict[str, Field]


def read_toml(data: bytes, path: str) -> Iterator[GivenAnswer]:
    try:
        root = Field(parse_toml(data, path, "a TOML file of answers"), path, os.path.dirname(path), [])
        version = root.table().get("version")
        if version and (type(version.value) is not int or version.value != VERSION):
            version.expected(f"{VERSION}, the only version of answers that this secure-exec reads")
        document = root.table(("version", "request", "call"))
        for key, read in (("request", _request), ("call", _call)):
            if key in document and isinstance(document[key].value, dict):
                document[key].fail(f"write [[{key}]], with two brackets, above each answer")
            yield from map(read, document[key].items() if key in document else ())
    except PolicyError as error:
        raise UsageError(str(error)) from None


def _request(entry: Field) -> GivenAnswer:
    table = entry.table(("method", "url", "body", "status", "headers", *_CONTENTS))
    if "url" not in table:
        entry.fail('an answer needs a url, such as "https://api.example.com/users/*"')
    status = table["status"].value if "status" in table else 200
    if type(status) is not int or not 200 <= status <= 599:
        table["status"].expected("a number from 200 to 599")
    body, kind = _content(entry, table, _CONTENTS)
    headers = {"content-type": kind, "content-length": str(len(body))} if body else {}
    for name, field in table["headers"].table().items() if "headers" in table else ():
        if not re.fullmatch(HTTP_TOKEN, name) or re.search(r"[\r\n]", field.text()):
            field.fail("it is not a valid header")
        headers[name.lower()] = field.text().encode().decode("latin-1")
    sent = table.get("body")
    return GivenAnswer(
        f"{entry.origin}, {entry.key}",
        table["method"].parse(parse_method) if "method" in table else "GET",
        table["url"].parse(_pattern, "a URL"),
        sent and (sent.value.encode() if isinstance(sent.value, str) else _json(sent)),
        Answer(bytearray(body), list(headers.items()), status, "OK" if status == 200 else ""),
        is_written=True,
    )


def _call(entry: Field) -> GivenAnswer:
    table = entry.table(("function", "input", "error", *_CONTENTS))
    if "function" not in table or not re.fullmatch(r"[^.*]+\.[^*]+", name := table["function"].text()):
        entry.fail('an answer needs the whole name of a function, such as function = "orders.list"')
    if "input" in table:
        table["input"].table()
    body, _ = _content(entry, table, (*_CONTENTS, "error"))
    if "error" in table:
        answer = Answer.failing(Rejection("ERR_FUNCTION", table["error"].text(), "FunctionError", {}))
    else:
        try:
            value = table["text"].value if "text" in table else read_json(body.decode("utf-8-sig") or "null")
            answer = Answer(bytearray(encode_value(value, "its value").encode(errors="surrogatepass")), [])
        except ValueError as error:
            entry.fail(f"a function's value must be JSON: {error}")
    sent = _json(table["input"]) if "input" in table else None
    return GivenAnswer(f"{entry.origin}, {entry.key}", CALL, name, sent, answer, is_written=True)


def _pattern(text: str) -> str:
    try:
        url = parse_url(text)
    except ValueError as error:
        raise ValueError(f"it is not a URL that a snippet can request: {error}") from None
    if any(ANY in part and part != ANY for part in url.path.split("/")):
        raise ValueError(f'"{ANY}" stands for one whole segment of a path, or for any query as "?{ANY}"')
    return url.href


def _content(entry: Field, table: _Table, keys: tuple[str, ...]) -> tuple[bytes, str]:
    """The body and its type."""
    if len(given := [key for key in keys if key in table]) > 1:
        entry.fail(f"it has both {given[0]} and {given[1]}: keep one")
    if "json" in table:
        if isinstance(text := table["json"].value, str) and re.match(r"\s*[\[{]", text):
            table["json"].fail("this would give a string. Write the value in TOML, or put its JSON in a file")
        return _json(table["json"]), "application/json"
    if "file" in table:
        path = table["file"].trusted_file("an answer")
        if os.path.getsize(path) > MAX_ANSWER_BYTES:
            table["file"].fail(f"a body may hold at most {format_size(MAX_ANSWER_BYTES)}")
        with open(path, "rb") as file:
            return file.read(), mimetypes.guess_type(path)[0] or "application/octet-stream"
    return table["text"].text().encode() if "text" in table else b"", "text/plain; charset=utf-8"


def _json(field: Field) -> bytes:
    try:
        return encode_value(field.value, "it", only_json=True).encode()
    except CannotCross as error:
        field.fail(str(error))
