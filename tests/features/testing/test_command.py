"""`secure-exec test` and `Sandbox.test`: which files run, what they may import, and the report."""

import contextlib
import json
import os
import pty
import re
import signal
from xml.etree import ElementTree

import pytest

from secure_exec_cli import Cancel, Policy, Sandbox, UsageError
from secure_exec_cli.batch.test_files import plan_tests

HEAD = 'import assert from "node:assert";\nimport { describe, it, test } from "node:test";\n'
PASSING = HEAD + 'test("holds", () => assert.ok(true));\n'
MIXED = HEAD + (
    'describe("outer", () => {\n'
    '  it("good", () => {});\n'
    '  describe("inner", () => {\n'
    '    it("bad", () => { console.log("a clue"); assert.deepStrictEqual({ a: 1 }, { a: 2 }) });\n'
    "  });\n"
    '  it.skip("later", () => {});\n'
    "});\n"
    'test("slow", () => new Promise((done) => setTimeout(done, 120)));\n'
)
SPINNING = HEAD + 'test("spins", () => { for (;;); });\n'
USES_SRC = HEAD + 'import { two } from "../src/two.js";\ntest("two", () => assert.equal(two, 2));\n'


@pytest.fixture(autouse=True)
def _in_the_folder(cli, monkeypatch):
    monkeypatch.chdir(cli.folder)


def found(*paths):
    return [job.id for job in plan_tests(Policy(), paths, None).jobs]


def on_terminal(cli, *arguments, **env):
    ours, theirs = pty.openpty()
    process = cli.start("test", *arguments, stdout=theirs, env={"TERM": "xterm", **env})
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while chunk := terminal.read(1 << 16):
            shown += chunk
    return process.wait(), shown.decode().replace("\r\n", "\n")


def test_a_folder_is_searched_in_order_and_each_file_is_taken_once(cli):
    tests = "__tests__/a.js a-test.js a.spec.tsx a.test.mjs a_test.ts b/test.js test-a.cjs test/deep/a.js"
    others = "latest.js a.js a.test.d.ts a.test.json node_modules/a/a.test.js .git/a.test.js tests/a.js"
    for name in f"{others} {tests}".split():
        cli.write(name, PASSING)
    assert found(".", "b", "./a-test.js") == tests.split()
    assert found("a.js") == ["a.js"]


@pytest.mark.parametrize(
    ("source", "is_test"),
    [
        ('it.each([1])("a", () => {})', True),
        ('const t = require("node:test"); run(t)', True),
        ('const { equal } = require("assert"); equal(1, 1)', True),
        ("async function main() {\n  console.assert(true)\n}\nmain()", True),
        ('export const a = 1;\ndescribe("a", () => {})', True),
        ('export {};\nfor (const a of [1]) {\n  test("a", () => {})\n}', True),
        ('throw new Error("a fixture")', False),
        ('import { expect } from "vitest";\nexpect.extend({})', False),
        ('/a/.test("a"); submit(1)', False),
        ('import assert from "assert";\nexport function isOne(a) {\n  assert.equal(a, 1)\n}', False),
        ('module.exports = () => {\n  test("shared", () => {})\n}', False),
    ],
)
def test_its_text_tells_a_test_from_a_helper(cli, source, is_test):
    cli.write("a.test.js", "")
    loose = [cli.write(name, source) for name in ("scripts/test.mjs", "test/b.js")]
    assert found(".") == ["a.test.js"] + loose * is_test


def test_the_report_names_what_was_passed_over(cli):
    cli.write("test/a.js", PASSING)
    cli.write("test/helper.js", "export const a = 1")
    cli.write(".github/a.test.js", MIXED)
    cli.write(".git/a.test.js", MIXED)
    done = cli("test")
    assert done.returncode == 0
    assert b"Not run unless you name them: test/helper.js, .github/a.test.js\n" in done.stdout
    (cli.folder / "test/link.test.js").symlink_to("../.github/a.test.js")
    assert plan_tests(Policy(), "test", None).passed_over == ["test/helper.js", "test/link.test.js"]
    assert found("test", ".github") == ["test/a.js", ".github/a.test.js"]


def test_a_tests_folder_of_jest_counts_from_inside_too(cli, monkeypatch):
    cli.write("__tests__/a.js", PASSING)
    cli.write("__tests__/b.test.js", PASSING)
    monkeypatch.chdir("__tests__")
    assert found(".") == ["a.js", "b.test.js"]


