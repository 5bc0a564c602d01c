"""No step over a source runs long between two checks of the budget, and the steps are charged."""

import itertools
import re
import sys

import pytest

from secure_exec_cli.budget import Budget
from secure_exec_cli.compiler.edits import find_all
from secure_exec_cli.compiler.fixups.tokens import tokenize
from secure_exec_cli.errors import RunStopped
from secure_exec_cli.isolation.in_process import IN_PROCESS
from secure_exec_cli.limits import Limits
from secure_exec_cli.source.compile import compile_source

DECORATED = "function d(v) {} class A { @d m() {} }\n"
SIZE = 1 << 19


class Measured:
    """A compiled pattern that notes how much text each of its searches may cover."""

    def __init__(self, pattern, spans):
        self._pattern, self._spans = pattern, spans

    def __getattr__(self, name):
        def search(text, start=0, end=sys.maxsize):
            self._spans.append(min(end, len(text)) - start)
            return getattr(self._pattern, name)(text, start, end)

        return search if name in ("search", "finditer", "findall") else getattr(self._pattern, name)


def test_no_search_covers_the_whole_of_a_huge_comment(monkeypatch):
    spans, compile_pattern = [], re._compile
    source = f"{DECORATED}/*{'=<' * SIZE} import a @experimentalDecorators */ 1"
    with monkeypatch.context() as patch:
        patch.setattr(re, "_compile", lambda *given: Measured(compile_pattern(*given), spans))
        compile_source(source, "a.ts", Budget(Limits()), IN_PROCESS)
    assert 0 < max(spans) < len(source) // 8


@pytest.mark.parametrize(
    ("opening", "piece"),
    [
        ("", "/**/"),
        ("", "//\n"),
        ("", "a "),
        ("", "("),
        ("(", "[]"),
        ("(", "''"),
        ("<a>", "<b/>"),
        ("<a ", "''"),
    ]
    + [(quote, "\\a") for quote in "'\"`/"]
    + [("`", "$"), ("/", "[]")],
)
def test_the_tokenizer_checks_throughout_any_text(opening, piece):
    checks = itertools.count()
    text = opening + piece * (SIZE // 4 // len(piece))
    for _ in tokenize(text, checks.__next__, has_jsx=opening.startswith("<"), is_shallow=True):
        pass
    assert len(text) >> 14 <= next(checks) <= len(text) >> 11


def test_a_search_checks_throughout_and_misses_nothing():
    checks = itertools.count()
    text = "ab12345 " * (SIZE // 8 - 1) + "b1"
    assert [
        found[0] for found in find_all(r"(?<![ab])\d+|ab\d+", f"x{text}", checks.__next__)
    ] == text.split()[:-1]
    assert next(checks) >= 8


def test_the_hosts_own_steps_count_against_the_cpu_limit():
    program = compile_source("f(a, b);\n" * 20_000, "a.ts", Budget(Limits()), IN_PROCESS)
    budget = Budget(Limits(cpu=1e-6))
    with pytest.raises(RunStopped, match="CPU time limit"):
        program.original_position(20_000, 3, budget.check_progress)
    assert program.original_position(20_000, 3) == (20_000, 3)


class CallCounter(Budget):
    """Counts the calls, of Python and of C, that are made between one check and the next."""

    def __init__(self):
        super().__init__(Limits(memory=None))
        self.steps = [0]

    def check(self):
        self.steps.append(0)

    def count(self, frame, event, argument):
        self.steps[-1] += event in ("call", "c_call")


@pytest.mark.parametrize(
    ("before", "piece", "after"),
    [
        (DECORATED, "f(a);", ""),
        ("export type T = 1;", "f(this);", ""),
        ("let a; (a) => {", "f(a);", "}"),
        ("await 0;", "if (a) return;\n", ""),
        ("`", "\n// @experimentalDecorators" * 4, "`"),
    ],
    ids=ascii,
)
def test_no_one_step_is_most_of_a_long_compile(before, piece, after):
    budget = CallCounter()
    source = before + piece * 3000 + after
    compile_source(
        before + piece + after, "a.ts", budget, IN_PROCESS, wants_last_expression=True
    )  # imports and patterns
    previous = sys.getprofile()
    sys.setprofile(budget.count)
    try:
        program = compile_source(source, "a.ts", budget, IN_PROCESS, wants_last_expression=True)
        program.original_position(10**6, 1, budget.check)
    finally:
        sys.setprofile(previous)
    assert max(budget.steps) < sum(budget.steps) / 4
