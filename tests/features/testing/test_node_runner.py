"""`node:test` files get the verdicts that the pinned Node gives them."""

import json
import subprocess

import pytest
from support.node import NODE

from secure_exec_cli import Sandbox

HEAD = """
import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach, describe, it, mock, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
"""
REPORTER = """
export default async function* (events) {
  for await (const { type, data } of events) {
    if ((type === "test:pass" || type === "test:fail") && data.details.type === "test") {
      const status = data.skip || data.todo ? "skipped" : type === "test:pass" ? "passed" : "failed";
      yield JSON.stringify([data.name, status]) + "\\n";
    }
  }
}
"""
FILES = {
    "plain": "test('a', () => {}); test('b', () => assert.equal(1, 2)); test(function named() {})",
    "skips": """
        test.skip('a', () => assert.fail()); test.todo('b');
        test('c', { todo: true }, () => assert.fail());
        test('d', (t) => t.skip()); it('e', () => {})""",
    "subtests": """
        test('parent', async (t) => {
          await t.test('good', () => {}); await t.test('bad', () => { throw 1 });
        })""",
    "callbacks": "test('a', (t, done) => setImmediate(done)); test('b', (t, done) => done(new Error('no')))",
    "timeouts": "test('a', { timeout: 20 }, (t) => sleep(1e5, 0, t)); test('b', () => sleep(1))",
    "plans": """
        test('a', (t) => { t.plan(2); t.assert.ok(1) });
        test('b', (t) => { t.plan(1); t.assert.equal(1, 1) })""",
    "hooks": """
        const seen = [];
        describe('group', () => {
          before(() => seen.push('before')); beforeEach(() => seen.push('each'));
          afterEach(() => seen.push('done'));
          it('a', () => {}); it('b', () => assert.deepEqual(seen, ['before', 'each', 'done', 'each']));
        })""",
    "failing before": "describe('group', () => { before(() => assert.fail()); it('a', () => {}) })",
    "failing after": "describe('group', () => { after(() => assert.fail()); it('a', () => {}) })",
    "failing suite": "describe('group', () => { it('a', () => {}); throw new Error() }); test('b', () => {})",
    "throw in a timer": """
        test('a', () => new Promise(() => setTimeout(() => assert.fail()))); test('b', () => {})""",
    "throw after the end": """
        test('a', () => { setTimeout(() => assert.fail(), 5) }); test('b', () => {})""",
    "declared late": "test('a', () => {}); await sleep(5); test('b', () => assert.fail())",
    "mocks": """
        test('a', (t) => { t.mock.method(Math, 'random', () => 2); assert.equal(Math.random(), 2) });
        test('b', () => assert(mock.fn(Math.random)() < 1))""",
}


def ours(tmp_path, code, **options):
    (tmp_path / "a.test.mjs").write_text(HEAD + code)
    (result,) = Sandbox(functions={}).test([tmp_path / "a.test.mjs"], **options)
    return result


@pytest.mark.parametrize("name", FILES)
def test_the_verdicts_are_those_of_node(tmp_path, name):
    result = ours(tmp_path, FILES[name])
    (tmp_path / "reporter.mjs").write_text(REPORTER)
    command = [NODE, "--test-reporter=./reporter.mjs", "a.test.mjs"]
    node = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60)
    theirs = sorted(map(json.loads, node.stdout.splitlines()))
    assert sorted([test.name.rpartition(" > ")[2], test.status] for test in result.tests) == theirs
    assert result.passed == (node.returncode == 0)
    (job,) = Sandbox(functions={}).map([{"code": "", "test": HEAD + FILES[name]}])
    assert [test.status for test in job.tests] == [test.status for test in result.tests]
    assert job.passed == result.passed


def test_two_faults_that_node_lets_pass_or_hangs_on(tmp_path):
    assert not ours(tmp_path, "after(() => assert.fail()); test('a', () => {})").passed
    waiting = ours(tmp_path, "test('a', () => {}); test('b', () => new Promise(() => {}))")
    assert [test.status for test in waiting.tests] == ["passed", "failed"]


def test_the_tests_that_are_left_out_are_listed(tmp_path):
    code = """
        describe('a', () => { it('one', () => {}); it('two', () => assert.fail()) });
        describe('b', () => it('three', () => assert.fail()))"""
    result = ours(tmp_path, code, pattern="a one")
    assert result.passed
    assert [(test.name, test.status) for test in result.tests] == [
        ("a > one", "passed"),
        ("a > two", "skipped"),
        ("b > three", "skipped"),
    ]


@pytest.mark.parametrize("member", ["t.mock.module", "t.assert.snapshot"])
def test_what_is_missing_fails_by_name(tmp_path, member):
    (test,) = ours(tmp_path, f"test('a', (t) => {member}('x'))").tests
    assert f"{member.removeprefix('t.')} is not supported" in test.message
