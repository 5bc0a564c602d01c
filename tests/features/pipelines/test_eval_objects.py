"""Evaluated code may end with an object literal, while a block stays a block."""

import pytest

from secure_exec_cli import Sandbox, evaluate, execute
from secure_exec_cli.compiler import transpile
from secure_exec_cli.compiler.fixups import objects
from secure_exec_cli.compiler.fixups.tokens import tokenize

X = "const a = 1, b = 2, x = {a};"
AB = {"a": 1, "b": 2}


@pytest.mark.parametrize("language", ["ts", "js"])
@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("{a: 1}", {"a": 1}),
        ("{a: 1, b: 2};\r\n", AB),
        ('{"a": 1, "b": 2}', AB),
        (X + "{...x, b}", AB),
        (X + "{a, b} // both", AB),
        (X + "{['a']: await a, b} /* both */", AB),
        ("const a = 1\n// the result:\n{\n  // first {a}\n  a,\n  b: 2,\n}\n", AB),
        ("function f() { return 1 }\n{a: f()}", {"a": 1}),
        (X + "if (a) {a, b} else {c: 3}", AB),
        (X + "try { {a, b} } finally {}", AB),
        ("import { sep } from 'node:path'\n{sep: sep}", {"sep": "/"}),
        ("{}", None),
        (X + "{ a }", 1),
        (X + "{ a, b; 3 }", 3),
        (X + "for (const n of [1]) { n, b }", 2),
        ("{ outer: for (;;) { 5; break outer } }", 5),
        ("{ done: { 5; break done; 6 } }", 5),
        ("{ done: if (true) 5 }", 5),
        ("{a: 1}\n[2, {}]//", [2, {}]),
        ("switch (1) { default: 7 }", 7),
        ("function f() { a: 1 }; f() // undefined", None),
    ],
)
def test_values(code, value, language):
    result = evaluate(code, language=language)
    assert (result.error, result.value) == (None, value)


def test_an_error_is_placed_in_the_object():
    assert evaluate("{a: 1, b: 2, c: }").error.column == 17
    assert evaluate("{a: 1, b: null.c}", language="js").error.column == 16


def test_a_session_has_them_but_not_a_run_or_a_job():
    with Sandbox().session() as session:
        assert session.evaluate(X + "{a, b}").value == session.evaluate("{a, b}", language="js").value == AB
    assert execute("{a: 1, b: 2}").error.code == "ERR_SYNTAX"
    job = {"code": "{a: 1}", "expect": {"value": 1}}
    assert [result.passed for result in Sandbox(functions={}).map([job], workers=1)] == [True]


def test_other_javascript_is_not_transpiled(monkeypatch):
    assert evaluate("{ done: { String(() =>  1); break done } }", language="js").value == "() =>  1"
    monkeypatch.delattr(transpile, "transpile")
    code = "const rows = [\n  {a: 1},\n  {a: 2},\n]\nfor (const {a, b} of rows) {\n  // each\n  f({a: a})\n}"
    assert evaluate("const f = (row) => row.a\n" + code, language="js").value == 2


@pytest.mark.parametrize(
    ("opening", "closing"), [("{", "}"), ("{try {", "} finally {}}"), ("{case [", "]:}")]
)
def test_nested_blocks_are_not_each_read_to_their_end(monkeypatch, opening, closing):
    read = []

    def counting(*arguments, **options):
        return (read.append(token) or token for token in tokenize(*arguments, **options))

    monkeypatch.setattr(objects, "tokenize", counting)
    source = opening * 300 + closing * 300
    assert list(objects.find_object_literals(source, int, "unmistakable", has_jsx=False)) == []
    assert 300 < len(read) < 4 * len(source)
