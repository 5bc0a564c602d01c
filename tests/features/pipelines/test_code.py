"""What the code of a pipeline may be, and how its values are printed."""

import json
import re

import pytest

from secure_exec_cli import Policy, Sandbox, UsageError, evaluate, execute

TWO = '{"a": 1, "b": "x"}\n\n{"a": 2, "b": "y"}\n'


def each(code, stdin=TWO, **options):
    return evaluate(code, each="json", stdin=stdin, **options)


@pytest.mark.parametrize("language", ["ts", "js"])
@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("[it.a, index]", "[1,0] [2,1]"),
        ("{a: it.a}", '{"a":1} {"a":2}'),
        ("{a: -1, 'b': index};", '{"a":-1,"b":0} {"a":-1,"b":1}'),
        ("const {a, b} = it; {a, b}", '{"a":1,"b":"x"} {"a":2,"b":"y"}'),
        ("const {a} = it\n{a} // last", '{"a":1} {"a":2}'),
        ("function f() {}; {a: it.a}", '{"a":1} {"a":2}'),
        ("class A {}; {}", "{} {}"),
        ("{...it, a: 0}", '{"a":0,"b":"x"} {"a":0,"b":"y"}'),
        ("{[it.b]: `${it.a}`}", '{"x":"1"} {"y":"2"}'),
        ("{toJSON() { return it.a }}", "1 2"),
        ("{get a() { return it.a }}", '{"a":1} {"a":2}'),
        ("{ if (index) { it.a } }", "2"),
        ("{x: 7}[it.b]", "7"),
        ("if (it.a > 1) {a: it.a}", '{"a":2}'),
        ("if (it.a > 1) {a: 1, b: 2} else {c: 3}", '{"c":3} {"a":1,"b":2}'),
        ("if (it.a > 1) { const n = it.a; {n} }", '{"n":2}'),
        ("if (it.a > 1) { index } else {}", "1"),
        ("{ const n = it.a; n * 2 }", "2 4"),
        ("{ outer: for (;;) { 5; break outer } }", "5 5"),
        ("switch (it.a) { default: it.b }", '"x" "y"'),
        ("if (it.a === 1) return; it.b", '"y"'),
        ("var seen; seen = (seen ?? 0) + 1", "1 1"),
        ("globalThis.sum = (globalThis.sum ?? 0) + it.a", "1 3"),
        ("const index = it.b; index", '"x" "y"'),
        ("console.log('before'); null", "before null before null"),
        ("await new Promise((wake) => setTimeout(wake, 9 - 4 * it.a)); it.a", "1 2"),
        ("{a: await (async () => it.a)()}", '{"a":1} {"a":2}'),
        ("Promise.resolve(it.a > 1 ? it.a : undefined)", "2"),
        ("import { join } from 'node:path'; {p: join(it.b, await 'z')}", '{"p":"x/z"} {"p":"y/z"}'),
        ("import os from 'os'; {a: 1, b: 2}", '{"a":1,"b":2} {"a":1,"b":2}'),
        ("require('path').sep + path.sep + await ''", '"//" "//"'),
        ("let calls = 0; export default (it) => ++calls + it.b", '"1x" "2y"'),
        ("new Map([[it.b, new Set([1n])]])", '{"x":[1]} {"y":[1]}'),
        ("if (index) process.exit(); it.a", "1"),
    ],
)
def test_what_it_prints(code, printed, language):
    result = each(code, language=language)
    assert (result.error, result.stdout.split(), result.has_value) == (None, printed.split(), False)


@pytest.mark.parametrize(
    ("code", "error_code", "message", "column"),
    [
        ("{a: it.a < 2 ? 1 : it.c.d}", "ERR_UNCAUGHT", "reading 'd'", 25),
        ("import os from 'os'; os; 'é'; {a: it.a < 2 ? 1 : it.c.d}", "ERR_UNCAUGHT", "reading 'd'", 55),
        ("await 0; if (index) throw new Error('no'); 1", "ERR_UNCAUGHT", "no", 27),
        ("index ? Promise.reject('no') : 1", "ERR_UNCAUGHT", "no", None),
        ("process.on('uncaughtException', () => {}); if (index) throw 7; 1", "ERR_UNCAUGHT", "7", None),
        ("index ? new Promise(() => {}) : 1", "ERR_UNSETTLED", "can never settle", None),
        ("{n: index ? NaN : 1}", "ERR_RESULT_NOT_JSON", "value.n is NaN", None),
        ("index ? new Date(it.b) : 1", "ERR_RESULT_NOT_JSON", "value is an invalid Date", None),
        ("index ? it.b.trim : 1", "ERR_RESULT_NOT_JSON", "value is a function", None),
        ("index ? it.b.matchAll(/y/g) : 1", "ERR_RESULT_NOT_JSON", "value is an iterator", None),
        ("index ? fs.readFileSync(0) : 1", "ERR_UNCAUGHT", "being read as records", 12),
    ],
)
def test_a_failure_names_the_line_of_its_record(code, error_code, message, column):
    result = each(code)
    assert (result.exit_code, result.error.code, result.error.column) == (1, error_code, column)
    assert message in result.error.message and "the record on line 3 of stdin" in result.error.message
    assert len(result.stdout.splitlines()) == 1


