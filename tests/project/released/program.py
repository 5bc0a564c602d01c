"""Uses every public name and argument of release 27d7057, and prints what it gets."""

import asyncio
import io
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from secure_exec_cli import (
    Access,
    Cancel,
    Diagnostic,
    ErrorInfo,
    FunctionError,
    JobResult,
    Mismatch,
    Policy,
    PolicyError,
    Result,
    Sandbox,
    SecureExecError,
    Session,
    Usage,
    UsageError,
    evaluate,
    evaluate_async,
    execute,
    execute_async,
)

HERE = Path(__file__).resolve().parent


def total(prices: list[float], tax: float = 0.0) -> float:
    """Add up prices."""
    if not prices:
        raise FunctionError("There is nothing to add")
    return sum(prices) * (1 + tax)


def broken() -> None:
    raise KeyError("hidden")


async def double(n: int) -> int:
    return 2 * n


def sources():
    for source in ("6 * 7", b"6 * 7", io.BytesIO(b"6 * 7"), HERE / "batch/answer.ts"):
        print("source", evaluate(source).value)
    print("declared", execute("export default 1; 2").value, execute("2").has_value)
    print("null", evaluate("null").has_value, evaluate("1", read_value=False).has_value)
    print("language", evaluate("const a: number = 1", language="js").error.code)


def options():
    out, err = [], []
    result = evaluate(
        """
        console.log(require("node:fs").readFileSync(0, "utf8")); console.error("é");
        [process.argv.slice(2), inputs.n, typeof inputs.big, inputs.bytes.length]
        """,
        filename="job.ts",
        language="ts",
        args=("a", "b c"),
        inputs={"n": {"a": [1.5, None]}, "big": 2**64, "bytes": b"abc"},
        stdin="text",
        on_stdout=out.append,
        on_stderr=err.append,
    )
    print("options", isinstance(result, Result), result.value, b"".join(out), b"".join(err))
    print("streams", [result.stdout, result.stderr, result.stdout_bytes, result.stderr_bytes])
    print("document", list(result.to_dict()), result.to_dict()["schema"])
    usage = result.usage
    print("usage", isinstance(usage, Usage), list(usage.to_dict()), usage.wall_ms > 0, usage.cpu_ms > 0)
    for stdin in (b"in", bytearray(b"in"), io.BytesIO(b"in")):
        print("stdin", evaluate("require('node:fs').readFileSync(0, 'utf8')", stdin=stdin).value)
    print("uncaptured", [execute("console.log(1)", capture_output=False).stdout])
    print("seeded", evaluate("Math.random()", seed=7).value)


def endings():
    error = execute("const a = 1\nthrow new RangeError('no')", filename="job.ts").error
    print("error", isinstance(error, ErrorInfo), error.to_dict())
    cancel = Cancel()
    results = [
        execute("process.exit(7)"),
        execute("for (;;);", policy=Policy().with_overrides(timeout="200ms")),
        execute("new ArrayBuffer(1e8)", policy=Policy().with_overrides(memory="16MiB")),
        execute("console.log(1); setInterval(() => {})", cancel=cancel, on_stdout=lambda _: cancel.cancel()),
    ]
    for result in results:
        print("ending", result.outcome, result.exit_code, result.exited, result.error.code)
    print("cancelled", cancel.cancelled, Cancel().cancelled)


def dry_run():
    seen = []
    policy = Policy().with_overrides(allow_net=["a.example"])
    code = "for (const host of 'aab') await fetch(`https://${host}.example/`).catch(() => {})"
    result = execute(code, policy=policy, dry_run=True, on_access=seen.append)
    print("dry", result.outcome, result.exit_code, result.dry_run, result.stopped_early, len(seen))
    for access in result.access:
        print("access", isinstance(access, Access), access.to_dict())
    print("truncated", result.access_truncated)


