"""A VM that has been taken over gains nothing by being asked where it was."""

import pytest
from wasmtime import wat2wasm

from secure_exec_cli import Policy, Sandbox, vm
from secure_exec_cli.boundary import wire
from secure_exec_cli.runtime import conclusion
from secure_exec_cli.vm.engine import precompile

pytestmark = pytest.mark.isolation("none")  # it replaces the VM's image

PATH = "/workspace/snippet.js"
REPORT = "(call $call (i32.const 0) (i32.const 4) (i32.const 0) (i32.const 0))"


def stopped_by_memory(tmp_path, monkeypatch, where, call):
    """`run` says that it is out of memory, and then `where` has `call` in its slots."""
    slots, texts = b"", b""
    for value in (*call, "process.out_of_memory"):
        if isinstance(value, str):
            slots += wire.SLOT.pack(wire.TEXT, len(value), 128 + len(texts))
            texts += value.encode()
        else:
            slots += wire.SLOT.pack(wire.NUMBER, 0, value)
    data = "".join(f"\\{byte:02x}" for byte in slots.ljust(128) + texts)
    module = f"""(module
        (import "host" "call" (func $call (param i32 i32 i32 i32)))
        (memory (export "memory") 1)
        (data (i32.const 0) "{data}")
        (data $again "{data}")
        (func (export "run") (param i64 i64)
            (call $call (i32.const 64) (i32.const 1) (i32.const 0) (i32.const 0)))
        (func (export "where") {where}))"""
    (path := tmp_path / "image.cwasm").write_bytes(precompile(bytes(wat2wasm(module))))
    monkeypatch.setattr(vm, "load_image", lambda name: vm.Image(str(path)))
    monkeypatch.setattr(conclusion, "_READING_CPU_S", 0.3)
    result = Sandbox(Policy()).execute("1;\n2;", language="js")
    assert (result.outcome, result.exit_code, result.stdout) == ("limit_exceeded", 137, "")
    assert result.error.message == "The run passed its memory limit of 256MiB (limits.memory)"
    assert result.usage.wall_ms < 30_000  # it was stopped, and not left behind
    return result.error


@pytest.mark.parametrize(
    ("where", "call", "frame_count"),
    [
        (REPORT, ("f", PATH, 2, 1), 1),
        (f"{REPORT} (loop (br 0))", ("f", PATH, 2, 1), 1),
        (f"{REPORT} unreachable", ("f", PATH, 2, 1), 1),
        ("(loop (br 0))", ("f", PATH, 2, 1), 0),
        ("(call 2)", ("f", PATH, 2, 1), 0),
        (REPORT, ("stdio.write", 1, "went on", 1), 0),
        (REPORT, ("f", "/etc/elsewhere.js", 1, 1), 0),
        (REPORT, ("f", PATH, -1, 1), 0),
        (REPORT, ("f", PATH, 1.5, float("nan")), 0),
        (REPORT, ("f" * 20_000, PATH, 2, 1), 0),
    ],
)
def test_the_limit_stands_whatever_it_does(tmp_path, monkeypatch, where, call, frame_count):
    error = stopped_by_memory(tmp_path, monkeypatch, where, call)
    assert error.stack.splitlines() == ["at f (snippet.js:2:1)"] * frame_count


def test_it_cannot_go_on_reporting(tmp_path, monkeypatch):
    forever = f"(loop (memory.init $again (i32.const 0) (i32.const 0) (i32.const 16)) {REPORT} (br 0))"
    error = stopped_by_memory(tmp_path, monkeypatch, forever, ("f", PATH, 2, 1))
    assert len(error.stack.splitlines()) == 30
