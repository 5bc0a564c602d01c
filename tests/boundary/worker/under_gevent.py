"""The cases of test_gevent.py, in a process of their own. It prints the name of each that passes."""

import contextlib
import os
import sys
import time
import traceback
from pathlib import Path

from gevent import monkey

PATCHING, URL, CA_FILE, TOOL, *CHOSEN = sys.argv[1:]
if "late" not in PATCHING:
    monkey.patch_all(thread="real" not in PATCHING)

import gevent  # noqa: E402

from secure_exec_cli import Cancel, Policy, Sandbox  # noqa: E402

shared = Sandbox(isolation="process")
assert shared.evaluate("1 as 1").value == 1
if "late" in PATCHING:
    monkey.patch_all(thread="real" not in PATCHING)

SPIN = "console.log('spinning'); for (;;);"


def sandbox_with(toml, **options):
    Path("policy.toml").write_text(toml)
    return Sandbox(Policy.load("policy.toml"), isolation="process", **options)


def together(*calls):
    return [each.get() for each in [gevent.spawn(call) for call in calls]]


def value(result):
    assert result.outcome == "succeeded", result.error
    return result.value


def until(condition):
    while not condition():
        gevent.sleep(0.005)


@contextlib.contextmanager
def others_running():
    """The block takes at least 0.2 s."""
    turns = []
    other = gevent.spawn(until, lambda: turns.append(1))
    yield
    other.kill()
    assert len(turns) > 5


def case_many_at_once():
    runs = [lambda n=n: value(shared.evaluate(f"({n} as number) * 2")) for n in range(12)]
    assert together(*runs) == list(range(0, 24, 2))


def case_others_run_while_a_snippet_computes_or_waits():
    for step in ("", "await new Promise((go) => setTimeout(go, 200))", "process.stdout.write('')"):
        with others_running():
            value(shared.evaluate(f"for (const end = Date.now() + 200; Date.now() < end; ) {{ {step} }}"))


def case_limits():
    for limit, code, expected in [
        ('timeout = "100ms"', SPIN, "ERR_TIME_LIMIT"),
        ('timeout = "60s"\ncpu = "100ms"', SPIN, "ERR_CPU_LIMIT"),
        ('memory = "16MB"', "for (const a = []; ; ) a.push(new Uint8Array(1e6).fill(1))", "ERR_MEMORY_LIMIT"),
    ]:
        with sandbox_with(f"[limits]\n{limit}") as sandbox:
            assert (error := sandbox.evaluate(code, language="js").error).code == expected, error


def case_the_cpu_time_of_others_is_not_the_runs():
    printed = []
    with sandbox_with('[limits]\ntimeout = "60s"\ncpu = "150ms"') as sandbox:
        code = "console.log(1); await new Promise((go) => setTimeout(go, 100)); 7"
        run = gevent.spawn(sandbox.evaluate, code, language="js", on_stdout=printed.append)
        until(lambda: printed)
        due = time.thread_time() + 0.25
        while time.thread_time() < due:
            pass
        assert value(run.get()) == 7


def case_sessions_and_forks():
    def count():
        return value(session.evaluate("await new Promise((go) => setTimeout(go, 10)); ++n"))

    with shared.session() as session:
        session.execute("let n = 0")
        *counts, fork = together(count, count, count, session.fork)
        assert sorted(counts) == [1, 2, 3]
        assert value(fork.evaluate("n = 10")) == 10 and count() == 4
        fork.close()


def case_check_and_dry_runs():
    assert shared.check("const x: = 1") and not shared.check("console.log(1)")
    result = shared.evaluate("import fs from 'node:fs'; fs.writeFileSync('/no/file', '')", dry_run=True)
    assert [access.target for access in result.access] == ["/no/file"]


