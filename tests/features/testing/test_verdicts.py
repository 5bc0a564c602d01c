"""A job with tests passes exactly when its candidate is right."""

import json
import re
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from secure_exec_cli import Policy, Sandbox

HERE = Path(__file__).parent
VERDICTS = tomllib.loads((HERE / "verdicts.toml").read_text())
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
    "timer": "assert(add); setTimeout(() => process.nextTick(() => assert.deepStrictEqual(add(1, 2), [3])))",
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
    sandbox = Sandbox(Policy().with_overrides(timeout="20s"))
    # A worker process takes longer to start than these few jobs take to run.
    with ThreadPoolExecutor(2) as threads:
        yield lambda code, *tests: list(
            sandbox.map(({"code": code, "test": each} for each in tests), executor=threads)
        )


def passing_styles(grade, code):
    return [
        style for style, result in zip(STYLES, grade(code, *STYLES.values()), strict=True) if result.passed
    ]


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


@pytest.mark.parametrize("name", VERDICTS)
def test_the_verdict_and_its_reason(grade, name):
    job = VERDICTS[name]
    (result,) = grade(job["code"], job["test"])
    actual, difference = shortfall(result) or (None, "")
    assert (result.passed, actual) == ("shortfall" not in job, job.get("shortfall"))
    assert job.get("words", "") in difference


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
    (result,) = grade("const spin = () => new ArrayBuffer(1e9)", tests)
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