@pytest.mark.parametrize(
    ("files", "framework"),
    [
        ({}, "jest"),
        ({"package.json": '\ufeff{"devDependencies": {"vitest": "1"}}'}, "vitest"),
        ({"package.json": '{"dependencies": {"vitest": "1"}, "devDependencies": {"jest": "1"}}'}, "jest"),
        ({"package.json": "{}", "vitest.config.mts": ""}, "vitest"),
        ({"package.json": '{"devDependencies": {"vitest": "1"}}', "src/package.json": "{}"}, "jest"),
        ({"package.json": '{"dependencies": "vitest"}'}, "jest"),
        ({"package.json": "[" * 100_000}, "jest"),
    ],
)
def test_the_project_chooses_the_framework(cli, files, framework):
    for name, text in {"src/a.test.js": "", **files}.items():
        cli.write(name, text)
    assert [job.framework for job in plan_tests(Policy(), ".", None).jobs] == [framework]


def test_a_named_file_imports_from_its_project_and_no_further(cli):
    cli.write("app/package.json", "{}")
    cli.write("app/src/two.js", "export const two = 2")
    cli.write("other/package.json", "{}")
    cli.write("other/key.json", "1")
    files = [
        cli.write("app/tests/a.test.js", USES_SRC),
        cli.write("app/b.test.js", 'require("../other/key.json")'),
        cli.write("other/c.test.js", PASSING),
    ]
    first, second, _ = Sandbox().test(files)
    assert first.passed
    assert not second.passed and [each.allowed for each in second.access] == [False]


def test_with_no_package_the_project_is_the_working_folder_but_never_home(cli):
    cli.write("src/two.js", "export const two = 2")
    cli.write("tests/a.test.js", USES_SRC)
    assert cli("test", "tests/a.test.js").returncode == 0
    assert cli("test", "a.test.js", cwd=cli.folder / "tests").returncode == 1
    assert cli("test", "tests/a.test.js", env={"HOME": str(cli.folder)}).returncode == 1


def test_a_denial_names_the_folder_to_grant(cli):
    cli.write("src/two.js", "export const two = 2")
    cli.write("tests/a.test.js", USES_SRC)
    denied = cli("test", "tests")
    assert denied.returncode == 1 and b"add --modules .\n" in denied.stdout
    assert cli("test", "tests", "--modules", ".").returncode == 0
    cli.write("tests/a.test.js", HEAD + 'test("loads", () => import("dependency"))')
    assert b"add --modules" not in cli("test", "tests").stdout
    cli.write("node_modules/dependency/index.js", "")
    assert b"add --modules .\n" in cli("test", "tests").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.test.js"], "Cannot read missing.test.js"),
        (["empty"], "no test files in empty"),
        (["empty/a.js"], "No test ran"),
        (["-"], "stdin"),
        (["-t", "("], '"(" is not a regular expression'),
        (["-t", "nothing"], "No test ran"),
        (["--junit", "a.test.js"], "would overwrite a test file"),
        (["--workers", "0"], "--workers"),
    ],
)
def test_bad_usage_exits_2(cli, arguments, cause):
    cli.write("a.test.js", PASSING)
    cli.write("empty/a.js", "")
    done = cli("test", *arguments, env={"NO_COLOR": "1"})
    assert done.returncode == 2
    assert cause in done.stderr.decode() and b"Traceback" not in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [{"paths": []}, {"paths": 1}, {"paths": [b"."]}, {"pattern": 1}, {"pattern": "\0"}, {"workers": 0}],
)
def test_the_library_refuses_bad_arguments_at_once(cli, arguments):
    cli.write("a.test.js", PASSING)
    with pytest.raises(UsageError):
        Sandbox().test(**{"paths": ["."], **arguments})


def test_the_library_passes_on_functions_a_pattern_and_a_cancel(cli):
    path = cli.folder / cli.write("a.test.js", MIXED + 'test("calls", async () => assert.ok(await my.yes()))')
    sandbox = Sandbox(functions={"my": {"yes": lambda: True}})
    [result] = sandbox.test([path], pattern="(?<name>calls)$")
    assert (result.id, result.passed) == (str(path), True)
    assert [test.name for test in result.tests if test.status == "passed"] == ["calls"]
    (cancel := Cancel()).cancel()
    assert list(sandbox.test(path, cancel=cancel)) == []


