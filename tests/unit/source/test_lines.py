"""The engine, esbuild, the source maps and the reports all take a line to end where ECMAScript does."""

import random
import re
import tracemalloc

import pytest

from secure_exec_cli import Sandbox, evaluate, execute
from secure_exec_cli.source.text import Text

BREAKS = ["\n", "\r", "\r\n", "\u2028", "\u2029"]
NO_BREAKS = ["\f", "\v", "\x85", "\x1c", "é", "😀", "\t", "x"]


def position_after(text):
    *earlier, last = re.split("\r\n|[\n\r\u2028\u2029]", text)
    return len(earlier) + 1, len(last.encode("utf-16-le", "surrogatepass")) // 2 + 1


def random_code(rng):
    def filler(breaks):
        return "".join(rng.choices(breaks + NO_BREAKS, k=rng.randrange(5)))

    pieces = [
        lambda: rng.choice([*BREAKS, "\f", "\v", "\xa0"]),
        lambda: f"/*{filler(BREAKS)}*/",
        lambda: f"//{filler([])}{rng.choice(BREAKS)}",
        lambda: f"String('{filler(BREAKS[3:])}');",
        lambda: f"String('\\{rng.choice(BREAKS)}{filler([])}');",
        lambda: f"String(`{filler(BREAKS)}${{1}}{filler(BREAKS)}`);",
        lambda: f"String.raw`\\{rng.choice(BREAKS)}{filler(BREAKS)}`;",
    ]
    start = rng.choice(["", "", f"#!x{rng.choice(BREAKS)}"])
    return start + "".join(rng.choice(pieces)() for _ in range(rng.randint(1, 6)))


@pytest.mark.parametrize("filename", ["a.js", "a.mjs", "a.ts"])
@pytest.mark.parametrize("fault", ["needle();", ") needle"])
def test_an_error_is_placed_alike_by_a_run_its_frame_and_check(filename, fault):
    rng = random.Random(filename + fault)
    for _ in range(60):
        before = random_code(rng)
        error = execute(before + fault, filename=filename).error
        assert (error.line, error.column) == position_after(before), ascii(before)
        assert re.search(rf"(?m)^> +{error.line} \| .*needle", error.frame), ascii(before)
        if error.code == "ERR_SYNTAX":
            (found,) = Sandbox().check(before + fault, filename=filename, types=False)
            assert (found.line, found.column) == position_after(before), ascii(before)


@pytest.mark.parametrize("filename", ["a.js", "a.ts"])
def test_a_stack_and_a_finding_count_lines_as_node_does(filename):
    rng = random.Random(filename)
    for _ in range(12):
        before = random_code(rng)
        stack = evaluate(before + "new Error().stack", filename=filename).value
        assert "{}:{}:{}".format(filename, *position_after(before)) in stack, ascii(before)
        findings = Sandbox().check(before + "import('missing'); nobody", filename=filename)
        assert [(found.code, found.line, found.column) for found in findings] == [
            ("ERR_ACCESS_DENIED", *position_after(before + "import(")),
            ("TS2304", *position_after(before + "import('missing'); ")),
        ], ascii(before)


@pytest.mark.parametrize("ending", BREAKS, ids=ascii)
def test_assert_quotes_the_line_that_failed(ending):
    error = execute(
        f"/*{ending}*/ const assert = require('assert');{ending}assert.ok(1 > 2)", filename="a.js"
    ).error
    assert error.message.endswith("assert.ok(1 > 2)\n")


@pytest.mark.parametrize("separator", BREAKS[3:], ids=ascii)
def test_a_separator_that_ends_a_comment_ends_the_statement(separator):
    assert evaluate(f"let a = 1 // one{separator}a + 1", filename="a.js").value == 2


@pytest.mark.parametrize("seed", range(3))
def test_positions_in_text_of_many_blocks(seed):
    rng = random.Random(seed)
    pieces = rng.choices([*BREAKS, "\r\n" * 600, "a" * 700, "😀" * 700, "é", "\ud800"], k=60)
    text = Text("".join(pieces))
    for offset in [
        *rng.sample(range(len(text.value)), 200),
        *range(0, len(text.value), 1024),
        len(text.value),
    ]:
        before = text.value[:offset]
        if before.endswith("\r") and text.value.startswith("\n", offset):
            continue
        line, column = position_after(before)
        size = len(re.split("[\n\r\u2028\u2029]", before)[-1].encode("utf-8", "surrogatepass"))
        assert text.position(offset) == (line, column)
        assert text.offset(line, column) == text.offset(line, size + 1, in_bytes=True) == offset


def test_the_index_of_short_lines_is_small():
    text = Text("é" + ";\n" * 700_000)
    tracemalloc.start()
    try:
        assert text.position(text.offset(1, 3, in_bytes=True)) == (1, 2)
        assert text.line_span(700_000) == (1_399_999, 1_400_000)
        assert tracemalloc.get_traced_memory()[1] < len(text.value) // 4
    finally:
        tracemalloc.stop()
