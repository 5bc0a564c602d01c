import asyncio
import contextvars
import functools
import gc
import json
import os
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.deadlines import STARTED, lengthen_until_started

from secure_exec_cli import FunctionError, Policy, Sandbox, UsageError, evaluate


def sandbox(limits=None, **functions):
    return Sandbox(Policy.from_dict({"limits": limits or {}}), functions={"host": functions})


def double(n: int) -> int:
    return 2 * n


async def double_later(n: int) -> int:
    await asyncio.sleep(0)
    return 2 * n


@pytest.mark.parametrize("function", [double, double_later, lambda n: double_later(n)])
def test_a_call_is_answered_and_listed(function):
    result = sandbox(f=function).evaluate("await host.f({ n: await host.f({ n: 2 }) })")
    assert result.value == 8
    assert [(each.kind, each.target, each.allowed, each.count) for each in result.access] == [
        ("function", "host.f", True, 2)
    ]


def test_a_collection_is_frozen():
    changes = ["host = 1", "host.f = 1", "host.g = 1", "delete host.f", "delete globalThis.host"]
    box = sandbox(f=double)
    assert [box.evaluate(f"'use strict'; {each}", language="js").error.name for each in changes] == [
        "TypeError"
    ] * 5
    assert evaluate("typeof host").value == "undefined"


def test_no_global_can_be_shadowed():
    for name in [*evaluate("Object.getOwnPropertyNames(globalThis)").value, "require", "class", "a-b", 1]:
        with pytest.raises(UsageError, match="cannot be named"):
            Sandbox(functions={name: {"f": double}})


def test_modules_and_objects_give_only_their_own_public_functions():
    module = types.ModuleType("tools")
    exec("from json import dumps\ndef shown(): return 1\ndef _hidden(): pass\nclass Kind: pass", vars(module))

    class Service:
        limit = 3

        def shown(self):
            return self.limit

        def _hidden(self): ...

        @property
        def costly(self):
            raise AssertionError

    box = Sandbox(functions={"a": module, "b": Service()})
    assert box.evaluate("[Object.keys(a), Object.keys(b), await b.shown()]").value == [
        ["shown"],
        ["shown"],
        3,
    ]


def needs_a_lock(lock: threading.Event): ...


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ([double], "must map names"),
        ({"double": double}, "must hold collections"),
        ({"a": {"f": 1}}, "a.f must be callable"),
        ({"a": "text"}, "no public function"),
        ({"a": dict}, "is a class"),
        ({"a": {"f": needs_a_lock}}, "type hints of the host function a.f"),
    ],
)
def test_mistakes_of_the_caller(functions, message):
    with pytest.raises(UsageError, match=message):
        Sandbox(functions=functions)


def test_a_snippet_cannot_replace_what_the_caller_bound():
    def query(text: str, *, tenant: str, _trace=False, **rest: int):
        return [text, tenant, rest]

    box = sandbox(f=functools.partial(query, tenant="mine"))
    assert box.evaluate("await host.f({ text: 'a', more: 1 })").value == ["a", "mine", {"more": 1}]
    for key in ("tenant", "_trace"):
        assert f"input.{key}: Extra" in box.evaluate(f"await host.f({{ text: 'a', {key}: 1 }})").error.message


def test_only_a_function_error_is_shown():
    def refuse():
        raise FunctionError("No such order")

    result = sandbox(f=refuse).evaluate("await host.f().catch((e) => [e.name, e.code, e.message])")
    assert (result.value, result.host_errors) == (["FunctionError", "ERR_FUNCTION", "No such order"], ())


@pytest.mark.parametrize("kind", [KeyError, SystemExit, asyncio.CancelledError, UsageError])
@pytest.mark.parametrize("is_async", [False, True])
def test_other_exceptions_reach_only_the_caller(kind, is_async):
    error = kind("hunter2")

    def crash():
        raise error

    async def crash_later():
        crash()

    box = sandbox(f=crash_later if is_async else crash)
    result = box.evaluate("\nawait host.f().catch((e) => { console.log(e); throw e })")
    assert result.host_errors == (error,)
    assert (result.error.message, result.error.line) == ("host.f failed on the host", 2)
    assert "hunter2" not in json.dumps(result.to_dict())


def test_calls_overlap_up_to_the_limit_and_the_rest_queue():
    together, running, seen = threading.Barrier(3), set(), []

    def meet(n: int):
        running.add(n)
        together.wait(10)
        seen.append(len(running))
        running.remove(n)
        return n

    code = "await Promise.all(Array.from({ length: 600 }, (_, n) => host.f({ n })))"
    assert sandbox({"concurrent_calls": 3}, f=meet).evaluate(code).value == list(range(600))
    assert max(seen) == 3


