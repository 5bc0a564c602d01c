"""No step over a source runs long between two checks of the budget, and the steps are charged."""

import itertools
import time

import pytest

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.compiler.compile import compile_source
from secure_exec_cli.compiler.edits import find_all
from secure_exec_cli.compiler.fixups.tokens import tokenize
from secure_exec_cli.errors import RunStopped
from secure_exec_cli.limits import Budget, Limits

DECORATED = "function d(v) {} class A { @d m() {} }\n"
SIZE = 1 << 19


def test_a_decorator_and_a_huge_comment_do_not_outlast_the_cpu_limit():
    sandbox = Sandbox(Policy.from_dict({"limits": {"cpu": "600ms"}}))
    started = time.process_time()
    result = sandbox.evaluate(f"{DECORATED}/*{'=<' * 3_900_000}*/ 1")
    assert result.value == 1 or result.error.code == "ERR_CPU_LIMIT"
    assert time.process_time() - started < 1.5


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
    program = compile_source("f(a, b);\n" * 20_000, "a.ts", Budget(Limits()))
    budget = Budget(Limits(cpu=0.001))
    with pytest.raises(RunStopped, match="CPU time limit"):
        program.original_position(20_000, 3, budget.check_progress)
    assert program.original_position(20_000, 3) == (20_000, 3)


class Stopwatch(Budget):
    """Notes the share of the thread's CPU time that went into its longest step."""

    def __init__(self):
        super().__init__(Limits(memory=None))
        self.times = [time.thread_time()]

    def check(self):
        self.times.append(time.thread_time())

    def longest_share(self):
        self.check()
        return max(b - a for a, b in itertools.pairwise(self.times)) / (self.times[-1] - self.times[0])


@pytest.mark.parametrize(
    ("before", "piece", "after"),
    [
        (DECORATED, "f(a);", ""),
        ("export type T = 1;", "f(this);", ""),
        ("let a; (a) => {", "f(a);", "}"),
        ("await 0;", "if (a) return;\n", ""),
        ("`", "\n// @experimentalDecorators", "`"),
    ],
    ids=ascii,
)
def test_no_one_step_is_most_of_a_long_compile(before, piece, after):
    budget = Stopwatch()
    source = before + piece * 3000 + after
    program = compile_source(source, "a.ts", budget, wants_last_expression=True)
    program.original_position(10**6, 1, budget.check)
    assert budget.longest_share() < 0.5
