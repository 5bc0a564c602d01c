"""Measures of a call from a program that is already running. See docs/internals/performance.md."""

import asyncio
import statistics
from collections.abc import Iterator

from harness import US, Figure, Row, Target, compare, timed
from peers import drive
from workloads import WORKLOADS

from secure_exec_cli import Sandbox

# It changes a global, so a VM that was not fresh would give a wrong answer.
TOTAL = "globalThis.total = (globalThis.total ?? 0) + step"
JAVASCRIPT, TYPESCRIPT = "const step = 42;", "const step: number = 42;"


def fresh_vm(smoke: bool) -> Iterator[Row]:
    code, body = f"{JAVASCRIPT} {TOTAL}", f"{JAVASCRIPT} return {TOTAL}"
    with drive("npm run") as run, drive("Node") as node, drive("Deno") as deno:
        contenders = [
            timed(US, lambda n: _on_ours(f"{code} // {n}"), 42),
            timed("quickjs-rs", lambda n: _on_quickjs_rs(f"{code} // {n}"), 42),
            *(driver.contender(body, 42) for driver in (run, node, deno)),
        ]
        figures = compare(contenders, smoke=smoke, turns=15, calls=20)
    yield Row("Fresh VM, JavaScript", figures, Target(0.33, "quickjs-rs"))


def fresh_typescript(smoke: bool) -> Iterator[Row]:
    def code(number: int) -> str:
        return f"const unseen: number = {number}; {TYPESCRIPT} {TOTAL}"

    def untyped(number: int) -> str:
        return code(number).replace(": number", "")

    with drive("npm run") as run:
        contenders = [
            timed(US, lambda n: Sandbox().evaluate(code(n)).value, 42),
            timed("quickjs-rs", lambda n: _on_quickjs_rs(code(n), is_typescript=True), 42),
            timed("quickjs-rs on JS", lambda n: _on_quickjs_rs(untyped(n)), 42),
            run.contender(f"const unseen: number = 0; {TYPESCRIPT} return {TOTAL}", 42),
        ]
        figures = compare(contenders, smoke=smoke, turns=15, calls=20)
    yield Row("Fresh VM, new TypeScript", figures, Target(1, "quickjs-rs on JS"))


def compute(smoke: bool) -> Iterator[Row]:
    with drive("npm run") as run, drive("Node") as node, drive("Deno") as deno:

        def measure(name: str, body: str, answer: int) -> Row:
            code = f"(() => {{{body}}})()"
            contenders = [
                timed(US, lambda n: _on_ours(f"{code} // {n}"), answer),
                timed("quickjs-rs", lambda n: _on_quickjs_rs(f"{code} // {n}"), answer),
                *(driver.contender(body, answer) for driver in (run, node, deno)),
            ]
            return Row(f"Compute: {name}", compare(contenders, smoke=smoke, turns=5), is_headline=False)

        rows = [measure(name, *workload) for name, workload in WORKLOADS.items()]
    means = {
        name: Figure(statistics.geometric_mean(row.figures[name].median for row in rows))
        for name in rows[0].figures
    }
    yield Row("Compute, geometric mean", means, Target(0.67, "quickjs-rs"))
    yield from rows


def host_call(smoke: bool) -> Iterator[Row]:
    from quickjs_rs import Runtime

    def step(n: int) -> int:
        return n + 1

    sandbox = Sandbox(functions={"host": {"step": step}})
    code = "let n = 0; while (n < 300) n = await %s({ n }); n"

    def on_quickjs_rs(_: int) -> object:
        with Runtime() as runtime, runtime.new_context() as context:
            context.register("step", lambda given: step(**given))
            return asyncio.run(context.eval_async(code % "step"))

    def without_await(_: int) -> object:
        with Runtime() as runtime, runtime.new_context() as context:
            context.register("step", step)
            return context.eval("let n = 0; while (n < 300) n = step(n); n")

    contenders = [
        timed(US, lambda _: sandbox.evaluate(code % "host.step", language="js").value, 300),
        timed("quickjs-rs", on_quickjs_rs, 300),
        timed("quickjs-rs, no await", without_await, 300),
    ]
    figures = compare(contenders, smoke=smoke, turns=10)
    yield Row("300 calls to Python", figures, Target(1, "quickjs-rs"), is_headline=False)


def _on_ours(code: str) -> object:
    return Sandbox().evaluate(code, language="js").value


def _on_quickjs_rs(code: str, *, is_typescript: bool = False) -> object:
    from quickjs_rs import Runtime, SourceTransform

    flags = SourceTransform.SOURCE_TS | SourceTransform.STRIP_TYPESCRIPT if is_typescript else None
    with Runtime(transform_flags=flags) as runtime, runtime.new_context() as context:
        return context.eval(code)