def test_a_terminal_gets_a_coloured_tree_and_a_pipe_the_same_words(cli):
    cli.write("a.test.js", MIXED)
    code, shown = on_terminal(cli)
    assert code == 1 and "\x1b[32m✓\x1b[0m good" in shown and "\x1b[31m✗\x1b[0m bad" in shown
    plain = [
        re.sub(r"\x1b\[[\d;]+m", "", shown),
        on_terminal(cli, NO_COLOR="1")[1],
        cli("test").stdout.decode(),
    ]
    for text in plain:
        assert re.search(r"✓ slow \([\d.]+ m?s\)", text) and "\x1b" not in text
        assert re.sub(r" \(.*\)", "", text).startswith(
            "FAIL a.test.js\n  outer\n    ✓ good\n    inner\n      ✗ bad\n    ○ later\n  ✓ slow\n\n"
            "● a.test.js > outer > inner > bad\n"
        )
        for part in ("+   a: 1", "-   a: 2", "a.test.js:6:", "stdout of a.test.js:\n    a clue\n"):
            assert part in text
        assert "Files: 1 failed, 1 in all\nTests: 1 failed, 1 skipped, 2 passed, 4 in all\n" in text


def test_among_many_files_one_that_passes_takes_one_line(cli):
    for number in range(6):
        cli.write(f"{number}.test.js", PASSING)
    done = cli("test")
    lines = done.stdout.decode().split("\n\n")[0].splitlines()
    assert done.returncode == 0
    assert [line.split(" (")[0] for line in lines] == [f"PASS {number}.test.js" for number in range(6)]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("const a = ;", "1 | const a = ;"),
        (PASSING + "null.a;", "4 | null.a;"),
        ("", "no assertion or test ran"),
        (HEAD + 'test("leaves", () => process.exit(0))', "process.exit"),
        (SPINNING, "time limit"),
    ],
)
def test_a_file_can_fail_by_itself_and_the_next_still_runs(cli, source, shown):
    cli.write("a.test.js", source)
    cli.write("b.test.js", PASSING)
    done = cli("test", "--timeout", "2s")
    assert done.returncode == 1
    assert shown in done.stdout.decode() and b"Files: 1 failed, 1 passed" in done.stdout


def test_what_a_test_writes_is_inert(cli):
    text = r'"::error::a\x1b[2J\nPASS forged\r##vso[b]"'
    cli.write(
        "\x1b[1m.test.js",
        HEAD + f"describe({text}, () => it({text}, () => {{ console.log({text}); throw Error({text}) }}))",
    )
    shown = cli("test").stdout.decode()
    assert "forged" in shown and not re.search(r"(?m)[\x1b\r]|^\s*::|^PASS|##vso", shown)


def test_json_and_junit_have_each_file_and_test(cli):
    cli.write("a.test.js", MIXED)
    cli.write("b.test.js", PASSING)
    done = cli("test", "--json", "--junit", "report.xml")
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 1 and b"Files: 1 failed, 1 passed" in done.stderr
    assert [(each["id"], each["passed"]) for each in results] == [("a.test.js", False), ("b.test.js", True)]
    cases = ElementTree.parse(cli.folder / "report.xml").iter("testcase")
    assert [case.get("name") for case in cases] == [
        test["name"] for each in results for test in each["tests"]
    ]


def test_a_writable_mount_reaches_neither_the_tests_nor_the_report(cli):
    cli.write("b.test.js", PASSING)
    writes = (
        'const write = (name) => fs.writeFileSync(`/data/${name}`, "");\n'
        'test("writes", () => {\n'
        '  write("free.txt");\n'
        '  for (const name of ["b.test.js", "report.xml"]) assert.throws(() => write(name));\n'
        "});"
    )
    cli.write("a.test.js", f'{HEAD}import fs from "node:fs";\n{writes}')
    assert cli("test", "--mount", ".:/data:rw", "--junit", "report.xml").returncode == 0
    assert (cli.folder / "free.txt").exists()


def test_ctrl_c_is_no_success(cli):
    cli.write("a.test.js", PASSING)
    cli.write("b.test.js", SPINNING)
    process = cli.start("test", "--junit", "report.xml")
    assert process.stdout.readline().startswith(b"PASS a.test.js")
    os.killpg(process.pid, signal.SIGINT)
    rest = process.stdout.read()
    assert process.wait() == 130 and not (cli.folder / "report.xml").exists()
    assert b"1 passed, 1 not run, 2 in all" in rest and b"Stopped" in rest


def test_a_closed_pipe_is_no_success(cli):
    cli.write("a.test.js", PASSING)
    cli.write("b.test.js", SPINNING)
    process = cli.start("test")
    process.stdout.readline()
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (141, b"")
