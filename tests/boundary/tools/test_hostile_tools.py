"""Modules that no compiler would write, against the limits that they share with a snippet."""

import threading

import pytest
from wasmtime import wat2wasm

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.boundary.guest_threads import interrupt_all
from secure_exec_cli.gates.tools.started import StartedTool
from secure_exec_cli.gates.tools.wasi.host import _Host
from secure_exec_cli.vm.wasi.tables import most_table_bytes

SAY_AND_WAIT = """
    (i32.store (i32.const 4) (i32.const 1))
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
    (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))
"""
PRELUDE = """
import cp from "node:child_process"; import { once } from "node:events";
const start = (args = []) => once(cp.spawn("t", args).stdout, "data");
"""


@pytest.fixture
def run(tmp_path):
    def run(code, body=SAY_AND_WAIT, pages=1, tables="", **limits):
        wat = f"""(module
            (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
            (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
            (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
            (memory (export "memory") {pages}) {tables} (func (export "_start") {body}))"""
        (tmp_path / "t.wasm").write_bytes(wat2wasm(wat))
        policy = Policy.from_dict({"tools": {"t": {"wasm": tmp_path / "t.wasm"}}, "limits": limits})
        return Sandbox(policy).evaluate(PRELUDE + code)

    return run


@pytest.mark.parametrize(
    ("tables", "elements"),
    [
        ("", 0),
        ("(table 3 300 funcref)", 300),
        ("(table 0 funcref) (table 1 2 funcref)", 500_002),
        ("(table 0 4000000000 funcref)", 500_000),
    ],
)
def test_a_table_counts_as_what_it_can_grow_to(tables, elements):
    assert most_table_bytes(bytes(wat2wasm(f"(module (func) {tables} (memory 1))"))) == elements * 8


@pytest.mark.parametrize(
    ("tables", "args"), [("(table 500000 funcref)" * 4, "[]"), ("", 'Array(100000).fill("ab")')]
)
def test_tables_and_arguments_count_as_memory(run, tables, args):
    code = f"for (let i = 0; i < 4; i++) await start({args}); process.exit(0)"
    assert run(code, tables=tables, memory="32MiB").error.code == "ERR_MEMORY_LIMIT"


@pytest.mark.parametrize("then", ["process.exit(0)", "for (;;);"])
def test_a_snippet_cannot_take_the_memory_that_a_waiting_tool_holds(run, then):
    code = f"await start(); globalThis.kept = Buffer.alloc(45e6); {then}"
    assert run(code, pages=800, memory="64MiB").error.code == "ERR_MEMORY_LIMIT"


def test_calls_outside_any_loop_use_up_cpu_time(run):
    body = "(drop (call $random (i32.const 0) (i32.const 60000000)))" * 1000
    assert run('cp.spawnSync("t")', body, pages=1000, cpu="1s", timeout="20s").error.code == "ERR_CPU_LIMIT"


def test_a_tools_computing_is_charged_and_shows_on_its_cpu_clock():
    wat = """(module
        (import "wasi_snapshot_preview1" "clock_time_get" (func $time (param i32 i64 i32) (result i32)))
        (memory (export "memory") 1)
        (func (export "_start") (local $left i32)
          (loop (br_if 0 (i32.and (local.tee $left (i32.add (local.get $left) (i32.const 1)))
                                  (i32.const 0x7ffffff))))
          (drop (call $time (i32.const 2) (i64.const 0) (i32.const 0)))
          (if (i64.lt_u (i64.load (i32.const 0)) (i64.const 15000000)) (then unreachable))))"""
    sandbox = Sandbox()
    _compiling, result = (sandbox.execute(bytes(wat2wasm(wat))) for _ in range(2))
    assert result.error is None and result.usage.cpu_ms > 15


