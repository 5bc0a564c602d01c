"""Input reaches a function as it was sent or not at all, even if the guest's own checks are gone."""

import datetime
import enum
import sys
from collections.abc import Iterable
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.gates.functions.gate import FunctionGate


class Level(enum.IntEnum):
    LOW = 1


def send(hint, source):
    def take(v):
        return repr(list(v) if hint == Iterable[int] else v)

    take.__annotations__ = {"v": hint}
    return Sandbox(functions={"host": {"f": take}}).evaluate(f"await host.f({{v: {source}}})", language="js")


@pytest.mark.parametrize(
    ("hint", "good", "value", "bad"),
    [
        (Level, "1", Level.LOW, "true"),
        (tuple[Level, Level], "[1, 1]", (Level.LOW, Level.LOW), "[1, true]"),
        (Literal[1], "1", 1, "true"),
        (Literal[True], "true", True, "1"),
        (datetime.date, "'2024-01-31'", datetime.date(2024, 1, 31), "'0'"),
        (datetime.datetime, "'2024-01-31T01:02'", datetime.datetime(2024, 1, 31, 1, 2), "'20240131'"),
        (dict[int, bytes], "{1: 'a'}", {1: b"a"}, "{1: 'a', '01': 'b'}"),
        (Iterable[int], "[1]", [1], "['1']"),
        (bytes | str, "'a'", "a", "1"),
        (bytes | str, "Buffer.from('a')", b"a", "1"),
    ],
)
def test_no_value_is_changed(hint, good, value, bad):
    assert send(hint, good).value == repr(value)
    assert send(hint, bad).error.message.startswith("Invalid input for host.f: input.v")


def test_a_validator_that_exits_is_opaque():
    result = send(Annotated[int, AfterValidator(lambda _: sys.exit("private"))], "1")
    assert result.error.message == "host.f failed on the host"
    assert [type(error) for error in result.host_errors] == [SystemExit]


def test_a_hidden_positional_parameter_keeps_its_place():
    def find(_role="guest", name="", /):
        return [_role, name]

    sandbox = Sandbox(functions={"host": {"find": find}})
    assert sandbox.evaluate("await host.find({ name: 'admin' })").value == ["guest", "admin"]


@pytest.mark.parametrize("target", ["python", "command"])
@pytest.mark.parametrize("text", ['{"v":NaN}', '{"v":1e999}', "[]", "{}\n{}", '{"v":\n1}', "text", ""])
def test_the_host_refuses_malformed_input(monkeypatch, target, text):
    start = FunctionGate.start
    monkeypatch.setattr(FunctionGate, "start", lambda self, group, name, _: start(self, group, name, text))
    policy = Policy.from_dict({"functions": {"command": {"f": {"command": ["true"]}}}})
    result = Sandbox(policy, functions={"python": {"f": lambda v=0: 1}}).evaluate(f"await {target}.f({{}})")
    assert result.error.message.startswith(f"Invalid input for {target}.f: it must be one line of JSON")
