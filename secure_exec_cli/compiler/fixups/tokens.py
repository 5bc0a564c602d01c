"""Splits JavaScript or TypeScript into tokens, well enough to match brackets.

On what esbuild prints, this is exact. In a source, contrived code can make a regular expression pass for a
division. So nothing that is found in a source changes a program until esbuild has confirmed it.

No pattern here repeats a group without a bound, and so no one match takes long.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from secure_exec_cli.source.text import LINE_BREAK
from secure_exec_cli.system.waiting import Check

TokenKind = Literal["word", "literal", "open", "close", "operator"]

CONTROL_WORDS = frozenset({"if", "for", "while", "with", "switch", "catch"})
_PREFIX_WORDS = frozenset(
    {"as", "await", "case", "delete", "do", "else", "extends", "from", "import", "in", "instanceof"}
    | {"keyof", "new", "return", "satisfies", "throw", "typeof", "void", "yield"}
)
_BEFORE_BLOCK = frozenset({";", "{", ")", ">", "=>", "else", "do"})
_CHARACTERS_PER_CHECK = 1 << 13

_TOKEN = r"""[\s\ufeff]*+
    (?:(?P<comment>(?://|\A\#!)[^\n\r\u2028\u2029]*+|/\*)
    |(?P<literal>\.?\d[\w.]*+|["'])
    |(?P<word>[^\s\ufeff!"%-/:-@\[\]^`{-~]++)
    |(?P<open>[(\[{])
    |(?P<close>[)\]}])
    |(?P<operator>=>|\+\+|--|\?\?|\?\.(?!\d)|!==?|<<|.))"""
# A piece of what each of these characters opens.
_INSIDES = {
    '"': r"""(?:[^"\\\n]++|\\\r?[\s\S]){1,999}+""",
    "'": r"""(?:[^'\\\n]++|\\\r?[\s\S]){1,999}+""",
    "`": r"(?:[^`\\$]++|\\[\s\S]|\$(?!\{)){1,999}+",
    "/": r"(?:[^/\\\[\n]++|\\.|\[(?:[^\]\\\n]++|\\.){0,9999}+\]?){1,9}+",
}
# Up to the next bracket, or to what only the tokens before it can explain: a slash, a template or an escape.
_TO_BRACKET = r"""(?:[^()\[\]{}/`"']++|"[^"\\\n]*+"|'[^'\\\n]*+'){0,999}+(?:([(\[{])|([)\]}]))?"""
# Not the type parameters of `<T,>(a) =>`, `<T extends U>(a) =>` or `<T>(a: T) =>`.
_ELEMENT_START = r">|[\w$][\w$.:-]*+\s*+(?!,|extends\s|>\s*+\([^<]{0,200}?\)\s*+=>)"
_IN_TAG = r"""'[^']*+'|"[^"]*+"|[^"'{/>]++|//[^\n]*+|(/>|[\s\S])"""
_IN_CHILDREN = r"[^<{]++|(</[^>]*+>?|[<{])"


class Token(NamedTuple):
    kind: TokenKind
    text: str  # of a string, a template, a regular expression or JSX, only one character
    start: int
    end: int
    starts_line: bool
    ends_value: bool


def tokenize(
    text: str, check: Check, start: int = 0, *, has_jsx: bool = False, is_shallow: bool = False
) -> Iterator[Token]:
    """A template or a JSX element that has code in it is a pair of brackets.

    If `is_shallow`, what is inside brackets may be left out, unless they could be a block's.
    """
    reader = _Reader(text, check, start)
    pattern, line_break = re.compile(_TOKEN, re.VERBOSE), re.compile(LINE_BREAK)
    brackets: list[str | _Element] = []
    previous = Token("operator", ";", start, start, False, False)
    expects_value, searched_to = True, 0
    while found := reader.match(pattern):
        if found.lastgroup == "comment":
            reader.pass_comment(found["comment"])
            continue
        kind: TokenKind = found.lastgroup  # type: ignore[assignment]
        start, value = found.start(kind), found[kind]
        ends_value = kind in ("literal", "close") or value in ("++", "--")
        opener = brackets.pop() if kind == "close" and brackets else ""
        if kind == "word":
            if previous.text in (".", "?."):
                kind = "literal"  # a property is never a keyword
            ends_value = kind == "literal" or value not in _PREFIX_WORDS
        elif value in "\"'" or (value == "/" and expects_value and previous.text != "<"):
            reader.pass_literal(value)
            kind, ends_value = "literal", True
        elif value == "`" or (value == "<" and has_jsx and expects_value and reader.is_at(_ELEMENT_START)):
            opener = "`" if value == "`" else _Element()
            ends_value = reader.pass_text(opener)
            kind, value = "literal" if ends_value else "open", "`"
        elif opener == "`" or isinstance(opener, _Element):
            ends_value = reader.pass_text(opener)
            kind, value = "close" if ends_value else "operator", "`"
        elif value == "!":
            ends_value = previous.ends_value and previous.end == start  # TypeScript's `x!`
        elif opener == "control":
            ends_value = False

        end = reader.position
        if value == "`" and not ends_value:
            brackets.append(opener)
        elif kind == "open":
            brackets.append(_name_bracket(value, previous))
            may_skip = is_shallow and not has_jsx and end > searched_to
            if may_skip and (value in "([" or previous.text in ("=", "=>")):
                searched_to = reader.skip_to_close()
        starts_line = line_break.search(text, previous.end, start) is not None
        previous = Token(kind, value, start, end, starts_line, ends_value)
        expects_value = not ends_value or opener == "block"
        yield previous


def _name_bracket(bracket: str, previous: Token) -> str:
    """A statement may follow the close of a "control" or a "block"."""
    if bracket == "(" and previous.kind == "word" and previous.text in CONTROL_WORDS:
        return "control"
    return "block" if bracket == "{" and (previous.ends_value or previous.text in _BEFORE_BLOCK) else bracket


class _Element:
    """How far JSX had got when code in braces interrupted it."""

    depth = 1
    is_in_tag = True


class _Reader:
    def __init__(self, text: str, check: Check, position: int) -> None:
        self.position = self._checked_at = position
        self._text = text
        self._check = check

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if abs(self.position - self._checked_at) >= _CHARACTERS_PER_CHECK:
            self._checked_at = self.position
            self._check()
        if found := pattern.match(self._text, self.position):
            self.position = found.end()
        return found

    def is_at(self, pattern: str) -> bool:
        return re.compile(pattern).match(self._text, self.position) is not None

    def pass_comment(self, opening: str) -> None:
        if opening == "/*":
            end = self._text.find("*/", self.position)
            self.position = len(self._text) if end < 0 else end + 2

    def pass_literal(self, quote: str) -> bool:
        """Whether it went through the closing quote."""
        inside = re.compile(_INSIDES[quote])
        while self.match(inside):
            pass
        return self._take(quote)

    def pass_text(self, opener: "str | _Element") -> bool:
        """Through a template or an element. True at its end, and false at the start of code inside it."""
        if isinstance(opener, _Element):
            return self._pass_element(opener)
        return self.pass_literal("`") or not self._take("${")

    def skip_to_close(self) -> int:
        """Go to the close of the bracket just passed, if plain. Gives where the search ended."""
        start, depth, pattern = self.position, 1, re.compile(_TO_BRACKET)
        while depth and (found := self.match(pattern)) and found.lastindex:
            depth += 1 if found[1] else -1
        end = self.position
        self.position = start if depth else end - 1
        return end - (not depth)

    def _take(self, expected: str) -> bool:
        is_there = self._text.startswith(expected, self.position)
        self.position += len(expected) * is_there
        return is_there

    def _pass_element(self, element: _Element) -> bool:
        while element.depth and (
            found := self.match(re.compile(_IN_TAG if element.is_in_tag else _IN_CHILDREN))
        ):
            mark = found[1] or ""
            if mark == "{":
                return False
            element.depth += (mark == "<") - (mark == "/>" or mark.startswith("</"))
            element.is_in_tag = mark == "<" or (element.is_in_tag and not mark.endswith(">"))
        return True
