"""Whatever the caller has done to its process, a trap ends only its own run, and a run ends."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from conftest import PATIENCE_S
from support.deadlines import until
from support.wasi import build_tool

from secure_exec_cli.vm import engine, instance

TRAPS = {
    "unreachable": "int main() { __builtin_trap(); }",
    "out of bounds": "int main() { return *(volatile int *)0xfffffff0; }",
}
# A second copy of the library has handlers of its own, as the one inside another package does.
OTHER_WASMTIME = """
import shutil, wasmtime
shutil.copytree(wasmtime.__path__[0], "copy/wasmtime")
for name in [name for name in sys.modules if name.startswith("wasmtime")]:
    del sys.modules[name]
sys.path.insert(0, "copy")
import wasmtime
store = wasmtime.Store()
text = '(module (memory 1) (func (export "f") (drop (i32.load (i32.const -8)))))'
theirs = wasmtime.Instance(store, wasmtime.Module(store.engine, text), []).exports(store)["f"]
def trap_there():
    try:
        theirs(store)
    except wasmtime.Trap:
        return "trapped"
"""


def python(cli, program, *arguments):
    prelude = "import sys\nfrom pathlib import Path\nfrom secure_exec_cli import *\n"
    command = [sys.executable, "-c", prelude + program, *arguments]
    return subprocess.run(
        command, env=cli.env, cwd=cli.folder, capture_output=True, text=True, timeout=PATIENCE_S
    )


@pytest.mark.parametrize("trap", TRAPS)
@pytest.mark.parametrize(
    "setup",
    [
        "import faulthandler; faulthandler.enable()",
        "import signal; [signal.signal(each, signal.SIG_DFL) for each in (signal.SIGSEGV, signal.SIGILL)]",
        "import signal; [signal.signal(each, print) for each in (signal.SIGSEGV, signal.SIGILL)]",
        "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())",
    ],
    ids=["faulthandler", "default", "python", "blocked"],
)
def test_a_trap_spares_the_host(cli, setup, trap):
    program = f"{setup}\nprint(*(execute(Path(sys.argv[1])).outcome for _ in range(3)))"
    done = python(cli, program, build_tool(TRAPS[trap]))
    assert (done.returncode, done.stdout, done.stderr) == (0, "failed failed failed\n", "")


def test_deep_native_recursion_spares_a_host_with_faulthandler(cli):
    program = """
import faulthandler; faulthandler.enable()
result = evaluate("let i = [1].values(); for (let n = 0; n < 2e5; n++) i = i.drop(0); i.next()")
print(result.outcome, result.error.name)
"""
    assert python(cli, program).stdout == "failed RangeError\n"


def test_the_callers_handler_still_hears_of_its_own_crash(cli):
    program = "import ctypes, faulthandler; faulthandler.enable(); evaluate('1'); ctypes.string_at(0)"
    done = python(cli, program)
    assert done.returncode == -11 and "Fatal Python error: Segmentation fault" in done.stderr


def test_another_wasmtime_keeps_its_traps_during_and_after_a_run(cli):
    program = f"""{OTHER_WASMTIME}
print(execute(Path(sys.argv[1])).outcome, trap_there())
print(Sandbox(functions={{"other": {{"trap": trap_there}}}}).evaluate("await other.trap()").value)
"""
    done = python(cli, program, build_tool(TRAPS["out of bounds"]))
    assert (done.returncode, done.stdout) == (0, "failed trapped\ntrapped\n"), done.stderr


def test_a_sandbox_serves_both_sides_of_a_fork(cli):
    program = """
import os
sandbox = Sandbox()
session = sandbox.session()
session.evaluate("let n: number = 1")
if os.fork() == 0:
    print(sandbox.evaluate("2 as number").value, sandbox.session().evaluate("3").value)
    sandbox.close()
    sys.exit()
os.wait()
print(session.evaluate("n").value, sandbox.evaluate("4 as number").value)
"""
    done = python(cli, program)
    assert (done.returncode, done.stdout) == (0, "2 3\n1 4\n"), done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the state of threads from /proc")
def test_a_snippet_does_not_run_on_while_its_command_is_suspended(cli):
    """As by Ctrl-Z. Nothing would keep its limits."""
    process = cli.start("eval", "console.log(); for (;;);")
    process.stdout.readline()
    family = [command := psutil.Process(process.pid), *command.children()]
    command.suspend()

    def is_at_rest():
        threads = [psutil.Process(thread.id) for each in family for thread in each.threads()]
        return all(thread.status() != psutil.STATUS_RUNNING for thread in threads)

    until(is_at_rest, within_s=20)
    command.resume()
    command.terminate()
    assert process.wait(PATIENCE_S) == 128 + signal.SIGTERM


def test_running_off_the_engines_own_stack_is_the_snippets_failure():
    fault = "memory fault at wasm address {} in linear memory of size 0x2ea0000"
    assert instance._is_below_the_stack(fault.format("0xffffffb8"))
    assert instance._is_below_the_stack(fault.format("0x100000010"))
    assert not instance._is_below_the_stack(fault.format("0x2ea0000"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a choice of C library")
def test_the_target_names_the_c_library(monkeypatch):
    assert engine._target().endswith("-musl") == ("musl" in Path("/proc/self/maps").read_text())

    def as_on_musl(name):
        raise OSError(22, "Invalid argument")

    monkeypatch.setattr(os, "confstr", as_on_musl)
    assert engine._target().endswith("-unknown-linux-musl")
