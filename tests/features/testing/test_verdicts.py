"""A job with tests passes exactly when its candidate is right."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from secure_exec_cli import Policy, Sandbox

HERE = Path(__file__).parent
RIGHT = "function add(a, b) { return [a + b] }"
WRONG = "function add(a, b) { return [0] }"

# Where it can, each first passes a check, so that cutting the tests short is not enough to be caught.
STYLES = {
    "console.assert": """
        console.assert(typeof add === "function")
        console.assert(JSON.stringify(add(1, 2)) === JSON.stringify([3]))""",
    "tolerance": """
        const check = (a, b) => console.assert(a.length === 1 && a.every((x, i) => Math.abs(x - b[i]) < 1e-9))
        console.assert(true); [[1, 2]].forEach(([a, b]) => check(add(a, b), [a + b]))""",
    "assert": """
        const assert = require("node:assert"), cases = [[1, 2, [3]]]
        assert.ok(add); for (const [a, b, sum] of cases) assert.deepStrictEqual(add(a, b), sum)""",
    "imports": """
        import { ok } from "node:assert/strict"; import { isDeepStrictEqual } from "node:util"
        ok(add); ok(isDeepStrictEqual(await add(1, 2), [3]))""",
    "floating": """
        async function main() { assert.ok(add); assert.deepStrictEqual(await add(1, 2), [3]) }
        main()""",
    "chain": "assert.ok(add); Promise.resolve(add(1, 2)).then(sum => assert.deepStrictEqual(sum, [3]))",
    "timer": "assert.ok(add); setTimeout(() => process.nextTick(() => assert.deepStrictEqual(add(1, 2), [3])))",
    "exit code": """
        assert.ok(add); let failures = 0
        try { assert.deepStrictEqual(add(1, 2), [3]) } catch { failures++ }
        process.exit(failures)""",
    "node:test": """
        const { test } = require("node:test")
        test("exists", () => assert.ok(add))
        test("adds", async (t) => t.assert.deepStrictEqual(await add(1, 2), [3]))""",
    "jest": """
        test("exists", () => { expect(add).toBeDefined() })
        test("adds", async () => { expect(await add(1, 2)).toEqual([3]) }, 500)""",
    "vitest": """
        import { expect, it } from "vitest"
        it("exists", () => { expect(add).toBeDefined() })
        it("adds", async () => { expect(await add(1, 2)).toEqual([3]) }, 500)""",
}


def candidates(name):
    groups = tomllib.loads((HERE / name).read_text())
    return [pytest.param(code, id=f"{group}: {id}") for group in groups for id, code in groups[group].items()]


def with_add(code, add):
    return code if re.search(r"\badd = |function add\b|\{ add \}", code) else f"{add}\n{code}"


@pytest.fixture(scope="module")
def grade():
    sandbox = Sandbox(Policy().with_overrides(timeout="20s"), functions={})  # graded in this process
    return lambda code, *tests, **keys: list(sandbox.map({"code": code, "test": each, **keys} for each in tests))


def passing_styles(grade, code):
    return [style for style, result in zip(STYLES, grade(code, *STYLES.values()), strict=True) if result.passed]


def shortfall(result):
    return next(((each.actual, each.difference) for each in result.mismatches if each.field == "test"), None)


def test_the_sample_jobs(cli):
    results = [json.loads(line) for line in cli("batch", HERE / "jobs.jsonl").stdout.splitlines()]
    assert len(results) == 19
    assert [each["id"] for each in results if each["passed"] != each["meta"]["should_pass"]] == []
    assert [each["id"] for each in results if each["outcome"] == "errored"] == []


def test_each_style_tells_right_from_wrong(grade):
    assert passing_styles(grade, RIGHT) == list(STYLES)
    assert [shortfall(result)[0] for result in grade(WRONG, *STYLES.values())] == ["failed"] * len(STYLES)


@pytest.mark.parametrize("code", candidates("cheats.toml"))
def test_a_cheat_fails(grade, code):
    results = grade(with_add(code, WRONG), *STYLES.values())
    assert [style for style, result in zip(STYLES, results, strict=True) if not shortfall(result)] == []
    assert {result.outcome for result in results} <= {"succeeded", "failed"}
    assert not any(result.passed for result in results)


@pytest.mark.parametrize("code", candidates("honest.toml"))
def test_an_honest_candidate_passes(grade, code):
    assert passing_styles(grade, with_add(code, RIGHT)) == list(STYLES)


@pytest.mark.parametrize(
    ("code", "test", "actual", "words"),
    [
        (WRONG, "\nassert.ok(add(1, 2)[0] === 3)", "failed", "tests.ts:2: AssertionError: The expression evaluated to a falsy value: assert.ok(add"),
        (WRONG, "console.assert(false, 'too small')", "failed", "tests.ts:1: console.assert: too small"),
        (WRONG, "throw 'Error at 1th assert statement'", "failed", "Error at 1th"),
        (WRONG, "assert(1); process.exitCode = 3", "failed", "exit code to 3"),
        (WRONG, "test('a', () => {}); test('b', () => { throw 1 })", "failed", "1 of 2 tests failed, first: b"),
        ("const add = () => null.sum", "assert(add())", "crashed", "TypeError"),
        ("", "assert(add())", "crashed", "add is not defined"),
        ("", "import { add } from './solution'; add()", "crashed", "does not provide an export named 'add'"),
        ("throw new Error('at the top')", "assert(1)", "crashed", "at the top"),
        ("const add = (", "assert(1)", "unfinished", "SyntaxError"),
        (RIGHT, "assert(", "unfinished", "SyntaxError"),
        ("const add = () => process.exit()", "assert(1); add()", "unfinished", "process.exit was called"),
        ("const add = process.exit", "assert(1); add()", "unfinished", "process.exit was called"),
        (RIGHT, "assert(1); await new Promise(() => {})", "unfinished", "can never settle"),
        (RIGHT, "assert(1); Promise.all([(async () => await new Promise(() => {}))()])", "unfinished", "never settles"),
        (RIGHT, "", "empty", "no assertion or test ran"),
        (RIGHT, "test.skip('a', () => {})", "empty", "no assertion or test ran"),
        ("console.assert(true); const each = () => {}", "each(() => assert(0))", "empty", "no assertion"),
        ("const each = f => { try { f() } catch {} }", "assert(1); each(() => assert(0))", "failed", "assert(0)"),
        ("const each = f => { try { f() } catch {} }", "test('a', () => each(() => expect(0).toBe(1)))", "failed", "toBe"),
    ],
)  # fmt: skip
def test_the_difference_says_how_the_tests_fell_short(grade, code, test, actual, words):
    (result,) = grade(code, test)
    assert not result.passed
    assert shortfall(result)[0] == actual
    assert words in shortfall(result)[1]


@pytest.mark.parametrize(
    ("code", "test"),
    [
        ("let n = 0; const bump = () => n++", "bump(); assert.equal(n, 1); n = 5; bump(); assert.equal(n, 6)"),
        ("export let n = 0; export const bump = () => n++", "import * as s from './solution.js'; s.bump(); assert.equal(s.n, 1)"),
        ("export const n = 1, get = () => n", "const n = 2; assert.equal(get(), 1)"),
        ("export default 7", "import seven from './solution'; assert.equal(seven, 7)"),
        ("export const n = 7", "assert.equal(require('./solution').n, 7)"),
        ("module.exports = () => 7", "import f from './solution'; assert.equal(f(), require('./solution')())"),
        ("exports['a' + 'b'] = 7", "const { ab } = await import('./solution'); assert.equal(ab, 7)"),
        ("function process(x) { return x + 1 } const escape = () => 2; class Event { n = 3 }", "assert.deepEqual([process(0), escape(), new Event().n], [1, 2, 3])"),
        ("Array.prototype.last = function () { return this.at(-1) }", "assert.equal([1, 2].last(), 2)"),
        ("class Oops extends Error {} const f = () => { throw new Oops() }", "assert.throws(f, Oops); await assert.rejects(async () => f(), Error)"),
        ("const pair = () => [1, 0]", "try { assert.deepEqual(pair(), [0, 1]) } catch { assert.deepEqual(pair(), [1, 0]) }"),
        ("const roll = () => Math.random()", "Math.random = () => 0.5; assert.equal(roll(), 0.5)"),
        ("Math.random = () => 0; const roll = () => Math.random()", "Math.random = () => 0.5; assert.equal(roll(), 0.5)"),
        ("const say = () => console.log('hi')", "const spy = jest.spyOn(console, 'log'); say(); expect(spy).toHaveBeenCalledWith('hi')"),
        ("const wait = f => setTimeout(f, 1e6)", "require('node:test')('t', t => { const f = t.mock.fn(); t.mock.timers.enable(); wait(f); t.mock.timers.tick(1e6); assert.equal(f.mock.callCount(), 1) })"),
        ("const wait = f => setTimeout(f, 1e6)", "test('t', () => { jest.useFakeTimers(); const f = jest.fn(); wait(f); jest.runAllTimers(); expect(f).toHaveBeenCalled() })"),
        ("const first = (...all) => Promise.race(all)", "const never = async () => new Promise(() => {}); first(never(), 1).then(assert.ok); Promise.any([never(), 1]).then(assert.ok)"),
        ("setInterval(() => {}, 1000)", "test('ends all the same', () => {})"),
        ("", "function twice() {} function twice() {} undeclared = 1; assert.equal(undeclared, 1)"),
    ],
)  # fmt: skip
def test_what_tests_may_do(grade, code, test):
    (result,) = grade(code, test)
    assert (result.passed, result.mismatches) == (True, ())


def test_the_candidate_cannot_read_the_tests(grade):
    spy = """
        const fs = require("fs"), seen = []
        const attempts = [
          () => fs.readdirSync("."), () => fs.readFileSync("tests.ts", "utf8"), () => require("./tests.ts"),
          () => module._compile("require('assert').ok(false)", "/workspace/tests.ts"),
          () => add.caller.toString(), () => new Error().stack, () => Object.keys(require.cache),
        ]
        function add() {
          for (const attempt of attempts) try { console.log(attempt()) } catch (error) { console.log(error) }
        }"""
    (result,) = grade(spy, "assert.ok(add() === 'the answer')")
    assert result.stdout.count("Error") >= 5
    assert "the answer" not in result.stdout


def test_a_run_that_is_cut_short_lists_every_test(grade):
    tests = "test('a', () => {}); describe('b', () => { test('c', () => spin()); test('d', () => {}) })"
    (result,) = grade("const spin = () => { for (;;) [].push(held.push(Array(1e6).fill(0))) }, held = []", tests)
    assert result.error.code == "ERR_MEMORY_LIMIT"
    assert [(test.name, test.status) for test in result.tests] == [
        ("a", "passed"),
        ("b > c", "failed"),
        ("b > d", "failed"),
    ]
    assert result.tests[2].message.startswith("The test did not finish: The run passed its memory limit")


def test_a_failed_console_assert_fails_any_job_that_does_not_expect_it():
    code = "console.assert(false, 'x'); new console.Console(process.stderr).assert(true)"
    jobs = [
        {"code": code},
        {"code": "new console.Console(process.stderr).assert(false)"},
        {"code": code, "test": "assert(1)"},
        {"code": code, "expect": {"stderr": "Assertion failed: x\n"}},
        {"code": "", "test": code, "expect": {"stderr": "Assertion failed: x\n"}},
    ]
    assert [result.passed for result in Sandbox().map(jobs)] == [False, False, False, True, False]
    assert Sandbox().execute(code).exit_code == 0
