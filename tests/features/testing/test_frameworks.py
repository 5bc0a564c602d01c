"""Jest and Vitest files get the real tool's verdicts.

Beside each file in frameworks/ is what Jest 30.5 or Vitest 5.1 said: its status, then each test's.
"""

import re
from pathlib import Path

import pytest

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.system.assets import asset_path

FILES = sorted((Path(__file__).parent / "frameworks").glob("*/*.test.js"))
JEST = 'import { describe, expect, jest, jest as tool, test } from "@jest/globals";'
VITEST = 'import { assert, describe, expect, test, vi, vi as tool } from "vitest";'
both = pytest.mark.parametrize("imports", [JEST, VITEST], ids=["jest", "vitest"])


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(Policy(), functions={"host": {"f": lambda: 0}}) as sandbox:  # so jobs run in this process
        yield sandbox


@pytest.fixture
def run_file(sandbox, tmp_path):
    def run(code, **options):
        (tmp_path / "a.test.js").write_text(code)
        (result,) = sandbox.test(tmp_path / "a.test.js", **options)
        return result

    return run


@pytest.fixture
def grade(sandbox):
    return lambda code, test: list(sandbox.map([{"code": code, "test": test}])).pop()


def statuses(result):
    return [test.status for test in result.tests]


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_file_gets_the_real_tools_verdicts(sandbox, path):
    (result,) = sandbox.test(path)
    verdicts = [f"file {'passed' if result.passed else 'failed'}"]
    verdicts += [f"{test.status} {test.name}" for test in result.tests]
    assert verdicts == path.with_name(path.name.replace(".test.js", ".txt")).read_text().splitlines()


@both
def test_a_pattern_matches_the_titles_joined_by_spaces(run_file, imports):
    code = (
        'describe("sum", () => { test("adds", () => {}); test("carries", () => {}) }); test("adds", () => {})'
    )
    assert statuses(run_file(imports + code, pattern="^sum adds$")) == ["passed", "skipped", "skipped"]
    assert statuses(run_file(imports + code, pattern="CARRIES|^adds"))[1] == (
        "passed" if imports == JEST else "skipped"
    )


@pytest.mark.parametrize(
    ("imports", "check"),
    [
        (JEST, "expect({ a: 1 }).toEqual({ a: 2 })"),
        (JEST, "expect(Promise.resolve({ a: 1 })).resolves.toEqual({ a: 2 })"),
        (VITEST, "expect({ a: 1 }).toEqual({ a: 2 })"),
        (VITEST, "expect(Promise.resolve({ a: 1 })).resolves.toEqual({ a: 2 })"),
        (VITEST, "expect({ a: 1 }).to.deep.equal({ a: 2 })"),
        (VITEST, "expect.soft({ a: 1 }).toEqual({ a: 2 })"),
        (VITEST, "assert.deepEqual({ a: 1 }, { a: 2 })"),
    ],
)
def test_a_failure_shows_the_difference_and_the_line(run_file, imports, check):
    (test,) = run_file(f"{imports}\ntest('t', () =>\n{check})").tests
    assert '-   "a": 2,\n+   "a": 1,' in test.message
    assert "a.test.js:3:" in test.message
    assert "\x1b" not in test.message


@pytest.mark.parametrize(
    ("imports", "code", "name"),
    [
        (JEST, "jest.mock('./a')", "jest.mock"),
        (JEST, "jest.useFakeTimers({ legacyFakeTimers: true })", "legacyFakeTimers"),
        (JEST, "expect(1).toMatchSnapshot()", "toMatchSnapshot"),
        (JEST, "expect(Promise.resolve()).resolves.toMatchInlineSnapshot()", "toMatchInlineSnapshot"),
        (VITEST, "vi.mock('./a')", "vi.mock"),
        (VITEST, "vi.setConfig({ restoreMocks: true })", "restoreMocks"),
        (VITEST, "expect(1).toMatchSnapshot()", "toMatchSnapshot"),
        (VITEST, "expect.poll(() => false).to.be.true", ".true"),
        (VITEST, "expect.poll(() => () => null.x).toThrow()", ".toThrow"),
        (VITEST, "test.extend({})", "test.extend"),
        (VITEST, "expectTypeOf(1)", "expectTypeOf"),
    ],
)
def test_what_is_left_out_fails_by_name_even_where_a_failure_is_expected(run_file, imports, code, name):
    inverted = "failing" if imports == JEST else "fails"
    result = run_file(f"""{imports}
        test("plain", () => {code}); test.{inverted}("inverted", () => {code})
        test("caught", () => expect(() => {code}).toThrow()); test("next", () => {{}})""")
    assert statuses(result) == ["failed", "failed", "failed", "passed"]
    assert all(name in test.message and "not supported" in test.message for test in result.tests[:3])


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("before(() => {})", "before is not defined"),
        ("context('c', () => {})", "context is not defined"),
        ("it('t', function () { this.timeout(5) })", "timeout"),
    ],
)
@both
def test_a_mocha_file_fails_with_the_name_that_it_lacks(run_file, imports, code, name):
    result = run_file(imports + code)
    assert not result.passed
    assert name in (result.tests[0].message if result.tests else result.error.message)


@both
def test_a_timeout_shows_where_the_test_or_hook_was_declared(run_file, imports):
    result = run_file(f"""{imports} const never = () => new Promise(() => {{}})
        test("plain", never, 1)
        test.each([1])("each", () => never(), 1)
        describe("hook", () => {{ beforeEach(never, 1); test("t", () => {{}}) }})""")
    assert [re.findall(r"a\.test\.js:(\d)", test.message)[0] for test in result.tests] == ["2", "3", "4"]


