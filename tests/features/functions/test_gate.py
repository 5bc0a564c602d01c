"""The gate's own checks, which hold whatever the guest sends, and the edges of a call's life."""

import asyncio
import contextvars
import threading
import types
from collections.abc import Callable

import pytest
from pydantic import BaseModel, Field

from secure_exec_cli import Policy, Sandbox, UsageError
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.functions.call import Call, HostErrors
from secure_exec_cli.gates.functions.dry import stand_in
from secure_exec_cli.gates.functions.gate import FunctionGate
from secure_exec_cli.gates.functions.gather import gather
from secure_exec_cli.isolation.in_process import IN_PROCESS
from secure_exec_cli.limits import Limits
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import find_op


def make_run(functions=None, **limits):
    run = RunContext(Policy(), Budget(Limits(**limits)), IN_PROCESS, AccessLog())
    if functions:
        run.provide(FunctionGate(run, gather(Policy(), {"host": functions}), None))
    return run


def call(run, collection="host", name="f", input_json="{}"):
    return find_op("function.call")(run, [collection, name, input_json])


def evaluate(function, code):
    return Sandbox(functions={"host": {"f": function}}).evaluate(code, language="js")


@pytest.mark.parametrize(
    ("functions", "collection", "name"),
    [(None, "host", "f"), ({"f": lambda: 1}, "other", "f"), ({"f": lambda: 1}, "host", "__class__")],
)
def test_only_a_granted_name_can_be_called(functions, collection, name):
    run = make_run(functions)
    with pytest.raises(OpError, match="There is no host function"):
        call(run, collection, name)
    assert run.access.entries() == ()


def test_a_call_counts_and_is_charged_until_its_answer_is_collected():
    run = make_run({"f": lambda: "answer"}, concurrent_calls=1)
    task = call(run)
    assert run.tasks.wait(30) == task.ticket
    with pytest.raises(OpError, match="Too many calls"):
        call(run)
    assert run.budget.ledger.host_bytes > 0
    assert run.tasks.collect(task.ticket) == '"answer"'
    assert run.budget.ledger.host_bytes == 0
    assert call(run).ticket == run.tasks.wait(30)


def test_an_interrupt_in_a_validator_is_no_error_of_the_function():
    class Rude(BaseModel):
        def model_post_init(self, context):
            raise KeyboardInterrupt

    def take(v: Rude): ...

    with pytest.raises(KeyboardInterrupt):
        call(make_run({"f": take}), input_json='{"v":{}}')


def test_an_abandoned_call_starts_nothing_and_stops_what_comes_late():
    run, loop, events = make_run(payload=1), asyncio.new_event_loop(), []
    late = Call(run, "host.f", 0, run.tasks.create(), HostErrors(), loop, contextvars.copy_context())
    late.abandon()
    late.on_abandon(lambda: events.append("stopped"))
    late.answer_from_loop(lambda: events.append("started"))
    late._perform(lambda: events.append("started"))
    late.succeed("more than the payload")
    loop.run_until_complete(asyncio.sleep(0))
    loop.close()
    assert (events, run.budget.stopped, run.tasks.wait(0)) == (["stopped"], None, None)


def test_an_interrupt_in_an_async_function_reaches_the_callers_loop():
    async def rude():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        asyncio.run(Sandbox(functions={"host": {"f": rude}}).evaluate_async("await host.f()", language="js"))


def test_only_so_many_hidden_errors_are_kept(monkeypatch):
    def fail(size: int):
        raise ValueError("x" * size)

    code = "for (let i = 0; i < 9; i++) await host.f({ size: %d }).catch(() => {})"
    assert len(evaluate(fail, code % (6 << 20)).host_errors) == 3
    monkeypatch.setattr(HostErrors, "MOST", 5)
    assert len(evaluate(fail, code % 1).host_errors) == 5


def test_an_answered_call_has_nothing_to_stop():
    run, stopped = make_run(), threading.Event()
    done = Call(run, "host.f", 0, run.tasks.create(), HostErrors(), None, contextvars.copy_context())
    done.succeed(1)
    done.on_abandon(stopped.set)
    done.abandon()
    assert not stopped.is_set()


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"properties": {"v": True}}, {"v": {}}),
        ({"const": 3}, 3),
        ({"enum": ["a", "b"]}, "a"),
        ({"type": ["null", "string"]}, ""),
        ({"$ref": "#"}, None),
        ({"$ref": "#/$defs/a~1b", "$defs": {"a/b": {"type": "boolean"}}}, False),
    ],
    ids=str,
)
def test_the_stand_in_of_a_dry_run(schema, value):
    assert stand_in(schema) == value


def test_parameters_of_every_kind():
    def take(first: int, /, *rest: int, size: int = Field(5, gt=0)):
        return [first, rest, size]

    assert evaluate(take, "await host.f({ first: 1 })").value == [1, [], 5]
    assert "input.size:" in evaluate(take, "await host.f({ first: 1, size: 0 })").error.message


def test_a_refusal_names_the_first_few_problems():
    error = evaluate(lambda: 1, "await host.f({ a: 1, b: 1, c: 1, d: 1, e: 1, f: 1, g: 1 })").error
    assert error.message.endswith("input.e: Extra inputs are not permitted; and 2 more")


def test_a_lone_surrogate_in_a_key_is_refused():
    error = evaluate(lambda v: 1, r"await host.f({ v: { '\ud800': 1 } })").error
    assert error.message.endswith(r'input.v["\ud800"]: Text cannot hold a lone surrogate')


@pytest.mark.parametrize("hint", [threading.Thread, "Nowhere", Callable[[], int]], ids=str)
def test_a_return_hint_that_has_no_schema_is_no_error(hint):
    def give(): ...

    give.__annotations__ = {"return": hint}
    assert "Promise<any>" in Sandbox(functions={"host": {"f": give}}).declarations()


def test_which_members_of_a_module_or_an_object_are_functions():
    class Holder:
        @staticmethod
        def static(): ...

    module = types.ModuleType("made")
    vars(module).update(__all__=["listed", "number"], listed=lambda: 1, other=lambda: 2, number=3)
    box = Sandbox(functions={"a": module, "b": Holder()})
    assert box.evaluate("[Object.keys(a), Object.keys(b)]").value == [["listed"], ["static"]]


def test_names_that_cannot_be_used():
    with pytest.raises(UsageError, match="named by strings"):
        Sandbox(functions={"host": {1: print}})
    policy = Policy.from_dict({"functions": {"host": {"f": {"command": ["true"]}}}})
    with pytest.raises(UsageError, match="Two collections"):
        Sandbox(policy, functions={"host": {"g": lambda: 1}})
