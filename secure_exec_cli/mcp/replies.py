"""Results as a model gets them: small, free of host paths, and such that any client can parse them."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from mcp import types
from pydantic import ValidationError

from secure_exec_cli.result import Access, Diagnostic, LongText, Result
from secure_exec_cli.system.strict_json import is_deeper

MOST_CHARACTERS = 10_000  # of stdout, of stderr, and of the value as JSON
_MOST_ERROR_CHARACTERS = 2_000  # of each part of an error
_MOST_ENTRY_CHARACTERS = 500  # of each part of an access or a diagnostic
_MOST_ENTRIES = 30
_DEEPEST_VALUE = 64  # a client's JSON parser may give up at 128 levels, and lose the whole reply

_BASE64_KEYS = ("stdout_base64", "stderr_base64")
_NETWORK_KINDS = ("net", "secret")  # the rule of any other access may hold a host path


def of_run(result: Result) -> types.CallToolResult:
    document = _run_document(result)
    text = "\n\n".join(_run_sections(document)) or "The code ran, with no output and no value."
    return _reply(text, document, is_error=result.outcome != "succeeded")


def of_check(diagnostics: Sequence[Diagnostic]) -> types.CallToolResult:
    """Findings are what was asked for, so they are not a failure of the tool."""
    passed = all(each.severity == "note" for each in diagnostics)
    kept = sorted(diagnostics, key=lambda each: each.severity == "note")[:_MOST_ENTRIES]
    entries = [_shorten_fields(each.to_dict(), _MOST_ENTRY_CHARACTERS) for each in kept]
    document: dict[str, Any] = {"passed": passed, "diagnostics": entries}
    lines = ["No problems found."] if passed else []
    lines += [f"{_position(each)}: {each['severity']} {each['code']}: {each['message']}" for each in entries]
    if left_out := len(diagnostics) - len(kept):
        document["truncated"] = ["diagnostics"]
        lines.append(f"[{left_out} more are cut]")
    return _reply("\n".join(lines), document, is_error=False)


def bad_arguments(error: ValidationError) -> types.CallToolResult:
    problems = (
        f"{'.'.join(map(str, each['loc']))}: "
        + ("there is no such argument" if each["type"] == "extra_forbidden" else each["msg"])
        for each in error.errors()
    )
    return refusal("; ".join(problems))


def refusal(reason: str) -> types.CallToolResult:
    text = f"Nothing ran. {_shorten(reason, _MOST_ERROR_CHARACTERS)}"
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def _reply(text: str, document: dict[str, Any], *, is_error: bool) -> types.CallToolResult:
    content = types.TextContent(text=text)
    return types.CallToolResult(content=[content], structured_content=document, is_error=is_error)


def _run_document(result: Result) -> dict[str, Any]:
    """The result document, with `truncated` naming the keys that were cut."""
    whole = result._document()
    document = dict(whole)
    for stream, exact_key in zip(("stdout", "stderr"), _BASE64_KEYS, strict=True):
        document[stream] = _shorten(whole[stream], MOST_CHARACTERS)
        if len(whole.get(exact_key, "")) > MOST_CHARACTERS:
            del document[exact_key]
    if result.error:
        document["error"] = _shorten_fields(whole["error"], _MOST_ERROR_CHARACTERS)
    cut = [key for key in (*_BASE64_KEYS, "stdout", "stderr", "error") if document.get(key) != whole.get(key)]

    if result.has_value:
        text = _to_json(result.value)
        if len(text) > MOST_CHARACTERS:
            cut.append("value")
        if "value" in cut or _escape_surrogates(text) != text or is_deeper(result.value, _DEEPEST_VALUE):
            del document["value"]
            document["value_json"] = _shorten(text, MOST_CHARACTERS)

    denials_first = sorted(result.access, key=lambda each: each.allowed)
    kept = result.access if len(result.access) <= _MOST_ENTRIES else denials_first[:_MOST_ENTRIES]
    document["access"] = [_access_entry(each) for each in kept]
    if len(kept) < len(result.access):
        document["access_truncated"] = True
        cut.append("access")
    if files := whole.get("files"):
        document["files"] = [_shorten_fields(each, _MOST_ENTRY_CHARACTERS) for each in files[:_MOST_ENTRIES]]
        cut += ["files"] * (document["files"] != files)
        if len(files) > _MOST_ENTRIES:
            document["files_truncated"] = True
    document.pop("notes", None)  # they are for whoever sets the policy, and may hold a host path
    return document | ({"truncated": cut} if cut else {})


def _access_entry(access: Access) -> dict[str, Any]:
    rule = access.rule if access.kind in _NETWORK_KINDS else None
    return _shorten_fields(access.to_dict() | {"rule": rule}, _MOST_ENTRY_CHARACTERS)


def _run_sections(document: dict[str, Any]) -> Iterator[str]:
    if error := document["error"]:
        yield "\n".join(_error_lines(error))
    if "value" in document or "value_json" in document:
        yield f"value: {document.get('value_json') or _to_json(document['value'])}"
    for stream in ("stdout", "stderr"):
        if document[stream]:
            yield f"{stream}:\n" + document[stream].removesuffix("\n")
    if files := document.get("files"):
        left = [f"{each['path']} ({each['size']:,} bytes)" for each in files]
        left += ["[more are cut]"] * ("files_truncated" in document)
        title = "left in /workspace, and now gone (print or return what is needed):"
        yield _shorten("\n".join([title, *left]), _MOST_ERROR_CHARACTERS)
    # The code may have caught these, and gone on to a wrong answer.
    if denials := [each for each in document["access"] if not each["allowed"]]:
        lines = (f"{each['kind']} {each['action']} {each['target']}" for each in denials)
        yield _shorten("\n".join(["denied by the policy:", *lines]), _MOST_ERROR_CHARACTERS)


def _error_lines(error: dict[str, Any]) -> Iterator[str]:
    yield f"{error['name']}: {error['message']} [{error['code']}]"
    if error["frame"]:
        yield error["frame"].rstrip("\n")
    if error["stack"]:
        yield error["stack"]
    elif error["file"]:
        yield f"at {_position(error)}"


def _position(fields: dict[str, Any]) -> str:
    return ":".join(str(fields[key]) for key in ("file", "line", "column") if fields[key] is not None)


def _shorten_fields(fields: dict[str, Any], most: int) -> dict[str, Any]:
    return {key: _shorten(value, most) if isinstance(value, str) else value for key, value in fields.items()}


def _shorten(text: str | LongText, most: int) -> str:
    """Keeps both ends, since the last lines often hold the answer."""
    if (length := len(text)) > most:
        text = f"{text[: most // 2]}\n[{length - most:,} characters are cut]\n{text[-most // 2 :]}"
    return _escape_surrogates(str(text))


def _escape_surrogates(text: str) -> str:
    """The SDK cannot send a lone surrogate. Python's escape for one is also JSON's."""
    return text.encode(errors="backslashreplace").decode()


def _to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