def test_a_tool_that_missed_every_interrupt_still_ends(run, monkeypatch):
    may_go_on, ended = threading.Event(), threading.Event()
    on_interrupt, end, seen = _Host.on_interrupt, StartedTool.end, []

    def held_up(host):
        on_interrupt(host)
        seen.append(host)
        if len(seen) == 2:  # the first is before the module starts
            host._tool.streams.write(1, b"x")
            may_go_on.wait()

    monkeypatch.setattr(_Host, "on_interrupt", held_up)
    monkeypatch.setattr(StartedTool, "end", lambda *arguments: (end(*arguments), ended.set()))
    try:
        assert run("await start(); process.exit(0)", "(loop (br 0))").error is None
        may_go_on.set()
        assert ended.wait(5)
    finally:
        may_go_on.set()
        interrupt_all()


@pytest.mark.parametrize("home", ["", "/new", "/new/deeper"])
def test_a_cache_made_during_the_run_is_not_writable(tmp_path, monkeypatch, home):
    (data := tmp_path / "data").mkdir()
    monkeypatch.setenv("XDG_CACHE_HOME", f"{data}{home}")
    wat = f'(module (memory (export "memory") 1) (data "{data}") (func (export "_start")))'  # a new module
    (tmp_path / "t.wasm").write_bytes(wat2wasm(wat))
    mounts = [{"host": data, "guest": "/data", "write": True}]
    policy = Policy.from_dict({"tools": {"t": {"wasm": tmp_path / "t.wasm"}}, "mounts": mounts})
    code = f"""
        import fs from "node:fs";
        fs.writeFileSync("/data/early", "");
        cp.spawnSync("t");
        const cache = "/data{home}/secure-exec", entry = `${{cache}}/${{fs.readdirSync(cache)[0]}}`;
        [
          () => fs.writeFileSync(entry, "x"),
          () => fs.writeFileSync(`${{cache}}/tool-other`, "x"),
          () => fs.renameSync("/data/early", entry),
          () => fs.renameSync(cache.split("/", 3).join("/"), "/data/moved"),
          () => fs.writeFileSync("/data{home}/beside", "x"),
        ].map((change) => {{ try {{ change(); return "done"; }} catch (error) {{ return error.code; }} }})
    """
    assert Sandbox(policy).evaluate(PRELUDE + code).value == [*["ERR_ACCESS_DENIED"] * 4, "done"]


def test_pipes_count_as_memory_until_they_are_read(run, monkeypatch):
    monkeypatch.setattr("secure_exec_cli.budget._LEAST_HOST_ALLOWANCE", 0)  # which is more than they can hold
    fill = """(i32.store (i32.const 4) (i32.const 60000))
        (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
    """
    code = """const all = Array.from({ length: 20 }, () => cp.spawn("t"));
        await Promise.all(all.map((each) => once(each.stdout, "data")));  // so that each has its memory
        for (const each of all) each.stdin.write("x");
        for (;;);
    """
    error = run(code, SAY_AND_WAIT + fill * 4, memory="2MiB").error
    assert error.code == "ERR_MEMORY_LIMIT" and "pipes" in error.message
    code = "for (let i = 0; i < 30; i++) cp.spawnSync('t', { stdio: 'ignore' })"
    assert run(code, fill * 4, memory="2MiB").error is None


def test_machine_code_counts_as_memory_unless_the_policy_chose_the_module(run, tmp_path):
    assert run("cp.execFileSync('t')", "", tables=f'(data "{"x" * 2_200_000}")', memory="2MiB").error is None
    error = Sandbox(Policy().with_overrides(memory="2MiB")).execute(tmp_path / "t.wasm").error
    assert error.code == "ERR_MEMORY_LIMIT" and "its machine code" in error.message


def test_a_module_that_has_gone_is_named(tmp_path):
    (tmp_path / "t.wasm").write_bytes(wat2wasm("(module)"))
    policy = Policy.from_dict({"tools": {"t": {"wasm": tmp_path / "t.wasm"}}})
    (tmp_path / "t.wasm").unlink()
    result = Sandbox(policy).evaluate(PRELUDE + "cp.execFileSync('t')")
    assert "[tools.t] cannot be read" in result.error.message


def test_a_fault_of_the_host_in_a_tools_thread_ends_the_run(run, monkeypatch):
    monkeypatch.setattr(_Host, "call_import", lambda *_: 1 / 0)
    assert run("await start()").error.code == "ERR_INTERNAL"