def policies():
    policy = Policy.from_dict({"limits": {"memory": "64MB"}, "modules": {"roots": ["policy"]}}, base=HERE)
    policy = policy.with_overrides(
        timeout="2s",
        allow_net="a.example",
        modules=[str(HERE / "batch")],
        env=["MODE=test"],
        mount=[f"{HERE}:/here"],
        protect=[str(HERE / "program.py")],
    )
    print("limits", policy.limits._asdict())
    print("grants", policy.environment(), [rule.text for rule in policy.network.allow], policy.network.deny)
    print("roots", [Path(root.path).name for root in policy.module_roots], policy.module_roots[0].written)
    print("mounts", [(mount.guest, mount.write) for mount in policy.mounts.mounts])
    print("unused", policy.secrets, policy.functions, policy.mcp, policy.tools, policy.files)
    print("value", pickle.loads(pickle.dumps(policy)) == policy, len({policy, policy, Policy()}))
    print("loaded", [Path(file).name for file in Policy.load(HERE / "policy/base.toml").files])


def mistakes():
    for mistake in (lambda: Policy.from_dict({"limit": {}}), lambda: evaluate(HERE / "missing.ts")):
        try:
            mistake()
        except SecureExecError as error:
            print("mistake", [isinstance(error, kind) for kind in (PolicyError, UsageError, ValueError)])


def functions():
    with Sandbox(Policy(), functions={"orders": {"total": total, "broken": broken}}) as sandbox:
        print("called", sandbox.evaluate("await orders.total({ prices: [1, 2.5], tax: 1 })").value)
        print("refused", sandbox.execute("await orders.total({ prices: [] })").error.message)
        print("hidden", sandbox.execute("await orders.broken()").host_errors)
        print(sandbox.declarations(), sandbox.policy == Policy())
        typed = sandbox.check("orders.total({ prices: 1 })", filename="job.ts", cancel=Cancel())
        plain = sandbox.check("\nfetch('https://a.example/')", language="js", types=False)
        for found in typed + plain:
            place = (found.file, found.line, found.column)
            print("found", isinstance(found, Diagnostic), found.code, found.severity, place)
    sandbox.close()


def sessions():
    with Sandbox().session() as session:
        session.execute("let count = 1")
        with session.fork() as twin:
            print("fork", isinstance(twin, Session), twin.evaluate("++count").value)
        print("session", session.evaluate("count").value, session.closed, twin.closed)
        session.close()
        print("closed", session.evaluate("count").error.code)


def batches():
    jobs = [
        {"id": "right", "code": "inputs.n + 1", "inputs": {"n": 1}, "expect": {"value": 2}},
        '{"code": "console.log(1); [2]", "expect": {"value": [3], "stdout": "1\\n"}}',
        b'{"file": "answer.ts", "stdin": "unread"}',
        {"cod": "1"},
    ]
    for job in Sandbox().map(jobs, workers=1, base=HERE / "batch", seed=1, cancel=Cancel()):
        print("job", isinstance(job, JobResult), job.id, job.passed, job.outcome, job.value)
        for mismatch in job.mismatches:
            print("mismatch", isinstance(mismatch, Mismatch), mismatch.to_dict())
    with ThreadPoolExecutor(2) as executor:
        print("executor", [list(job.to_dict()) for job in Sandbox().map(jobs[:1], executor=executor)])


async def awaiting():
    sandbox = Sandbox(functions={"numbers": {"double": double}})
    with sandbox.session() as session:
        results = [
            await execute_async("return 1", policy=Policy()),
            await evaluate_async("2", policy=Policy()),
            await sandbox.execute_async("return 3"),
            await sandbox.evaluate_async("await numbers.double({ n: 2 })"),
            await session.execute_async("const n = 6; return 5"),
            await session.evaluate_async("n"),
        ]
    print("awaited", [result.value for result in results])


for part in (sources, options, endings, dry_run, policies, mistakes, functions, sessions, batches):
    part()
asyncio.run(awaiting())