def test_a_syntax_error_keeps_its_place_even_with_no_records():
    error = each("{a: 1, b: )}", stdin="").error
    assert (error.code, error.column, "{a: 1, b: )}" in error.frame) == ("ERR_SYNTAX", 11, True)


@pytest.mark.parametrize(
    "source",
    [
        "export default async (it: any, index: number) => it.a + index",
        "module.exports = (it, index) => it.a + index",
        "exports.default = (it, index) => it.a + index",
    ],
)
def test_a_file_exports_its_function(source):
    assert execute(source, each="json", stdin=TWO).stdout == "1\n3\n"


@pytest.mark.parametrize("source", ["export const f = () => 1", "export default 1", "(it) => it"])
@pytest.mark.parametrize("option", ["each", "slurp"])
def test_a_file_without_a_function_is_refused(source, option):
    assert "no default export that is a function" in execute(source, **{option: "json"}).error.message


@pytest.mark.parametrize(
    ("code", "options", "printed"),
    [
        ("'é\\n\\x1b'", {"raw": True}, "é\n\x1b\n"),
        ("['é']", {"raw": True}, '["é"]\n'),
        ("new Date(0)", {"raw": True}, "1970-01-01T00:00:00.000Z\n"),
        ("process.stdout.write('a'); 'b'", {"raw": True}, "a\nb\n"),
        ("undefined", {"raw": True}, ""),
        ("{a: [1, {}]}", {"pretty": True}, '{\n  "a": [\n    1,\n    {}\n  ]\n}\n'),
        ("'a'", {"raw": True, "read_value": False}, ""),
        ("console.log(await it); NaN", {"each": "line", "stdin": "a", "read_value": False}, "a\n"),
        ("console.log(it); NaN", {"slurp": "text", "stdin": "a", "read_value": False}, "a\n"),
        (
            "{a: ['\":', 1, null]}",
            {"color": True},
            '{\x1b[1;34m"a"\x1b[0m:[\x1b[32m"\\":"\x1b[0m,1,\x1b[90mnull\x1b[0m]}\n',
        ),
    ],
)
def test_styles(code, options, printed):
    result = evaluate(code, **options)
    assert (result.error, result.stdout) == (None, printed)


def test_data_is_inert_when_asked():
    text = "é😀\x1b[2J\x9b\x7f\r\u202e\u2028 ##[error] [[ATTACHMENT|a]]"
    text += " <measurement> travis_fold:\n ::error::\n--- a"
    obeyed = re.compile(r"(?m)[\x1b\x9b\x7f\r\u202e\u2028]|##\[|\[\[A|<m|travis_|^\s*::|^--- ")
    as_json, as_text = (each("it", json.dumps(text), inert=True, raw=raw).stdout for raw in (False, True))
    assert json.loads(as_json) == text
    assert as_text.startswith("é😀") and not obeyed.search(as_json + as_text)


@pytest.mark.parametrize(
    ("option", "code", "limits", "exit_code", "advice"),
    [
        ("each", "it", {"output": "1KB"}, 137, "limits.output ="),
        ("each", "for (;;);", {"timeout": "100ms"}, 124, "--timeout none"),
        ("slurp", "it.map(() => Array(9999).fill(0))", {"memory": "8MiB"}, 137, "Use --each"),
    ],
)
def test_a_limit_is_an_error_that_says_how_to_go_on(option, code, limits, exit_code, advice):
    policy = Policy.from_dict({"limits": limits})
    result = evaluate(code, stdin="1\n" * 5000, policy=policy, **{option: "json"})
    assert (result.exit_code, advice in result.notes[-1]) == (exit_code, True)


@pytest.mark.parametrize(
    ("code", "printed", "advice"),
    [
        ("it + 1", "", "Number()"),
        ("JSON.stringify(it)", "", "String()"),
        ("it === 9007199254740993", "false", "write 9007199254740993n"),
        ("[5, 9007199254740993].includes(it)", "false", "write 9007199254740993n"),
        ("it === 9007199254740993n && String(it) === '9007199254740993'", "true", None),
        ("it !== 1234567890123456 && it >= 9007199254740992 && it < 10000000000000000", "true", None),
    ],
)
def test_a_note_explains_big_integers(code, printed, advice):
    result = each(code, "9007199254740993")
    assert result.stdout.strip() == printed
    assert [advice in note for note in result.notes] == [True] * bool(advice)


@pytest.mark.parametrize("options", [{"each": "text"}, {"slurp": ""}, {"each": "csv", "slurp": "csv"}])
def test_bad_options(options):
    with pytest.raises(UsageError):
        evaluate("it", **options)


def test_a_session_prints_values_but_takes_no_records():
    with Sandbox().session() as session:
        assert session.evaluate("const a = 'b'; a", raw=True).stdout == "b\n"
        with pytest.raises(UsageError, match="session"):
            session.evaluate("it", each="line")
        assert session.evaluate("a").value == "b"
