"""Judging a result against what its job expected."""

import json
import os
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from secure_exec_cli.batch.compare import Difference, compare_lines, compare_tokens, is_close
from secure_exec_cli.batch.results import Mismatch
from secure_exec_cli.result import Result, output_text

_MISSING = object()
_NOT_UTF8 = ": it is not UTF-8"
_SHOWN = 60  # characters of a value
_CONTEXT = 20  # characters before the place where two strings part

_json_pieces = json.JSONEncoder(ensure_ascii=False).iterencode


def find_mismatches(result: Result, expect: Mapping[str, Any]) -> Iterator[Mismatch]:
    if result.outcome != "succeeded" and not result.exited:
        return  # its error is the reason, and what it left half done would only hide that
    if (expected := expect.get("exited", False)) not in ("any", result.exited):
        difference = f"exited: the job {'called' if result.exited else 'did not call'} process.exit"
        yield Mismatch(field="exited", expected=expected, actual=result.exited, difference=difference)
    tolerance = _to_decimal(expect["tolerance"]) if "tolerance" in expect else None
    value = result.value if result.has_value else _MISSING
    if "value" in expect and (found := first_difference("value", expect["value"], value, tolerance)):
        yield Mismatch(field="value", expected=expect["value"], actual=result.value, difference=found)
    for field, output in (("stdout", result.stdout_bytes), ("stderr", result.stderr_bytes)):
        if field in expect and (
            found := _output_difference(expect[field], output, expect.get("compare"), tolerance)
        ):
            yield Mismatch(
                field=field, expected=expect[field], actual=output_text(output), difference=field + found
            )


def _output_difference(
    expected: str, actual: bytes, compare: str | None, tolerance: Decimal | None
) -> str | None:
    # As bytes, so that output that is not UTF-8 cannot pass for a replacement character.
    if (wanted := expected.encode(errors="surrogatepass")) == actual:
        return None
    if compare == "lines":
        found = compare_lines(wanted, actual)
    elif compare == "tokens":
        found = compare_tokens(wanted, actual, tolerance)
    else:
        start = output_text(actual)[: len(expected) + _SHOWN + 1]  # all that a difference can show
        return first_difference("", expected, start) or _NOT_UTF8
    return None if found is None else f", {found.place}{_part_difference(found)}"


def _part_difference(found: Difference) -> str:
    most = len(found.expected or b"") + 4 * (_SHOWN + 2)  # bytes that a difference can show
    wanted, got = (_MISSING if part is None else str(part[:most], errors="replace") for part in found[1:])
    return first_difference("", wanted, got) or _NOT_UTF8


def first_difference(
    path: str, expected: object, actual: object, tolerance: Decimal | None = None
) -> str | None:
    """None if the two are the same JSON: true is not 1, 1 is 1.0, and the order of keys is free."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key in expected | actual:
            if found := first_difference(
                "", expected.get(key, _MISSING), actual.get(key, _MISSING), tolerance
            ):
                is_plain = key.isidentifier() and len(key) <= _SHOWN
                return path + (f".{key}" if is_plain else f"[{_show(key)}]") + found
    elif isinstance(expected, list) and isinstance(actual, list):
        for index, pair in enumerate(zip_longest(expected, actual, fillvalue=_MISSING)):
            if found := first_difference("", *pair, tolerance):
                return f"{path}[{index}]{found}"
    elif isinstance(expected, str) and isinstance(actual, str):
        if expected != actual:
            return path + _text_difference(expected, actual)
    elif not _is_same_scalar(expected, actual, tolerance):
        return f"{path}: expected {_show(expected)}, got {_show(actual)}"
    return None


def _is_same_scalar(expected: object, actual: object, tolerance: Decimal | None) -> bool:
    if type(expected) is type(actual) and expected == actual:
        return True
    are_numbers = {type(expected), type(actual)} <= {int, float}
    return are_numbers and is_close(_to_decimal(expected), _to_decimal(actual), tolerance or Decimal())


def _to_decimal(number: object) -> Decimal:
    # As printed: JavaScript prints 2 ** 60 as 1152921504606847000, which is that float but not that integer.
    return Decimal(repr(number))


def _text_difference(expected: str, actual: str) -> str:
    same = os.path.commonprefix([expected, actual])  # noqa: RUF071 (these are not paths)
    line = same.count("\n") + 1
    start = max(0, len(same) - _CONTEXT) if max(len(expected), len(actual)) > _SHOWN // 2 else 0
    wanted, got = (
        ("..." if start else "") + _show(text[start : start + _SHOWN + 1]) for text in (expected, actual)
    )
    return f"{f', line {line}' if line > 1 else ''}: expected {wanted}, got {got}"


def _show(value: object) -> str:
    if value is _MISSING:
        return "nothing"
    text = ""
    for piece in _json_pieces(value[: _SHOWN + 1] if isinstance(value, str) else value):
        if len(text := text + piece[: _SHOWN + 1]) > _SHOWN:
            break
    shown = "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text[:_SHOWN])
    return shown + ("..." if len(text) > _SHOWN else "")
