"""Tools in a worker that dies, or that has been taken over and sends what no module could."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest
from support.lacking import lacking
from wasmtime import wat2wasm

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.isolation import process
from secure_exec_cli.isolation.worker import SharedWorker

pytestmark = pytest.mark.isolation("process")

# It prints its first 300,000 bytes, which is more than goes along with a call.
WAT = """(module
    (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
    (memory (export "memory") 5) (data (i32.const 4) "\\e0\\93\\04") (data "{}")
    (func (export "_start") (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))))
"""
TOOL = bytes(wat2wasm(WAT.format("")))
IMPOSTOR = """
import os, struct, time
from secure_exec_cli.boundary import caller, line as kinds, wire

def request(line, *arguments):
    def send(kind, *parts):
        line.send(kind, [part if type(part) is tuple else wire.encode(part) for part in parts])
        return line.receive(int)
    def grow(size):
        send(kinds.OP, "grow", size)
    def write(*pieces):
        return send(kinds.IMPORT, "fd_write", struct.pack("<4I", 1, 0, 1, 8), *pieces)
    def piece(address, data):
        return wire.BYTES, address, data
{body}
    return [True]

caller._requests["worker.tool:{name}"] = request
"""


@pytest.fixture
def take_over(monkeypatch):
    """Workers that start from now on do `body` in the place of a request."""

    def take_over(body, name="run"):
        code = IMPOSTOR.format(body=textwrap.indent(body, "    "), name=name)
        monkeypatch.setattr(process, "_BOOT", process._BOOT.replace("; main()", f"; exec({code!r}); main()"))

    return take_over


def run_once(tool=TOOL, **limits):
    with Sandbox(Policy.from_dict({"limits": limits})) as sandbox:
        return sandbox.execute(tool)


def call_from_snippet(tmp_path, code):
    (tmp_path / "t.wasm").write_bytes(TOOL)
    with Sandbox(Policy.from_dict({"tools": {"t": {"wasm": tmp_path / "t.wasm"}}})) as sandbox:
        return sandbox.evaluate(f'const cp = require("child_process"); {code}', language="js")


def test_an_impostor_can_do_what_a_tool_can(take_over):
    take_over("grow(100); write(); send(kinds.MEMORY, struct.pack('<II', 20, 2)); send(kinds.MEMORY, b'hi')")
    result = run_once()
    assert (result.outcome, result.stdout) == ("succeeded", "hi")


LIES = {
    "a name of Python's": ('send(kinds.IMPORT, "__init__", b"")', "does not have"),
    "a private name": ('send(kinds.IMPORT, "_list", bytes(4))', "does not have"),
    "a name that is not text": ('send(kinds.IMPORT, b"\\xff", b"")', "does not have"),
    "nothing": ("send(kinds.IMPORT)", "does not have"),
    "too few arguments": ('send(kinds.IMPORT, "fd_write", bytes(12))', "wrong arguments"),
    "too many arguments": ('send(kinds.IMPORT, "sock_accept", bytes(16))', "wrong arguments"),
    "a negative argument": ('send(kinds.IMPORT, "fd_close", -1)', "wrong arguments"),
    "a piece past the end": ("grow(100); write(piece(99, b'ab'))", "outside"),
    "a piece before the start": ("grow(100); write(piece(-1, b'ab'))", "outside"),
    "a piece at no number": ("grow(100); write(piece(float('nan'), b'ab'))", "outside"),
    "a piece at infinity": ("grow(100); write(piece(float('inf'), b'ab'))", "outside"),
    "a long piece": ("grow(1 << 22); write(piece(0, bytes(1 << 21)))", "too long"),
    "too few bytes": ("grow(100); write(); send(kinds.MEMORY, bytes(7))", "memory that it was asked for"),
    "too many bytes": ("grow(100); write(); send(kinds.MEMORY, bytes(9))", "memory that it was asked for"),
    "far too many bytes": ("grow(100); write(); send(kinds.MEMORY, bytes(1 << 21))", "too long"),
    "an end during a call": ("grow(100); write(); return [bytes(8)]", "memory that it was asked for"),
    "memory unasked": ("send(kinds.MEMORY, b'a')", "no known kind"),
    "a memory that shrinks": ("grow(100); grow(99)", "no tool can"),
    "a memory too large to exist": ("grow(2**32 + 1)", "no tool can"),
    "a snippet's op": ('send(kinds.OP, "stdio.write", 1, "a")', "no tool can"),
    "a snippet's service": ('send(kinds.SERVICE, "ask_esbuild", b"")', "not for tools"),
    "an exit code of its own": ("return [0]", "neither yes nor no"),
    "never the module": ("return [False]", "did not run"),
    "a death during a call": ("grow(100); write(); os._exit(3)", "exited with code 3"),
}


@pytest.mark.parametrize("lie", LIES)
def test_a_lie_is_an_error_with_no_effect(take_over, lie):
    body, words = LIES[lie]
    take_over(body)
    result = run_once()
    assert (result.outcome, result.error.code, result.stdout) == ("errored", "ERR_INTERNAL", "")
    assert words in result.error.message


def test_the_size_of_its_memory_is_what_the_caller_granted(take_over):
    take_over("line.guest_bytes = 1 << 20\nassert write()[0][1] == 21, 'EFAULT'\ngrow(1 << 30)")
    assert run_once(memory="64MiB").error.code == "ERR_MEMORY_LIMIT"


def test_silence_during_a_call_ends_at_the_deadline(take_over):
    run_once()
    take_over("grow(100); write(); time.sleep(60)")
    assert run_once(timeout="200ms").error.code == "ERR_TIME_LIMIT"


@pytest.mark.parametrize("answer", ["[]", "['text, and long enough']", "[b'short']", "[bytes(9), bytes(9)]"])
def test_only_machine_code_enters_the_cache(take_over, tmp_path, monkeypatch, answer):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    take_over(f"return {answer}", "compile_tool")
    result = run_once(bytes(wat2wasm(WAT.format(tmp_path))))
    assert result.outcome == "errored" and "not machine code" in result.error.message
    assert not list(tmp_path.glob("*/tool-*"))


SPAWN = 'const t = cp.spawn("t"); await new Promise((go) => t.stdout.once("data", go));'
ENDING = 'await new Promise((go) => t.on("exit", (code, signal) => go(signal)))'
SAY = 'grow(100); write(piece(0, struct.pack("<II", 0, 1)));'


def test_a_killed_tool_that_goes_on_costs_the_worker_its_life(take_over, tmp_path, monkeypatch):
    monkeypatch.setattr(SharedWorker, "patience_s", 0.1)
    take_over(f"{SAY} time.sleep(60)")
    result = call_from_snippet(tmp_path, f"{SPAWN} t.kill(); {ENDING}")
    assert result.outcome == "errored" and "did not stop" in result.error.message


def test_a_workers_death_is_not_a_tools_signal(take_over, tmp_path):
    take_over(f"{SAY} os._exit(9)")
    result = call_from_snippet(tmp_path, 'cp.spawnSync("t").signal')
    assert result.outcome == "errored" and "exited with code 9" in result.error.message


def worker_of(sandbox):
    return sandbox._backend._current[0].child


def test_a_module_is_sent_once_to_each_worker_and_keeps_none_alive(monkeypatch):
    sent, ask = [], SharedWorker.ask

    def note_and_ask(worker, services, request, *arguments):
        sent.extend([worker] * bool(arguments[1]))
        return ask(worker, services, request, *arguments)

    monkeypatch.setattr(SharedWorker, "ask", note_and_ask)
    with Sandbox() as sandbox:
        assert [len(sandbox.execute(TOOL).stdout_bytes) for _ in range(2)] == [300_000] * 2
        os.kill(worker_of(sandbox).pid, signal.SIGKILL)
        worker_of(sandbox).wait(5)
        assert [len(sandbox.execute(TOOL).stdout_bytes) for _ in range(2)] == [300_000] * 2
        second = worker_of(sandbox)
    assert len(sent) == len(set(sent)) == 2
    assert second.status is not None


@pytest.mark.skipif(sys.platform != "linux", reason="It hides a layer that only Linux has")
@pytest.mark.parametrize("prefix", [[], lacking("landlock")], ids=["as it is", "no Landlock"])
def test_a_tool_is_compiled_and_run_without_wasmtime_in_the_caller(tmp_path, prefix):
    code = f"""
import secure_exec_cli, sys
result = secure_exec_cli.Sandbox(isolation="process").execute({TOOL!r})
print(len(result.stdout_bytes), "seccomp" in result.isolation, "wasmtime" in open("/proc/self/maps").read())
"""
    env = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    done = subprocess.run([*prefix, sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("300000 True False\n", "")
