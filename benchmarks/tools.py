"""Measure WASI tools under both settings of `isolation`, as ratios to the same tool in process.

Give the path of another `secure-exec` command to have it measured too.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import report
from harness import Contender, check_answer, compare, timed
from processes import COMMAND, children_cpu_s
from wasmtime import wat2wasm

from secure_exec_cli import Policy, Sandbox

# A loop of `turns`. The vector at 0 names `size` bytes, and a read leaves in it how many it got.
MODULE = """(module
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 32)
  (func (export "_start") (local $turn i32)
    (i32.store (i32.const 0) (i32.const 16))
    (loop $again
      (i32.store (i32.const 4) (i32.const {size}))
      (if (i32.const {reads})
        (then (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 4)))))
      (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
      (local.set $turn (i32.add (local.get $turn) (i32.const 1)))
      (br_if $again (i32.lt_u (local.get $turn) (i32.const {turns}))))))
"""
# Each with the size of a write, the number of them, and whether it first reads as much.
CASES = {
    "one write": (1, 1, False),
    "20,000 writes of 32 bytes": (32, 20_000, False),
    "a copy of 100 MB, 64 KiB at a time": (1 << 16, 1526, True),
}


def main() -> None:
    commands = {setting: [str(COMMAND), "run", "--isolation", setting] for setting in ("none", "process")}
    commands |= {path: [path, "run"] for path in sys.argv[1:]}
    with tempfile.TemporaryDirectory() as folder:
        tool, data = Path(folder, "tool.wasm"), Path(folder, "stdin")
        Path(folder, "policy.toml").write_text('[limits]\noutput = "200MiB"')
        for title, (size, turns, reads) in CASES.items():
            tool.write_bytes(wat2wasm(MODULE.format(size=size, turns=turns, reads=int(reads))))
            data.write_bytes(bytes(size * turns * reads))
            runs = [command(name, words, Path(folder), size * turns) for name, words in commands.items()]
            show(f"The command's CPU time, {title}", runs, turns=7)
        tool.write_bytes(wat2wasm(MODULE.format(size=1, turns=1, reads=0)))
        show("The library, one write", [start(setting, tool) for setting in ("none", "process")], turns=300)
    print(report.describe_machine())


def command(name: str, words: list[str], folder: Path, size: int) -> Contender:
    """Its CPU time, with that of its worker."""

    def sample(_: int) -> float:
        before = children_cpu_s()
        with (folder / "stdin").open("rb") as stdin, tempfile.TemporaryFile() as stdout:
            argv = [*words, str(folder / "tool.wasm"), "-p", str(folder / "policy.toml")]
            subprocess.run(argv, stdin=stdin, stdout=stdout, check=True)
            check_answer(name, stdout.tell(), size)
        return (children_cpu_s() - before) * 1000

    return Contender(name, sample)


def start(setting: str, tool: Path) -> Contender:
    sandbox = Sandbox(Policy.from_dict({"runtime": {"isolation": setting}}))
    return timed(setting, lambda _: sandbox.execute(tool).stdout, "\0")


def show(title: str, contenders: list[Contender], turns: int) -> None:
    figures = compare(contenders, smoke=False, turns=turns)
    print(f"{title}:")
    for name, figure in figures.items():
        print(f"  {name}: {figure.median:.2f} ms, or {figure.median / figures['none'].median:.2f}x")


if __name__ == "__main__":
    main()
