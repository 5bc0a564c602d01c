"""Finds the statements outside every function, which are those that can give a completion value."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Literal, NamedTuple

from secure_exec_cli.compiler.fixups.tokens import CONTROL_WORDS, Token, tokenize
from secure_exec_cli.system.waiting import Check

# A "declaration" ends with its body. A "type" cannot go on with `(` or `-` on the next line. A "clause"
# is what stands before a nested statement: `if (x)`, `else`, `case 1:`, a label, a block's braces.
StatementKind = Literal["expression", "declaration", "type", "clause", "other"]

_MODIFIERS = frozenset({"export", "default", "abstract", "async", "const"})
_BARE_CLAUSES = frozenset({"else", "do", "try", "finally"})
_OTHER_WORDS = frozenset(
    {"var", "let", "const", "export", "return", "throw", "break", "continue", "debugger"}
)
_INFIX_WORDS = frozenset({"in", "instanceof", "extends"})
_BEFORE_TYPE_LITERAL = frozenset({":", "<", ",", "|", "&", "=", "=>", "?", "extends", "is", "keyof"})
_END = Token("operator", ";", 0, 0, True, False)


class Statement(NamedTuple):
    kind: StatementKind
    first: Token
    last: Token  # not counting a semicolon


def find_statements(text: str, check: Check, *, has_jsx: bool = False) -> Iterator[Statement]:
    """In order, leaving out clauses."""
    scanner = _Scanner(tokenize(text, check, has_jsx=has_jsx, is_shallow=True))
    while scanner.token is not _END:
        first = scanner.token
        if (kind := scanner.statement()) != "clause":
            yield Statement(kind, first, scanner.previous)


class _Scanner:
    def __init__(self, tokens: Iterator[Token]) -> None:
        self._pairs = pairwise(chain(tokens, [_END, _END]))
        self.token = self.next = _END
        self._advance()

    def statement(self) -> StatementKind:
        """Pass over one statement or clause."""
        if self._clause():
            return "clause"
        first = self.token
        while self.token.text in _MODIFIERS and (self.next.kind == "word" or self.next.text == "@"):
            self._advance()
        kind = self._kind(first)
        while True:
            opens_body = self.token.text == "{" and self.previous.text not in _BEFORE_TYPE_LITERAL
            self._pass_group()
            if self.token.text == ";" or self.token.kind == "close":
                return kind
            if opens_body if kind == "declaration" else self._starts_statement(kind):
                return kind

    def _clause(self) -> bool:
        text = self.token.text
        if text in (";", "{") or text in _BARE_CLAUSES or self.token.kind == "close":
            self._advance()
        elif text in CONTROL_WORDS:
            self._advance()
            if self.token.text == "await":
                self._advance()
            if self.token.text == "(":
                self._pass_group()
        elif text == "case" or (self.token.kind == "word" and self.next.text == ":"):
            colons = 1
            while colons and self.token is not _END:
                colons += (self.token.text == "?") - (self.token.text == ":")
                self._pass_group()
        else:
            return False
        return True

    def _kind(self, first: Token) -> StatementKind:
        text, following = self.token.text, self.next
        is_named = (
            following.kind == "word" and not following.starts_line and following.text not in _INFIX_WORDS
        )
        if text in ("function", "class", "enum", "@"):
            return "declaration"
        if is_named and text in ("interface", "namespace", "module"):
            return "declaration"
        if (is_named and text in ("type", "declare")) or (
            text == "import" and following.text not in ("(", ".")
        ):
            return "type"
        if first.text in _OTHER_WORDS or (is_named and text == "using") or following.text == "using":
            return "other"
        return "expression"

    def _starts_statement(self, kind: StatementKind) -> bool:
        """Whether a semicolon is implied before the token."""
        token, previous = self.token, self.previous
        if not token.starts_line:
            return False
        if kind == "type":
            is_complete = previous.ends_value or previous.text in (">", "void")
            return is_complete and token.text not in ("|", "&", ".", "?", ":", "=", "=>", "extends", "from")
        if not previous.ends_value and not (kind == "other" and previous.text in (">", "return")):
            return False
        if token.kind == "word":
            return token.text not in _INFIX_WORDS
        return (
            token.text != "`" if token.kind == "literal" else token.text in ("!", "~", "@", "{", "++", "--")
        )

    def _pass_group(self) -> None:
        """Pass over one token, or over brackets and all that they hold."""
        depth = 0
        while True:
            depth += (self.token.kind == "open") - (self.token.kind == "close")
            self._advance()
            if depth <= 0 or self.token is _END:
                return

    def _advance(self) -> None:
        self.previous = self.token
        self.token, self.next = next(self._pairs, (_END, _END))
