import itertools
import random

from secure_exec_cli.compiler.fixups import completion, statements, tokens

PIECES = [*"()[]{}()[]{};;,\n/`'\"", "=", "=>", "x", "-1", "if", "class", "${", "')'", "/*]*/", "a.b", "else"]


def outline(text):
    found = statements.find_statements(text, lambda: None)
    return [(kind, first.start, last.end) for kind, first, last in found]


def test_passing_over_brackets_finds_the_same_statements(monkeypatch):
    rng = random.Random(0)
    texts = [" ".join(rng.choices(PIECES, k=rng.randint(1, 14))) for _ in range(3000)]
    shallow = [outline(text) for text in texts]
    monkeypatch.setattr(statements, "tokenize", lambda text, check, **_: tokens.tokenize(text, check))
    for text, expected in zip(texts, shallow, strict=True):
        assert outline(text) == expected, text


def test_brackets_that_never_close_are_searched_once():
    steps = []
    list(statements.find_statements("(" * 2000, lambda: steps.append(1)))
    assert len(steps) <= 4000


def test_a_glance_misses_no_statement_that_might_fold():
    before = ["", "x;", "x\n", "x\u2028", "{", "{}", "if (x)", "if (x) y; else", "do", "a:", "for (;;)"]
    before += ["while (x)", "do x; while (y)", "function f() {}", "switch (x) { case y:", "type T = U\r"]
    gaps = ["", " ", "\t", "\xa0", "\ufeff", "\n\n ", "/* c */", " // c\n"]
    constants = [
        "-1",
        "1 + 1",
        ".5 * 2",
        "!0",
        "~0",
        "'a' + 'b'",
        "`a`",
        "(1)",
        "[]",
        "/a/",
        "<T>1",
        "void 0",
    ]
    for parts in itertools.product(before, gaps, [*constants, "null", "typeof 1", "NaN"]):
        assert completion.is_at_risk("".join(parts)), parts


def test_a_glance_clears_plain_statements():
    assert not completion.is_at_risk("const a: number = 1;\nfunction f(b: T) { return b }\nf(a) + (a ?? 2)")
