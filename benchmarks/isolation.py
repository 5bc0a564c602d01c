"""Measure what the worker costs, beside the same work with `isolation = "none"`. Exits 1 on a miss."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import report
from harness import US, Contender, Figure, Row, Target, check_answer, compare, timed
from library import JAVASCRIPT, TOTAL, TYPESCRIPT
from memory import private_mb
from peers import ENVIRONMENT, HERE
from processes import COMMAND, greeter, log_file, process

from secure_exec_cli import Sandbox

PEER = "no worker"
FLAGS = {US: (), PEER: ("--isolation", "none")}
BATCH_JOBS = 2000
LOOPS = {
    "1,000 calls to Python": "let n = 0; while (n < 1000) n = await host.step({ n }); n",
    "1,000 reads of a file": """
        const fs = require("fs"); fs.writeFileSync("a", "x");
        let n = 0; while (n < 1000) n += fs.readFileSync("a").length; n""",
    "1,000 hashes and URLs": """
        const { createHash } = require("crypto"); let n = 0;
        while (n < 1000) n += createHash("sha1").update(new URL(`http://a/${n}`).href).digest().length / 20;
        n""",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(MEASURES)}")
    parser.add_argument("--smoke", action="store_true", help="check the answers briefly; judge no target")
    arguments, machine, is_missed = parser.parse_args(), report.describe_machine(), False
    for name in arguments.names or MEASURES:
        for row in MEASURES[name](arguments.smoke):
            print(
                f"{row.title}: every answer is right" if arguments.smoke else report.as_text(row), flush=True
            )
            is_missed |= row.missed and not arguments.smoke
    print(machine)
    return int(is_missed)


def fresh_vm(smoke: bool) -> Iterator[Row]:
    def javascript(sandbox: Sandbox, number: int) -> object:
        return sandbox.evaluate(f"{JAVASCRIPT} {TOTAL} // {number}", language="js").value

    def typescript(sandbox: Sandbox, number: int) -> object:
        return sandbox.evaluate(f"const unseen: number = {number}; {TYPESCRIPT} {TOTAL}").value

    for title, run in (("Fresh VM, JavaScript", javascript), ("Fresh VM, new TypeScript", typescript)):
        figures = compare(_in_both(run, 42), smoke=smoke, turns=30, calls=20)
        yield Row(title, figures, Target(1.5, PEER))


def crossings(smoke: bool) -> Iterator[Row]:
    def step(n: int) -> int:
        return n + 1

    for title, code in LOOPS.items():

        def run(sandbox: Sandbox, number: int, code: str = code) -> object:
            return sandbox.evaluate(code, language="js").value

        yield Row(title, compare(_in_both(run, 1000, {"host": {"step": step}}), smoke=smoke, turns=10))


def start(smoke: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        contenders = [greeter(name, folder, COMMAND, "run", *flags) for name, flags in FLAGS.items()]
        figures = compare(contenders, smoke=smoke, turns=60)
    yield Row("Process, new TypeScript hello", figures, Target(1.15, PEER))


def filter_lines(smoke: bool) -> Iterator[Row]:
    with log_file(200_000 if smoke else 10_000_000) as (log, errors):
        contenders = [
            process(name, COMMAND, "run", *flags, HERE / "filter.mjs", stdin=log, stdout=errors)
            for name, flags in FLAGS.items()
        ]
        figures = compare(contenders, smoke=smoke, turns=9)
    yield Row("Process, JSON Lines filter", figures, Target(1.15, PEER))


def batch(smoke: bool) -> Iterator[Row]:
    count = 20 if smoke else BATCH_JOBS
    with tempfile.TemporaryDirectory() as folder:
        jobs = Path(folder, "jobs.jsonl")
        code = "const scale = (xs: number[]) => xs.map((x) => x * %d);\nconsole.log(scale([1, 2])[1]);"
        lines = (json.dumps({"code": code % n, "expect": {"stdout": f"{n * 2}\n"}}) for n in range(count))
        jobs.write_text("\n".join(lines))

        def grader(name: str) -> Contender:
            def run(_: int) -> tuple[int, int]:
                command = [str(COMMAND), "batch", str(jobs), *FLAGS[name]]
                done = subprocess.run(command, capture_output=True, env=ENVIRONMENT)
                return done.returncode, done.stdout.count(b'"passed":true')

            return timed(name, run, (0, count))

        figures = compare([*map(grader, FLAGS)], smoke=smoke, turns=7)
    yield Row(f"Process, batch of {count:,} TypeScript jobs", figures, Target(1.15, PEER))


def idle_worker(smoke: bool) -> Iterator[Row]:
    if sys.platform != "linux":
        print("idle is left out: it reads Linux's /proc", file=sys.stderr)
        return
    others = _children()
    with Sandbox(isolation="process") as sandbox:
        for number in range(100):
            check_answer(US, sandbox.evaluate(f"const n: number = {number}; n").value, number)
        [worker] = (
            pid for pid in _children() - others if "esbuild" not in Path(f"/proc/{pid}/comm").read_text()
        )
        figure = Figure(private_mb(worker))
    yield Row("Private memory of an idle worker", {US: figure}, Target(15), unit="MB")


def _children() -> set[int]:
    listings = Path("/proc/self/task").glob("*/children")
    return {int(pid) for listing in listings for pid in listing.read_text().split()}


def _in_both(
    run: Callable[[Sandbox, int], object], answer: object, functions: Mapping[str, object] | None = None
) -> list[Contender]:
    def contender(name: str, sandbox: Sandbox) -> Contender:
        return timed(name, lambda number: run(sandbox, number), answer)

    return [
        contender(US, Sandbox(functions=functions, isolation="process")),
        contender(PEER, Sandbox(functions=functions, isolation="none")),
    ]


MEASURES: dict[str, Callable[[bool], Iterator[Row]]] = {
    "fresh-vm": fresh_vm,
    "start": start,
    "filter": filter_lines,
    "batch": batch,
    "idle": idle_worker,
    "crossings": crossings,
}

if __name__ == "__main__":
    sys.exit(main())
