"""`// secure-exec-ignore CODE`, which silences a finding on the next line.

esbuild drops comments, so the VM never sees those of TypeScript. The compiler's tokenizer finds them.
"""

import re
import struct
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from secure_exec_cli.advice.check.rules import RULES, rule_of
from secure_exec_cli.errors import BadCall
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.source.text import Text
from secure_exec_cli.wording import nearest, quote

_MARK = "secure-exec-ignore"
_GAP = struct.Struct("QQ")
_COMMENT = re.compile(r"(?://|\A#!)([^\n\r\u2028\u2029]*)|/\*(.*?)\*/", re.DOTALL)
_DIRECTIVE = re.compile(rf"[\s*/]*{_MARK}(?![\w-])(.*)", re.DOTALL)
_WORD = re.compile(r"[^\s,.:;]+")
_LIKE_A_CODE = re.compile(r"(?:ERR|NOTE)_\w+|TS\d+", re.IGNORECASE)


class Directive(NamedTuple):
    start: int
    end: int
    codes: list[str]

    def faults(self) -> Iterator[str]:
        if not self.codes:
            yield f"This comment silences nothing: name the finding's code, as in {_MARK} ERR_ACCESS_DENIED"
        for code in self.codes:
            if (rule := rule_of(code)) is None:
                guess = nearest(code, [each.lower() for each in RULES], cutoff=0.8)
                yield f"{quote(code)} is not the code of a finding" + (
                    f". Did you mean {guess.upper()}?" if guess else ""
                )
            elif not rule.can_be_silenced:
                yield f"{code} cannot be silenced, since it means that the file was not checked"


def find_directives(source: str, run: RunContext, *, has_jsx: bool) -> Iterator[Directive]:
    """The words after the codes are a reason, for people."""
    for start, end in _gaps_with_mark(source, run, has_jsx):
        for comment in _COMMENT.finditer(source, start, end):
            run.budget.check_progress()
            if directive := _DIRECTIVE.match(comment[1] or comment[2] or ""):
                words = (word[0] for word in _WORD.finditer(directive[1]))
                yield Directive(
                    *comment.span(), list(dict.fromkeys(takewhile(_LIKE_A_CODE.fullmatch, words)))
                )


def silenced_lines(directives: list[Directive], source: Text) -> dict[int, set[str]]:
    """The codes for each line. Comments that are stacked on lines of their own speak of the same one."""
    lines: dict[int, set[str]] = {}
    for start, end, codes in directives:
        first, last = source.position(start)[0], source.position(end)[0]
        is_alone = not source.value[source.line_span(first)[0] : start].strip()
        above = lines.pop(first, set()) if is_alone else set()
        lines.setdefault(last + 1, above).update(codes)
    return lines


def _gaps_with_mark(source: str, run: RunContext, has_jsx: bool) -> Iterator[tuple[int, int]]:
    """Between two tokens there is nothing but space and comments."""
    if _MARK not in source:
        return
    match run.backend.ask(run.budget, "compiler.comments:gaps_with", source, _MARK, has_jsx):
        case [bytes(offsets)] if len(offsets) % _GAP.size == 0:
            for start, end in _GAP.iter_unpack(offsets):
                run.budget.check_progress()
                yield min(start, len(source)), min(end, len(source))
        case _:
            raise BadCall("the tokenizer's answer is malformed")