@pytest.mark.parametrize(
    ("limits", "code", "error"),
    [
        ({"calls": 3}, "for (;;) await host.f({ size: 1 }).catch(() => {})", "ERR_CALLS_LIMIT"),
        ({"payload": "1KiB"}, "await host.f({ size: 600 }).catch(() => {})", "ERR_PAYLOAD_LIMIT"),
        ({"payload": "1KiB"}, "await host.f({ size: 'é'.repeat(600) }).catch(() => {})", "ERR_PAYLOAD_LIMIT"),
    ],
)
def test_limits_cannot_be_caught(limits, code, error):
    result = sandbox(limits, f=lambda size: "é" * size).evaluate(code)
    assert (result.outcome, result.error.code) == ("limit_exceeded", error)


def test_a_stuck_function_does_not_hold_the_result():
    release = threading.Event()
    race = "Promise.race([host.f(), new Promise((done) => setTimeout(done, 1))]).then(() => process.exit(7))"
    snippets = (STARTED + "await host.f()", race, "await host.g({ n: 1 })")
    later = []

    def attempt(duration):
        box = sandbox({"timeout": duration}, f=lambda: release.wait(), g=double)
        stuck, *later[:] = (box.evaluate(code, language="js") for code in snippets)
        return stuck

    def had_time(stuck):
        return stuck.stdout == "started\n" and all(run.outcome != "timed_out" for run in later)

    try:
        assert lengthen_until_started(attempt, had_time).outcome == "timed_out"
        assert (later[0].exit_code, later[1].value) == (7, 2)
    finally:
        release.set()


def test_the_end_of_a_run_cancels_async_functions():
    started, cancelled = threading.Event(), threading.Event()

    async def forever():
        try:
            started.set()
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    result = sandbox(f=forever, g=lambda: started.wait(10)).evaluate(
        "host.f(); await host.g(); process.exit()"
    )
    assert cancelled.wait(10)
    assert result.host_errors == ()


def test_functions_see_the_callers_loop_and_context():
    user = contextvars.ContextVar("user")

    async def main():
        loop = asyncio.get_running_loop()

        async def where():
            return [asyncio.get_running_loop() is loop, user.get()]

        user.set("ada")
        return await sandbox(f=where, g=lambda: user.get()).evaluate_async("[await host.f(), await host.g()]")

    assert asyncio.run(main()).value == [[True, "ada"], "ada"]


def test_calls_that_a_session_dropped_hold_no_turn():
    with sandbox({"concurrent_calls": 1}, f=double).session() as session:
        assert session.evaluate("host.f({ n: 1 }); host.f({ n: 2 }); throw 1").outcome == "failed"
        assert session.evaluate("await host.f({ n: 3 })").value == 6


def test_a_function_may_run_a_snippet():
    box = sandbox(f=lambda n: box.evaluate(f"{n} && 1 + await host.f({{ n: {n - 1} }})").value)
    assert box.evaluate("await host.f({ n: 3 })").value == 3


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_functions_work_after_fork():
    box, code = (
        sandbox(f=double, g=double_later),
        "await host.f({ n: await host.g({ n: 1 }) })",
    )
    assert box.evaluate(code, language="js").value == 4
    if (child := os.fork()) == 0:
        os._exit(box.evaluate(code, language="js").value or 1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 4


def test_eight_threads_each_get_their_own_answers_and_nothing_grows():
    def halve(n: int) -> int:
        if n % 2:
            raise ValueError(n)
        return n // 2

    box = sandbox(f=halve)
    code = "await Promise.all(inputs.ns.map((n) => host.f({ n }).catch(() => null)))"

    def ask(first):
        numbers = range(first, first + 50)
        result = box.evaluate(code, language="js", inputs={"ns": list(numbers)})
        assert result.value == [None if n % 2 else n // 2 for n in numbers]
        assert sorted(error.args[0] for error in result.host_errors) == list(numbers[1::2])

    def held_after(calls):
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(ask, range(0, calls, 50)))
        gc.collect()
        return sys.getallocatedblocks(), threading.active_count(), len(os.listdir("/dev/fd"))

    blocks, threads, descriptors = held_after(1000)
    blocks_later, threads_later, descriptors_later = held_after(10_000)
    assert blocks_later - blocks < 5000
    assert threads_later - threads <= 16
    assert descriptors_later <= descriptors
