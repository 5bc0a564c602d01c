import random

import pytest

from secure_exec_cli import Policy, Sandbox

NETWORK = {"allow": ["ok.test", {"url": "https://read.test", "methods": ["GET"]}]}
SANDBOX = Sandbox(Policy.from_dict({"network": NETWORK}))
DENIED, NOTE = "ERR_ACCESS_DENIED", "NOTE_COMPUTED_URL"


def codes(source, filename="a.js", sandbox=SANDBOX):
    return [found.code for found in sandbox.check(source, filename=filename, types=False)]


@pytest.mark.parametrize("ending", ["js", "mjs", "cjs", "ts", "cts"])
@pytest.mark.parametrize(
    "source",
    [
        "return 1",
        "await 1; return 2",
        "export {}",
        "with ({}) {}",
        "let a; let a",
        "\n é = 1 +* 2",
        "}); (function () {",
    ],
)
def test_syntax_agrees_with_a_run(source, ending):
    error = SANDBOX.execute(source, filename=f"a.{ending}").error
    expected = [(error.message, error.line, error.column)] if error and error.code == "ERR_SYNTAX" else []
    found = SANDBOX.check(source, filename=f"a.{ending}", types=False)
    assert [(each.message, each.line, each.column) for each in found] == expected


def test_a_bad_regular_expression_is_located():
    [found] = SANDBOX.check("let a: RegExp;\n\n a = /(/g", types=False)
    assert (found.code, found.line, found.column) == ("ERR_SYNTAX", 3, 6)


def test_nothing_runs():
    assert codes("for (;;);") == codes("throw 1", "a.mjs") == []


@pytest.mark.parametrize("filename", ["a.js", "a.ts"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('fetch("https://ok.test/"); fetch("data:,x")', []),
        ("globalThis.fetch(`https://no.test/`)", [DENIED]),
        (r'fetch("https://\x6fk.test/")', []),
        ('// fetch("https://no.test")\nlog("https://no.test", `fetch("https://no.test")`)', []),
        ('const a = "https://no.test"\nfetch(`${a}/x${"y"}`); fetch(a + "/y")', [DENIED, DENIED]),
        ('const u = "https://no.test"; function f(u) { fetch(u) }; [].map((u) => fetch(u))', [NOTE, NOTE]),
        ('const u = "https://no.test"; for (const u of x) fetch(u); fetch(u)', [NOTE, DENIED]),
        ('let u = "https://no.test"; u = x; fetch(u)', [NOTE]),
        ('fetch("https://ok.test/" + x)', [NOTE]),
        ('fetch("https://read.test", { method: "post" })', [DENIED]),
        ('fetch("https://read.test", { headers: { method: "POST" } })', []),
        ('fetch("https://read.test", { ...x })', [NOTE]),
        ('fetch("https://no.test", x)', [DENIED]),
        ('fetch(new Request("https://read.test", { method: "PUT" }))', [DENIED]),
        ('const u = new URL("/x", "https://no.test"); fetch(u)', [DENIED]),
        ('new URL("https://no.test"); new URL("https://read.test"); new URL(x)', []),
        ('fetch("https://a:b@ok.test")', ["ERR_INVALID_URL"]),
        ('import h from "node:https"; h.get("https://no.test", () => {})', [DENIED]),
        ('import { request as r } from "https"; r("https://read.test", { method: "PUT" })', [DENIED]),
        ('const { get } = require("http"); get("http://no.test")', [DENIED]),
        ('require("http").get("http://no.test")', [DENIED]),
        ('cache.get("https://no.test"); x.fetch("https://no.test"); class A { fetch(a) {} }', []),
        ('function fetch(a) {}; fetch("https://no.test")', []),
        ('import "node:fs"; import "module"; import "node:test"; import("data:text/javascript,")', []),
        ('import "node:dgram"; export * from "inspector"', ["ERR_UNSUPPORTED"] * 2),
        ('require("node:nope")', ["ERR_UNKNOWN_BUILTIN_MODULE"]),
        ('import("./b.js"); require("test"); x.require("b")', [DENIED, DENIED]),
        ('import "https://ok.test/a.js"', ["ERR_UNSUPPORTED_ESM_URL_SCHEME"]),
        ("import(x)", ["NOTE_COMPUTED_IMPORT"]),
        ("const a = b, b = a + a; fetch(a)", [NOTE]),
    ],
)
def test_imports_and_urls(source, expected, filename):
    assert codes(source, filename) == expected


def test_positions_are_those_of_the_source_and_types_are_not_imports():
    source = (
        'import type { A } from "a";\nimport { B } from "b";\nconst x: A | B =   fetch("http://no.test");'
    )
    assert [(found.line, found.column) for found in SANDBOX.check(source, types=False)] == [(3, 26)]


def test_imports_resolve_under_a_root(tmp_path):
    (tmp_path / "package.json").write_text('{"type": "module", "imports": {"#d": "dgram"}}')
    (tmp_path / "b.ts").write_text("")
    (tmp_path / "a.js").write_text('import "./b.js?x"; import "./c.js"; import "../d.js"; import "#d"')
    sandbox = Sandbox(Policy().with_overrides(modules=[str(tmp_path)]))
    assert codes(tmp_path / "a.js", None, sandbox) == ["ERR_MODULE_NOT_FOUND", DENIED, "ERR_UNSUPPORTED"]
    (tmp_path / "a.js").write_text("with (a) {}")
    assert codes(tmp_path / "a.js", None, sandbox) == ["ERR_SYNTAX"]


@pytest.mark.parametrize("source", ['import "nope"', 'require("nope")'])
def test_a_missing_package_is_one_line_with_the_cure(tmp_path, source):
    (finding,) = Sandbox(Policy().with_overrides(modules=[str(tmp_path)])).check(source)
    assert ". No npm package is granted" in finding.message and "\n" not in finding.message


def test_a_flood_of_notes_hides_no_finding():
    found = codes("fetch(x);" * 300 + 'fetch("http://no.test")')
    assert (len(found), found[-2:]) == (201, [DENIED, "NOTE_TRUNCATED"])


def test_a_regular_expression_is_never_taken_for_code():
    words = "fetch( new URL( require( import from const ( ) { } [ , = => . + a 'a' ` for : ;"
    chance = random.Random(4)
    for _ in range(200):
        soup = " ".join(chance.choices(words.split(), k=12))
        assert codes(f"{{}} /[ {soup} ]/; fetch('http://no.test')") == [DENIED]


def test_types_are_checked_unless_the_syntax_is_wrong():
    assert [(found.code, found.column) for found in SANDBOX.check('const a: number = "x"')] == [("TS2322", 7)]
    assert [found.code for found in SANDBOX.check("const a: = 1")] == ["ERR_SYNTAX"]


def test_a_limit_in_the_type_checker_is_a_finding():
    sandbox = Sandbox(Policy().with_overrides(memory="4MiB"))
    source = "type D = 0|1|2|3|4|5|6|7|8|9; let all: `${D}${D}${D}${D}${1|2|3|4|5}`; fetch(process.argv[2])"
    assert codes(source, "a.ts", sandbox) == [NOTE]
    found = sandbox.check(source)
    assert [each.code for each in found] == ["ERR_MEMORY_LIMIT", NOTE]
