"""Finds the object literals that evaluated code has where JavaScript expects a statement.

Left alone, `{id: it.id}` is a block with a label, whose value is the id, and `{a, b}` is `b`.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from secure_exec_cli.compiler.edits import Edit
from secure_exec_cli.compiler.fixups.statements import find_statements
from secure_exec_cli.compiler.fixups.tokens import CONTROL_WORDS, Token, tokenize
from secure_exec_cli.source.program import Objects
from secure_exec_cli.system.waiting import Check

_BEFORE_BLOCK = frozenset({"await", "catch", "do", "finally", "for", "switch", "try", "while", "with", ":"})
_LABELLED = ("do", "for", "switch", "while")
_METHOD_WORDS = ("async", "get", "set")


class ObjectLiteral(NamedTuple):
    start: int
    end: int
    is_branch: bool  # of an `if`
    is_closed: bool  # if not, the syntax error must not be about a bracket of ours

    def edits(self) -> tuple[Edit, Edit]:
        opening, closing = ("{(", ")}") if self.is_branch else (";(", ")")
        return Edit(self.start, self.start, opening), Edit(self.end, self.end, closing * self.is_closed)


def find_object_literals(
    source: str, check: Check, which: Objects, *, has_jsx: bool
) -> Iterator[ObjectLiteral]:
    statements = find_statements(source, check, has_jsx=has_jsx)
    ends = {first.start: last.end for _, first, last in statements}
    passed, previous = 0, ""
    for token in _where_statements_start(tokenize(source, check, has_jsx=has_jsx)):
        if token.start < passed:
            continue
        if token.start in ends:
            passed, previous = ends[token.start], ""
            continue
        if token.text == "{" and previous not in _BEFORE_BLOCK:
            is_branch = previous in ("if", "else")
            members = _own_tokens(tokenize(source, check, token.end, has_jsx=has_jsx))
            if _starts_object(start := _first_few(members), which == "likely" and not is_branch):
                last = [*start, *members][-1]
                passed = last.end
                after = next(tokenize(source, check, passed, has_jsx=has_jsx), None)
                if which == "likely" or after is None or after.text in (";", "}", "else"):
                    yield ObjectLiteral(token.start, passed, is_branch, is_closed=last.text == "}")
        previous = "" if token.start < passed else token.text if token.text != "(" else previous


def _first_few(members: Iterator[Token]) -> list[Token]:
    """It never passes a brace, or nested blocks would each be read to their end."""
    tokens = []
    for token in islice(members, 3):
        tokens.append(token)
        if token.text == "{":
            break
    return tokens


def _starts_object(tokens: list[Token], takes_likely: bool) -> bool:
    """`if (x) {}` and `if (x) { it }` are blocks, as their author meant."""
    first, second, third, *_ = [token.text for token in tokens] + ["", "", ""]
    is_name = bool(tokens) and tokens[0].kind == "word"
    if first == "}" or (is_name and second == "}"):
        return takes_likely
    if first in _METHOD_WORDS and third == "(":
        return tokens[1].kind == "word" and second != "function"
    if is_name and (second, third) == ("(", "{"):  # a method
        return first not in (*CONTROL_WORDS, "function")
    return first == second == "." or (is_name and second == ",") or (second == ":" and third not in _LABELLED)


def _where_statements_start(tokens: Iterator[Token]) -> Iterator[Token]:
    """Of any brackets but braces, only the opening one."""
    for token in tokens:
        yield token
        if token.kind == "open" and token.text != "{":
            _pass_group(tokens)


def _own_tokens(tokens: Iterator[Token]) -> Iterator[Token]:
    """Up to and with the closing bracket. Of a nested group, only its opening one."""
    for token in tokens:
        yield token
        if token.kind == "close":
            return
        if token.kind == "open":
            _pass_group(tokens)


def _pass_group(tokens: Iterator[Token]) -> None:
    depth = 1
    while depth and (token := next(tokens, None)):
        depth += (token.kind == "open") - (token.kind == "close")