def case_streams():
    source, sink = os.pipe()
    printed = []
    with open(source, "rb") as stdin:
        code = "console.log('go'); for await (const chunk of process.stdin) console.log(String(chunk))"
        run = gevent.spawn(
            shared.execute,
            code,
            stdin=stdin,
            on_stdout=lambda data: (gevent.sleep(0.01), printed.append(data)),
        )
        until(lambda: printed)
        os.write(sink, b"fed")
        until(lambda: printed[1:])
        os.close(sink)
        value(run.get())
    assert printed == [b"go\n", b"fed\n"]


def case_host_functions():
    import asyncio

    def echo(text):
        with contextlib.ExitStack() as stack:
            near, far = map(stack.enter_context, gevent.socket.socketpair())
            gevent.spawn_later(0.01, far.send, text.encode())
            return near.recv(100).decode()

    async def later(text):
        await asyncio.sleep(0.01)
        return text

    with Sandbox(functions={"host": {"echo": echo, "later": later}}, isolation="process") as sandbox:
        code = "await Promise.all([...'abcd'].map((text, n) => [host.echo, host.later][n % 2]({ text })))"
        assert value(sandbox.evaluate(code, language="js")) == list("abcd")
        assert value(asyncio.run(sandbox.evaluate_async(code, language="js"))) == list("abcd")


def case_a_command_that_fails_is_seen_to():
    import subprocess

    subprocess.run(["true"])  # from here on, gevent reaps every child
    toml = '[functions.run]\nok.command = ["echo", "1"]\nbad.command = ["sh", "-c", "echo 1; exit 3"]'
    with sandbox_with(toml) as sandbox:
        for _ in range(5):
            result = sandbox.evaluate("[await run.ok(), await run.bad().catch(String)]", language="js")
            assert "code 3" in value(result)[1], result


def case_fetch():
    with sandbox_with(
        f'[network]\nallow = [{{ url = "{URL}", private = true }}]\nca_file = "{CA_FILE}"'
    ) as sandbox:
        code = f"""
            const get = async () => (await fetch("{URL}/slowly")).text();
            [await get(), ...await Promise.all([get(), get(), get()])]"""
        assert value(sandbox.evaluate(code, language="js")) == ["one two"] * 4
        code = f"""
            const response = fetch("{URL}/stall", {{ signal: AbortSignal.timeout(200) }});
            await response.then((each) => each.text()).catch((error) => error.name)"""
        with others_running():
            assert value(sandbox.evaluate(code, language="js")) == "TimeoutError"


def case_long_key_derivation():
    import hashlib

    code = "import c from 'node:crypto'; c.pbkdf2Sync('a', 'b', 600000, 8, 'sha256').toString('hex')"
    with others_running():
        key = value(shared.evaluate(code))
    assert key == hashlib.pbkdf2_hmac("sha256", b"a", b"b", 600000, 8).hex()


def case_stopping():
    def spin(**options):
        printed = []
        code = "for (;;) { console.log(1); for (let n = 0; n < 1e5; n++); }"
        run = gevent.spawn(shared.execute, code, on_stdout=printed.append, **options)
        until(lambda: printed)
        return run, printed

    run, _ = spin(cancel=(cancel := Cancel()))
    gevent.get_hub().threadpool.spawn(cancel.cancel)
    assert run.get().error.code == "ERR_CANCELLED"

    run, printed = spin()
    run.kill()
    printed.clear()
    with gevent.Timeout(0.1, False):
        shared.execute(SPIN)
        raise AssertionError("The timeout was swallowed")
    assert not printed and value(shared.evaluate("1")) == 1


def case_map():
    results = shared.map([{"code": f"export default {n}"} for n in range(4)], workers=2)
    assert [result.value for result in results] == [0, 1, 2, 3]


def case_test_files():
    Path("one.test.js").write_text("import test from 'node:test'; test('one', () => {})")
    assert [result.passed for result in shared.test("one.test.js", pattern="one")] == [True]


def case_tools():
    assert shared.execute(Path(TOOL)).stdout == "from a tool\n"


for name in CHOSEN:
    try:
        globals()[name]()
    except Exception:
        traceback.print_exc()
    else:
        print(name, flush=True)
