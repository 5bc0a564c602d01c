"""A granted variable's value enters the VM only with an entry in the access list."""

import json

import pytest

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.runtime.run import Run

GRANTED = {"A": "value-of-a", "B": "value-of-b"}


def sandbox(**more):
    return Sandbox(Policy.from_dict({"env": {"set": GRANTED | more}}))


def reads(result):
    assert result.error is None
    return {entry.target: entry.allowed for entry in result.access if entry.kind == "env"}


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("process.env.A + process.env.A", "A"),
        ("const { B } = process.env; B", "B"),
        ("Object.getOwnPropertyDescriptor(process.env, 'A')", "A"),
        ("Reflect.getOwnPropertyDescriptor(new Proxy(process.env, {}), 'A')", "A"),
        ("Object.create(process.env).A", "A"),
        ("Object.preventExtensions(process.env).A", "A"),
        ("Object.prototype.get = () => {}; console.log(1); process.env.A", "A"),
        ("(await import('node:process')).env.A", "A"),
        ("Object.getOwnPropertyDescriptors(process.env)", "AB"),
        ("({ ...process.env })", "AB"),
        ("Object.entries(process.env)", "AB"),
        ("JSON.stringify(process.env)", "AB"),
        ("structuredClone(process.env)", "AB"),
        ("process.env", "AB"),
        ("console.log(process.env)", "AB"),
        ("console.dir([process.env])", "AB"),
        ("console.table(process.env)", "AB"),
        ("console.log('%o', { env: process.env })", "AB"),
        ("require('util').inspect(process.env, { showProxy: true })", "AB"),
        ("'A' in process.env", ""),
        ("Reflect.ownKeys(process.env)", ""),
        ("process.env.A = 'mine'; process.env.A", ""),
        ("delete process.env.A; process.env.A ?? null", ""),
        ("console.log(1, {}); require('util').debuglog('x')('y'); new Date().toString()", ""),
    ],
)
def test_the_list_names_exactly_the_values_that_came_out(code, names):
    result = sandbox().evaluate(code)
    shown = result.stdout + json.dumps(result.value)
    assert [name for name, value in GRANTED.items() if value in shown] == list(names)
    assert reads(result) == dict.fromkeys(names, True)


def test_no_op_gives_a_value_without_an_entry(monkeypatch):
    call_op, answers = Run.call_op, []

    def watched(run, name, arguments):
        answers.append(call_op(run, name, arguments))
        return answers[-1]

    monkeypatch.setattr(Run, "call_op", watched)
    assert reads(sandbox().evaluate("console.log(1, {}); Reflect.ownKeys(process.env); process.env.A")) == {
        "A": True
    }
    assert GRANTED["A"] in answers
    assert GRANTED["B"] not in repr(answers)


def test_an_entry_has_its_rule_and_counts_once():
    entries = sandbox().evaluate("[process.env.A, process.env.A, process.env.C, process.env.C]").access
    found = [(entry.action, entry.target, entry.allowed, entry.rule, entry.count) for entry in entries]
    assert found == [("read", "A", True, "env: A", 1), ("read", "C", False, None, 1)]


def test_a_name_that_node_probes_is_listed_only_when_its_value_is_read():
    assert reads(sandbox().evaluate("process.env.NO_COLOR ?? process.env.TERM")) == {}
    granted = sandbox(NO_COLOR="1", TERM="xterm", TZ="UTC", NODE_DEBUG="x")
    assert reads(granted.evaluate("console.log(1, {}); new Date().toString()")) == {}
    assert reads(granted.evaluate("process.env.TERM")) == {"TERM": True}
    assert reads(granted.evaluate("require('util').debuglog('x').enabled")) == {"NODE_DEBUG": True}


def test_each_call_of_a_session_lists_its_own_reads():
    with sandbox().session() as session:
        assert reads(session.evaluate("process.env.A")) == {"A": True}
        assert reads(session.evaluate("1")) == {}
        with session.fork() as twin:
            assert reads(twin.evaluate("console.log(process.env)")) == {"A": True, "B": True}
        assert reads(session.evaluate("Object.getOwnPropertyDescriptor(process.env, 'A')")) == {"A": True}
