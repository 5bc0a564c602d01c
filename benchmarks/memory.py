"""The private memory of a VM that has run something and is kept. See docs/internals/performance.md."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import US, Figure, Row, Target, check_answer
from peers import drive

from secure_exec_cli import Sandbox

Evaluate = Callable[[str], object]


def idle_vm(smoke: bool) -> Iterator[Row]:
    if sys.platform != "linux":
        print("idle-vm is left out: it reads Linux's /proc", file=sys.stderr)
        return
    figures = {}
    for name, start in ((US, _start_ours), ("quickjs-rs", _start_quickjs_rs)):
        # In a new process, where no memory that an earlier measure freed can be used again.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            figures[name] = Figure(fresh.submit(_mb_for_each, name, start, 5 if smoke else 100).result())
    for name in ("Node", "Deno"):
        with drive(name) as driver:
            driver.contender("return 42", 42).sample(0)
            figures[f"{name} process"] = Figure(private_mb(driver.process.pid))
    yield Row("Memory of an idle VM", figures, Target(1), unit="MB")


def _mb_for_each(name: str, start: Callable[[], Evaluate], count: int) -> float:
    def add() -> None:
        live.append(start())
        live[-1]("globalThis.kept = 42")

    live: list[Evaluate] = []
    add()  # the first one also pays for the engine
    before = private_mb(os.getpid())
    for _ in range(count):
        add()
    grown = private_mb(os.getpid()) - before
    for evaluate in live:
        check_answer(name, evaluate("kept"), 42)
    return grown / count


def _start_ours() -> Evaluate:
    session = Sandbox().session()
    return lambda code: session.evaluate(code, language="js").value


def _start_quickjs_rs() -> Evaluate:
    from quickjs_rs import Runtime

    context = Runtime().new_context()
    return lambda code: context.eval(code)


def private_mb(pid: int) -> float:
    """Anonymous pages, which include each page of a snapshot that has been written to."""
    words = Path(f"/proc/{pid}/smaps_rollup").read_text().split()
    return int(words[words.index("Anonymous:") + 1]) * 1024 / 1e6
