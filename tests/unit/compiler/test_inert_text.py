"""What a comment, a string, a template, a regular expression or JSX text holds changes nothing else."""

import json
import re

import pytest
from support.isolation import library_backend

from secure_exec_cli import Sandbox, evaluate
from secure_exec_cli.budget import Budget
from secure_exec_cli.limits import Limits
from secure_exec_cli.source.compile import compile_source

DECORATOR = "function d(..._: any[]): any {}\n"
# Each is a program, and text that looks like what esbuild makes of it.
PROGRAMS = {
    "helpers": (
        DECORATOR + "@d class A { m() { return A } } [A.name, new A().m().name]",
        "var __a, _A;" * 40,
    ),
    "added statements": (
        DECORATOR + "7; @d class A { @d m() {} }",
        "__decorateElement __name _init _A _m_dec",
    ),
    "renames": ("const x = 0, f = (x) => x; String(f)", "x2 x || ( (x2) => { module @jsxRuntime"),
    "function names": ("const x = 0, f = (x) => x; enum E { a } String(f)", "function x2 class E2 x || ("),
    "closures": ("const x = 0; x || (0); String(() => ((x) => {})())", "namespace enum module"),
    "block functions": ("const f = 0, g = (f) => f; String(g)", "f2 = function() ; var f = f2;"),
    "layout": ("String(function () { return [1] })", "{[" * 300),
    "this": ("export type T = 1; this === module.exports", "$sx$this $sx$0"),
    "returns": ("await 0; return 1", "throw $sx$return"),
    "last expression": ("1; -1", "` ' \" ( [ { ${"),
}


def hidden(text):
    """Code that holds `text`, with the value of `held` in it."""
    escaped = "".join(f"\\x{ord(char):02x}" for char in text)
    quoted = text.replace("`", "\\`").replace("${", "\\${")
    pattern = re.sub(r"[()\[]", r"\\\g<0>", text)
    yield f"/* {text} */ const held = null;", None
    yield f"const held = {json.dumps(text)};", text
    yield f'const held = "{escaped}";', text
    yield f"const held = `\n{quoted}\n`;", f"\n{text}\n"
    yield f"function before() {{}} /{pattern}/.source; const held = null;", None


@pytest.mark.parametrize(("program", "text"), PROGRAMS.values(), ids=PROGRAMS)
def test_text_changes_no_value(program, text):
    expected = evaluate(program)
    assert expected.error is None
    for code, held in hidden(text):
        result = evaluate(f"{code} console.log(JSON.stringify(held));\n{program}")
        assert (result.value, json.loads(result.stdout)) == (expected.value, held), code


@pytest.mark.parametrize(
    "element",
    [
        "<a>it's</a>",
        "<a>`</a>",
        "<a>( [ // /*</a>",
        "<a b='>' {...{}}>{1}/{`}`}<b/>\"</a>",
        "<>{[<b>(1)</b>]}`</>",
        "<T,>(a: T) => '<'",
        "null as unknown as <T>(a: T) => '<'",
    ],
)
def test_jsx_text_hides_no_statement(element):
    source = f"const React = {{ createElement() {{}} }}; 1; const made = {element}; -1"
    assert evaluate(source, language="tsx").value == -1


@pytest.mark.parametrize(
    ("source", "format"),
    [
        ('import /* c */ a /* c */ from "x"', "module"),
        ('import a from "x"; f("\\x69mport {")', "module"),
        ('import type from "x"', "module"),
        ('f(`\nimport a from "x"`, /import {/)', "detect"),
        ('import type T from "x"; f("import {")', "detect"),
    ],
)
def test_only_a_real_import_makes_a_module(source, format):
    assert compile_source(source, "a.ts", Budget(Limits()), library_backend()).format == format


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("enum E { b }; Object.keys(E) // namespace E", ["0", "b"]),
        ("export const enum /* c */ E { b }; enum E { c = 1 }; Object.keys(E)", ["0", "1", "b", "c"]),
        ("enum E { b } namespace E { export const c = 1 } Object.keys(E)", ["0", "b", "c"]),
        (
            "const text = `\n})(E || {});\n`; enum E { b }; [text, E.b, 'a' in E]",
            ["\n})(E || {});\n", 0, False],
        ),
        ("var E = ((own) => {\nreturn own })(E || {}); Object.keys(E) // enum E", ["0", "a"]),
    ],
)
def test_only_a_real_enum_starts_afresh_in_a_session(source, value):
    with Sandbox().session() as session:
        session.evaluate("enum E { a }")
        result = session.evaluate(source)
        assert (result.error, result.value) == (None, value)
