"""`check` on test files, and with installed `@types` packages."""

import pytest

from secure_exec_cli import Policy, Sandbox

GLOBALS = """
describe("a", () => {
  beforeEach(() => {});
  it.each([1, 2])("b", (n) => { expect(n.toFixed()).not.toBe("") });
  test("c", async () => { await expect(Promise.resolve(1)).resolves.toEqual(1); assert.equal(1, 1) });
});
"""
JEST = """import { expect, jest, test } from "@jest/globals";
test("a", () => { const f = jest.fn<(a: number) => string>(); f(1).length; expect(f).toHaveBeenCalled() });
"""
VITEST = """import { expect, test, vi } from "vitest";
test("a", () => { const f = vi.fn<(a: number) => string>(); f(1).length; expect(f).toHaveBeenCalledOnce() });
"""


def found(source, filename):
    return [(each.code, each.line) for each in Sandbox().check(source, filename=filename)]


@pytest.fixture
def project(cli):
    def check(name, source, files):
        for path, text in {**files, name: source}.items():
            cli.write(path, text)
        sandbox = Sandbox(Policy().with_overrides(modules=[cli.folder]))
        return [(each.code, each.line) for each in sandbox.check(cli.folder / name)]

    return check


@pytest.mark.parametrize(
    ("filename", "source"),
    [
        ("a.test.ts", GLOBALS + "const f: jest.Mock = jest.fn(); xtest('a', () => {}); vi.fn()"),
        ("a.spec.js", GLOBALS),
        ("__tests__/a.ts", GLOBALS),
        ("a.test.ts", JEST),
        ("a.test.ts", VITEST + GLOBALS),
        ("a.test.cjs", 'const { test } = require("@jest/globals"); test("a", () => {})'),
        ("a.test.ts", 'import { test } from "node:test"; test("a", (t) => { t.skip() })'),
        ("a.test.ts", '/// <reference types="jest" />\n/// <reference types="vitest/globals" />\n' + GLOBALS),
    ],
)
def test_a_test_file_knows_its_framework(filename, source):
    assert found(source, filename) == []


@pytest.mark.parametrize("start", ["", JEST, VITEST])
def test_the_types_are_real_ones(start):
    line = start.count("\n") + 1
    source = start + "expect(1).toNothing();\ntest('a', 1, 2, 3, 4)"
    assert found(source, "a.test.ts") == [("TS2339", line), ("TS2554", line + 1)]


def test_other_files_know_none_of_it():
    assert [line for _, line in found("describe;\nexpect;\nvi;\nassert", "a.ts")] == [1, 2, 3, 4]
    for source in (JEST, VITEST):
        assert ("ERR_ACCESS_DENIED", 1) in found(source, "a.ts")
    assert found('import "lodash"', "a.test.ts")[0] == ("ERR_ACCESS_DENIED", 1)


def test_a_vitest_project_has_its_globals(project):
    source = "expect(1).toHaveBeenCalledOnce();\njest.fn()"
    assert project("a.test.ts", source, {"vitest.config.ts": ""}) == [("TS2304", 2)]


def test_an_installed_framework_wins(project):
    files = {
        "node_modules/vitest/index.js": "",
        "node_modules/vitest/index.d.ts": "export const own: 1",
        "node_modules/@types/jest/index.d.ts": "declare const expect: (own: 1) => void",
    }
    assert project("a.test.ts", 'import { own } from "vitest"; own', files) == []
    assert project("b.test.ts", "expect(1);\nexpect(2)", files) == [("TS2345", 2)]


def test_installed_mocha_types_come_before_ours_and_do_not_clash(project):
    mocha = "declare var it: (name: string, body: (this: { timeout(ms: number): void }) => void) => void"
    source = 'it("a", function () { this.timeout(1); expect(1).toBe(1) })'
    assert project("a.test.ts", source, {"node_modules/@types/mocha/index.d.ts": mocha}) == []


def test_installed_types_serve_imports_and_globals(project):
    files = {
        "node_modules/plain/index.js": "exports.a = 1",
        "node_modules/@types/plain/index.d.ts": "export const a: string",
        "node_modules/@types/acme/index.d.ts": '/// <reference types="node"/>\n///<reference path="b.d.ts"/>',
        "node_modules/@types/acme/b.d.ts": "declare const acme: Buffer",
        "node_modules/@types/node/index.d.ts": "declare var process: 1, stale: 1; declare var older: 1",
    }
    source = 'import { a } from "plain";\na.toFixed();\nacme.nothing;\nprocess.argv;\nolder'
    assert project("src/a.ts", source, files) == [("TS2551", 2), ("TS2339", 3), ("TS2304", 5)]


def test_types_behind_a_link_out_of_the_roots_are_not_read(project, cli, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "acme").mkdir()
    (outside / "acme/index.d.ts").write_text("declare const acme: 1")
    (cli.folder / "node_modules").mkdir()
    (cli.folder / "node_modules/@types").symlink_to(outside)
    assert project("a.ts", "acme", {}) == [("TS2304", 1)]


def test_a_helper_among_the_tests_knows_their_globals():
    helper = "export function ok(x: unknown) { expect(x).toBeTruthy() }"
    assert Sandbox().check(helper, filename="tests/helper.ts") == []
    assert [found.code for found in Sandbox().check(helper, filename="src/helper.ts")] == ["TS2304"]
