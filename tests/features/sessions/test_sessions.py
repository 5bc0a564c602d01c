"""Sessions, through the library."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from secure_exec_cli import Cancel, Policy, Sandbox, UsageError

FS = 'import fs from "node:fs";'


def limited(**limits):
    return Sandbox(Policy.from_dict({"limits": limits})).session()


def value(session, *sources, **options):
    for source in sources:
        result = session.evaluate(source, **options)
        assert result.error is None, source
    return result.value


@pytest.fixture
def session():
    with Sandbox().session() as opened:
        yield opened


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        (["let a = 1; const b = 2; var c = 3", "a++; c++", "[a, b, c]"], [2, 2, 4]),
        (["function f() { return 1 }; class A { x = 2 }", "f() + new A().x"], 3),
        (["const n = 1; const f = () => n", "const n = 2", "f()"], 2),
        (["let n = 1; function f() { return g() + n }", "function g() { return 10 }; n = 5", "f()"], 15),
        (["const n = 1", "let n = 2", "n = 3", "n"], 3),
        (["var v = 1", "var v", "v"], 1),
        (["const { a, b: [c] } = { a: 1, b: [2] }", "a + c"], 3),
        (["x = 1", "x++", "let x = 5", "x"], 5),
        (["enum E { A, B }", "enum E { C }", "Object.keys(E)"], ["0", "C"]),
        (['import { join } from "node:path"', 'join("a", "b")'], "a/b"),
        (['import * as os from "node:os"; import type { T } from "nowhere"', "os.EOL"], "\n"),
        (['import { sep } from "path"', "const sep = 1", 'import { sep as s } from "path"; [s, sep]'],
         ["/", 1]),
        (['import crypto from "node:crypto"', "[typeof crypto.createHash, globalThis.crypto.createHash]"],
         ["function", None]),
        (["let Map = 1", "Map++", "[Map, typeof globalThis.Map]"], [2, "function"]),
        (['const path = require("path"); const n = await Promise.resolve(4)', "path.sep + n"], "/4"),
        (["const url = () => import.meta.dirname", "url()"], "/workspace"),
        (['const load = () => import("node:os")', "(await load()).EOL"], "\n"),
        (["export const a = 1; export default 2", "return a"], 1),
        (["let go; const p = new Promise((r) => { go = r })", "go(7); await p"], 7),
    ],
)  # fmt: skip
def test_what_lasts(session, calls, expected):
    assert value(session, *calls) == expected


@pytest.mark.parametrize("name", ["n", "URL"])
def test_const_stays_const(session, name):
    value(session, f"const {name} = 1")
    assert session.evaluate(f"{name} = 2").error.name == "TypeError"
    assert value(session, name) == 1


@pytest.mark.parametrize("language", ["ts", "js"])
@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("throw new Error('x')", "ERR_UNCAUGHT"),
        ("let = = 1", "ERR_SYNTAX"),
        ("import { nothing as kept } from 'node:os'", "ERR_SYNTAX"),
        ("import kept from './missing.js'", "ERR_ACCESS_DENIED"),
        ("const kept = missing(); let unset = 1", "ERR_UNCAUGHT"),
        ("await new Promise(() => {})", "ERR_UNSETTLED"),
        ("NaN", "ERR_RESULT_NOT_JSON"),
        ("process.exitCode = 3", "ERR_EXIT"),
        ("(function f() { f() })()", "ERR_UNCAUGHT"),
        ("setInterval(() => kept++, 1); setImmediate(() => kept++); Promise.reject(1); 0", "ERR_UNCAUGHT"),
        ("setTimeout(() => { throw 1 }); setTimeout(() => kept++); 0", "ERR_UNCAUGHT"),
        ("setInterval(() => { throw 1 }); 0", "ERR_UNCAUGHT"),
        ("setImmediate(() => { throw 1 }); setImmediate(() => kept++); 0", "ERR_UNCAUGHT"),
        ("process.nextTick(() => { throw 1 })", "ERR_UNCAUGHT"),
    ],
)
def test_a_failure_leaves_it_usable(session, source, code, language):
    value(session, "let kept = 1")
    assert session.evaluate(source, language=language).error.code == code
    wait = "await new Promise((r) => setTimeout(r, 5)); await new Promise(setImmediate);"
    assert value(session, f"{wait} [kept, typeof unset]") == [1, "undefined"]


@pytest.mark.parametrize("options", [{}, {"filename": "cell.ts"}])
def test_an_error_points_into_the_call_that_holds_it(session, options):
    value(session, "type T = 1;\n\nfunction f(): T { throw new Error('x') }", **options)
    error = session.evaluate("f()", **options).error
    first, second = ("cell.ts", "cell.ts") if options else ("call-1.ts", "call-2.ts")
    assert error.stack == f"at f ({first}:3:25)\nat {second}:1:1"
    assert "function f(): T" in error.frame


def test_each_call_has_its_own_input_output_and_access(session):
    source = f"""{FS} console.log(inputs.n, process.argv[2], process.env.HOME);
        let text = ""; for await (const chunk of process.stdin) text += chunk; fs.writeSync(2, text)"""
    for n in "12":
        result = session.evaluate(source, inputs={"n": n}, args=[n], stdin=n)
        assert (result.stdout, result.stderr) == (f"{n} {n} undefined\n", n)
        assert [(entry.target, entry.count) for entry in result.access] == [("HOME", 1)]


@pytest.mark.parametrize("seeds", [(None, None), (1, 1), (1, None), (None, 1)])
def test_the_clock_never_goes_back(session, seeds):
    value(session, "await new Promise((r) => setTimeout(r, 20)); const t = performance.now()", seed=seeds[0])
    assert value(session, "performance.now() >= t", seed=seeds[1])


def test_a_fork_is_independent(session):
    value(session, f"{FS} const list = Array(1e6).fill(1); process.chdir('/tmp'); crypto.randomUUID()")
    value(session, "const fd = fs.openSync('a', 'w'); fs.writeSync(fd, 'x')")
    value(session, "const hash = require('crypto').createHash('sha1').update('a'.repeat(1e6))")
    with session.fork() as twin:
        look = "list.push(1); fs.writeSync(fd, inputs.s); [list.length, fs.readFileSync('/tmp/a', 'utf8')]"
        assert value(twin, look, inputs={"s": "t"}) == [1000001, "xt"]
        assert value(session, look, inputs={"s": "s"}) == [1000001, "xs"]
        assert value(twin, "crypto.randomUUID()") != value(session, "crypto.randomUUID()")
        assert "not open" in twin.evaluate("hash.digest('hex')").error.message
        assert value(session, "hash.digest('hex')") == "34aa973cd4c4daa4f61eeb2bdbad27316534016f"
        session.close()
        assert value(twin, "Array(2e6).fill(0).length + list.length") == 3000001


@pytest.mark.parametrize(
    ("limits", "source", "why"),
    [
        ({"timeout": "200ms"}, "for (;;);", "ERR_TIME_LIMIT"),
        ({"memory": "8MiB"}, "const a = []; for (;;) a.push({})", "ERR_MEMORY_LIMIT"),
        ({"output": "10B"}, "console.log('x'.repeat(20))", "ERR_OUTPUT_LIMIT"),
        ({}, "process.exit(0)", "process.exit"),
    ],
)
def test_what_closes_it(limits, source, why):
    session = limited(**limits)
    session.execute(source, language="js")
    assert session.closed
    for later in (session, session.fork()):
        result = later.evaluate("1")
        assert (result.outcome, result.error.code) == ("failed", "ERR_SESSION_CLOSED")
        assert why in result.error.message


def test_limits_are_renewed_but_files_cannot_pile_up():
    session = limited(output="10B", files="1KiB")
    value(session, FS, *["console.log('1234567'); fs.writeFileSync('a', 'x'.repeat(800))"] * 3)
    assert session.execute("fs.writeFileSync('b', 'x'.repeat(800))").error.code == "ERR_FILES_LIMIT"


def test_many_calls_take_no_more_memory():
    session = limited(memory="512KiB")
    source = "const a = [1]; function f() { return a }"
    assert value(session, *[source] * 1500, "f()", language="js") == [1]


@pytest.mark.parametrize("how", ["cancel", "close"])
def test_stopping_a_call_from_another_thread(session, how):
    cancel = Cancel()
    stop = threading.Thread(target=cancel.cancel if how == "cancel" else session.close)
    result = session.execute("console.log(1); for (;;);", cancel=cancel, on_stdout=lambda _: stop.start())
    assert (result.outcome, session.closed) == ("cancelled", True)


def test_the_callers_mistake_leaves_it_open(session, tmp_path):
    value(session, f"{FS} fs.writeFileSync('a', 'x')")
    with pytest.raises(UsageError):
        session.execute(tmp_path / "missing.ts")
    assert value(session, "fs.readFileSync('a', 'utf8')") == "x"


def test_threads_and_tasks_take_turns(session):
    step = "var seen = n; await new Promise(setImmediate); n = seen + 1"
    value(session, "let n = 0")
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda _: value(session, step), range(20))) == list(range(1, 21))

    async def main():
        return await asyncio.gather(*(session.evaluate_async(step) for _ in range(3)))

    assert sorted(result.value for result in asyncio.run(main())) == [21, 22, 23]


def test_an_imported_file_runs_once(tmp_path):
    (tmp_path / "counter.mjs").write_text("export let n = 0; export const bump = () => { n++ }")
    with Sandbox(Policy.from_dict({"modules": {"roots": [str(tmp_path)]}})).session() as session:
        value(session, 'import { n, bump } from "./counter.mjs"', "bump()")
        assert value(session, 'import * as again from "./counter.mjs"; [n, again.n]') == [1, 1]


def test_host_functions_serve_every_call_and_fork():
    def double(n: int) -> int:
        return 2 * n

    with Sandbox(functions={"tools": {"double": double}}).session() as session:
        value(session, "const twice = (n) => tools.double({ n }); const a = await twice(1)")
        assert session.evaluate("twice(5); throw 1").error.code == "ERR_UNCAUGHT"
        assert value(session, "await twice(a)") == value(session.fork(), "await twice(a)") == 4


def test_tests_after_the_report_are_refused(session):
    assert "pass 1" in session.execute("import test from 'node:test'; test('a', () => {})").stdout
    assert session.execute("test('b', () => {})").error.code == "ERR_UNSUPPORTED"


def test_a_session_outlives_the_closing_of_its_sandbox():
    with Sandbox() as sandbox:
        session = sandbox.session()
        session.evaluate("let n: number = 1")
    with session, session.fork() as fork:
        assert [each.evaluate("++n as number").value for each in (session, fork)] == [2, 2]
        assert sandbox.evaluate("typeof n").value == "undefined"
