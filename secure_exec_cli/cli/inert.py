"""Makes a snippet's text safe to show: it can steer neither a terminal nor a CI runner."""

import marshal
import re
from collections.abc import Iterable, Iterator
from typing import Any

from secure_exec_cli.result import LongText

# Controls other than tab and newline, line and direction overrides, and lone surrogates.
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
# At the start of a line, GitHub obeys `::name::`, and Buildkite folds what follows the others.
_LINE_COMMAND = r"(?m)^([^\S\n]*(?=::)|(?=(?:---|\+\+\+|~~~|\^\^\^)(?:\s|$)))(.)"
# What is obeyed anywhere in a line: how it starts, and a pattern for the rest. The start's end is escaped.
_INLINE_COMMANDS = {
    "##": r"(?:vso|teamcity|octopus)?\[",  # GitHub, Azure, TeamCity and Octopus
    "[[": r"\w{1,20}\|",  # readers of JUnit reports: Jenkins and GitLab publish an [[ATTACHMENT|path]]
    "<": r"measurement>|(?:ctest|dart)measurement",  # Jenkins plots it, and CTest uploads the file it names
    "travis_": r"(?:fold|time):",
}
_LONGEST_UNFINISHED_COMMAND = len("[[") + 20

_PIECE_CHARACTERS = 1 << 16
# A result document is taken apart as far as the members of a mismatch. What lies deeper is written whole.
_LEVELS_TAKEN_APART, _MOST_MEMBERS_TAKEN_APART = 3, 32


def inert_text(text: str) -> str:
    """`text` with whatever could act as a command shown as an escape."""
    text = re.sub(_LINE_COMMAND, lambda match: f"{match[1]}\\x{ord(match[2]):02x}", escape_controls(text))
    return _escape_commands(text, "x")


def escape_controls(text: str) -> str:
    """Enough for a terminal: `text` can only add plain lines to it."""
    return re.sub(_CONTROL, lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def inert_toml(text: str) -> str:
    """The same TOML, as inert as `inert_text`. Its strings must be basic ones, each on one line."""
    text.encode()  # TOML has no escape for a lone surrogate, so let that raise
    return _escape_commands(re.sub(_CONTROL, lambda match: f"\\u{ord(match[0]):04x}", text))


def json_line(value: object) -> bytes:
    """One line of printable ASCII, which parses back to exactly `value`."""
    return b"".join(json_pieces(value))


def json_pieces(value: object) -> Iterator[bytes]:
    """The same line in pieces, since its escapes can make it six times as large as `value`."""
    text = ""
    for piece in [_to_json(value)] if _is_short(value) else _json_texts(value, _LEVELS_TAKEN_APART):
        if len(text) > _PIECE_CHARACTERS:
            text = _escape_commands(text)
            yield text[:-_LONGEST_UNFINISHED_COMMAND].encode()
            text = text[-_LONGEST_UNFINISHED_COMMAND:]
        text += piece
    yield f"{_escape_commands(text)}\n".encode()


def _is_short(value: Any) -> bool:
    try:  # the quickest measure there is; version 2 writes a repeated key each time, as JSON does
        return len(marshal.dumps(value, 2)) <= _PIECE_CHARACTERS
    except ValueError:  # it holds a `LongText`
        return False


def _json_texts(value: object, levels: int) -> Iterator[str]:
    if isinstance(value, str | LongText):
        yield '"'
        for piece in _slices(value) if isinstance(value, str) else value.pieces():
            yield _to_json(piece)[1:-1]
        yield '"'
    elif not (levels and isinstance(value, dict | list) and 0 < len(value) <= _MOST_MEMBERS_TAKEN_APART):
        yield from map(_escape_unicode, _slices(_to_json(value, ensure_ascii=False)))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield "," if index else "["
            yield from _json_texts(item, levels - 1)
        yield "]"
    else:
        for index, (key, member) in enumerate(value.items()):
            yield "," if index else "{"
            yield from _json_texts(key, 0)
            yield ":"
            yield from _json_texts(member, levels - 1)
        yield "}"


def _to_json(value: object, *, ensure_ascii: bool = True) -> str:
    import json  # a plain run needs none

    return json.dumps(value, separators=(",", ":"), allow_nan=False, ensure_ascii=ensure_ascii)


def _slices(text: str) -> Iterable[str]:
    return (text[at : at + _PIECE_CHARACTERS] for at in range(0, len(text), _PIECE_CHARACTERS))


def _escape_unicode(json_text: str) -> str:
    """Escape it as a string, and then undo that for its own quotes and backslashes."""
    if json_text.isascii() and "\x7f" not in json_text:
        return json_text
    return _to_json(json_text)[1:-1].replace("\\\\", "\0").replace('\\"', '"').replace("\0", "\\")


def _escape_commands(text: str, escape: str = "u00") -> str:
    for start, rest in _INLINE_COMMANDS.items():
        if start in text:
            text = re.sub(
                f"{re.escape(start)}(?i:(?={rest}))", rf"{start[:-1]}\\{escape}{ord(start[-1]):x}", text
            )
    return text
