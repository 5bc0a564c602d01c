"""Splits JavaScript or TypeScript into tokens, well enough to match brackets.

Without a parser, a regular expression can be taken for a division and JSX text for code. So nothing
that comes from here changes a program until esbuild has confirmed it.
"""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from secure_exec_cli.compiler.text import LINE_BREAK

TokenKind = Literal["word", "literal", "open", "close", "operator"]

CONTROL_WORDS = frozenset({"if", "for", "while", "with", "switch", "catch"})
_PREFIX_WORDS = frozenset(
    {"as", "await", "case", "delete", "do", "else", "extends", "from", "import", "in", "instanceof"}
    | {"keyof", "new", "return", "satisfies", "throw", "typeof", "void"}
)
_TOKEN = re.compile(
    r"""(?P<trivia>(?:[\s\ufeff]+|(?://|\A\#!)[^\n\r\u2028\u2029]*|/\*[\s\S]*?(?:\*/|\Z))*+)
    (?:(?P<literal>\.?\d[\w.]*|"(?:[^"\\\n]|\\\r?[\s\S])*+"?|'(?:[^'\\\n]|\\\r?[\s\S])*+'?)
    |(?P<word>[\w$\\\#]+)
    |(?P<open>[(\[{])
    |(?P<close>[)\]}])
    |(?P<operator>=>|\+\+|--|\?\?|\?\.(?!\d)|!==?|[\s\S]))?""",
    re.VERBOSE,
)
_TEMPLATE_PART = re.compile(r"(?:[^`\\$]|\\[\s\S]|\$(?!\{))*+(`|\$\{)?")
_REGEX_REST = re.compile(r"(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\]?)*+/?\w*")
# Up to the next bracket, or to what only the tokens before it can explain: a slash or a template.
_TO_BRACKET = re.compile(
    r"""(?:[^()\[\]{}/`"']++|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'){0,999}+(?:([(\[{])|([)\]}]))?"""
)
_LINE_BREAK = re.compile(LINE_BREAK)


class Token(NamedTuple):
    kind: TokenKind
    text: str
    start: int
    end: int
    starts_line: bool
    ends_value: bool


def tokenize(text: str, check: Callable[[], object], *, is_shallow: bool = False) -> Iterator[Token]:
    """A template with substitutions is a pair of brackets. `check` may raise to end the work.

    If `is_shallow`, what is inside brackets may be left out, unless they could be a block's.
    """
    brackets: list[str] = []
    previous = Token("operator", ";", 0, 0, False, False)
    position = searched_to = 0
    while (found := _TOKEN.match(text, position)) and found.lastgroup != "trivia":
        check()
        kind: TokenKind = found.lastgroup  # type: ignore[assignment]
        start, end = found.span(kind)
        value = found[kind]
        ends_value = kind in ("literal", "close") or value in ("++", "--")
        if kind == "word":
            if previous.text in (".", "?."):
                kind = "literal"  # a property is never a keyword
            ends_value = kind == "literal" or value not in _PREFIX_WORDS
        elif value == "`" or (value == "}" and brackets[-1:] == ["`"]):
            part = _TEMPLATE_PART.match(text, end)
            assert part
            end, ends_value = part.end(), part[1] != "${"
            if value == "`":
                kind = "literal" if ends_value else "open"
            else:
                kind = "close" if ends_value else "operator"
            value = "`"
        elif value == "/" and not previous.ends_value and previous.text != "<":
            rest = _REGEX_REST.match(text, end)
            assert rest
            kind, end, ends_value = "literal", rest.end(), True
        elif value == "!":
            ends_value = previous.ends_value and not found["trivia"]  # TypeScript's `x!`

        position = end
        if kind == "open":
            is_control = value == "(" and previous.kind == "word" and previous.text in CONTROL_WORDS
            brackets.append("control" if is_control else value)
            if (
                is_shallow
                and end > searched_to
                and (value in "([" or (value == "{" and previous.text in ("=", "=>")))
            ):
                is_closed, searched_to = _find_close(text, end, check)
                position = searched_to if is_closed else end
        elif kind == "close" and brackets and brackets.pop() == "control":
            ends_value = False
        starts_line = _LINE_BREAK.search(found["trivia"]) is not None
        previous = Token(kind, value, start, end, starts_line, ends_value)
        yield previous


def _find_close(text: str, position: int, check: Callable[[], object]) -> tuple[bool, int]:
    """Whether the bracket before `position` plainly closes, and where it does or the search gave up."""
    depth = 1
    while (found := _TO_BRACKET.match(text, position)) and found.lastindex:
        check()
        position = found.end()
        depth += 1 if found[1] else -1
        if depth == 0:
            return True, position - 1
    return False, found.end() if found else position