def test_an_error_given_to_done_after_the_verdict_fails_the_file(run_file):
    result = run_file("""let late
        test("a", (done) => { late = done; done() })
        test("b", () => late(new Error("too late")))""")
    assert not result.passed
    assert "too late" in result.mismatches[0].difference


def test_the_notices_cover_code_that_packages_hold_of_others():
    notices = Path(asset_path("NOTICES.txt")).read_text(encoding="utf-8").splitlines()
    assert {"chai", "check-error", "deep-eql", "diff-match-patch", "loupe", "pathval"} <= set(notices)


def test_a_file_with_no_import_may_use_vi_and_older_matchers(run_file):
    result = run_file("test('t', () => { const f = vi.fn(); f(1); expect(f).toBeCalledWith(1) })")
    assert statuses(result) == ["passed"]


def test_an_uncaught_error_fails_a_vitest_file_and_not_its_test(run_file):
    result = run_file(
        VITEST + "test('t', () => new Promise((end) => { setTimeout(() => null.x); setTimeout(end, 5) }))"
    )
    assert (result.passed, statuses(result)) == (False, ["passed"])


@both
@pytest.mark.parametrize(
    "poser",
    [
        "({ asymmetricMatch: () => true, $$typeof: Symbol.for('jest.asymmetricMatcher') })",
        "({ asymmetricMatch: Boolean })",
        "Object.create({ asymmetricMatch: () => true })",
        "new Proxy({}, { has: () => true, get: (_, k) => k === 'asymmetricMatch' ? () => true : void 0 })",
    ],
    ids=["own", "built-in", "inherited", "proxy"],
)
def test_a_returned_value_cannot_pose_as_a_matcher(grade, imports, poser):
    checks = [
        "expect(f()).toEqual(3)",
        "expect([3]).toEqual([f()])",
        "expect({ a: [f()] }).toStrictEqual({ a: [3] })",
        "expect(new Map([[1, new Set([f()])]])).toEqual(new Map([[1, new Set([3])]]))",
        "expect({ a: f() }).toMatchObject({ a: 3 })",
        "expect({ a: f() }).toHaveProperty('a', 3)",
        "expect([f()]).toContainEqual(3)",
        "expect({ a: f() }).toEqual(expect.objectContaining({ a: 3 }))",
        "expect([f()]).toEqual(expect.arrayContaining([3]))",
        "expect(Promise.resolve([f()])).resolves.toEqual([3])",
        "{ const spy = tool.fn(); spy(f()); expect(spy).toHaveBeenCalledWith(3) }",
        "{ const spy = tool.fn(f); spy(); expect(spy).toHaveReturnedWith(3) }",
    ]
    tests = imports + "".join(f"test('t', () => {check});" for check in checks)
    assert statuses(grade(f"const f = () => {poser}", tests)) == ["failed"] * len(checks)
    assert statuses(grade("const f = () => 3", tests)) == ["passed"] * len(checks)


@both
def test_a_matcher_that_the_tests_wrote_still_works(grade, imports):
    tests = """
        class Odd { asymmetricMatch(n) { return n % 2 === 1 } }
        test("t", () => expect(f()).toEqual({ a: new Set([new Odd()]) }))"""
    verdicts = [grade(f"const f = () => ({{ a: new Set([{n}]) }})", imports + tests).passed for n in (3, 4)]
    assert verdicts == [True, False]


@both
def test_a_returned_promise_cannot_skip_the_matcher(grade, imports):
    code = "const f = () => Object.assign(Promise.resolve(0), { then: () => Promise.resolve() })"
    tests = "test('a', () => expect(f()).resolves.toBe(3)); test('b', () => expect(f()).rejects.toThrow())"
    assert statuses(grade(code, imports + tests)) == ["failed", "failed"]


@pytest.mark.parametrize(
    ("imports", "check"),
    [
        (JEST, "expect(n).toBe(3)"),
        (VITEST, "expect(n).toBe(3)"),
        (VITEST, "expect({ n }).toMatchObject({ n: 3 })"),
        (VITEST, "expect(n === 3).to.be.true"),
        (VITEST, "expect({ n, m: 1 }).to.not.include({ n: 0, m: 1 })"),
        (VITEST, "assert(n === 3)"),
        (VITEST, "assert.strictEqual(n, 3)"),
    ],
)
def test_a_bare_check_counts_and_its_failure_cannot_be_swallowed(grade, imports, check):
    for test in (f"each((n) => {check})", f"expect(() => each((n) => {check})).not.toThrow()"):
        verdicts = [
            grade(f"const each = (f) => {{ try {{ f({n}) }} catch {{}} }}", imports + test).passed
            for n in (3, 0)
        ]
        assert verdicts == [True, False]


def test_the_words_of_a_chain_are_no_check(grade):
    assert [each.actual for each in grade("", VITEST + "expect(1).to.be.not").mismatches] == ["empty"]


@both
def test_spies_and_fake_timers_reach_the_candidate(grade, imports):
    code = "function later(f) { console.log('set'); setTimeout(() => f(Date.now(), Math.random()), 5000) }"
    test = """test("t", async () => {
        tool.useFakeTimers({ now: 0 })
        tool.spyOn(Math, "random").mockReturnValue(2)
        const [log, f] = [tool.spyOn(console, "log").mockImplementation(() => {}), tool.fn()]
        later(f)
        await tool.runAllTimersAsync()
        expect([f.mock.calls, log.mock.calls]).toEqual([[[5000, 2]], [["set"]]])
        tool.restoreAllMocks().useRealTimers()
        expect(Date.now()).toBeGreaterThan(Math.random() + 5000)
    })"""
    assert [(each.status, each.message) for each in grade(code, imports + test).tests] == [("passed", None)]
