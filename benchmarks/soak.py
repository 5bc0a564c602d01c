"""Mixed runs across threads. Every result must be right, and the process must not grow.

With `--isolation process`, half of the runs go to workers that are killed at random, and may be `errored`.
"""

import argparse
import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Literal, NamedTuple

import psutil

from secure_exec_cli import Cancel, FunctionError, Policy, Result, Sandbox

ROUNDS = 20
WARM_UP_ROUNDS = 4
MOST_SHOWN = 10
RUNS_PER_KILL = 50


class Sample(NamedTuple):
    memory_mb: float
    threads: int
    descriptors: int
    children: int
    children_mb: float
    spared_mb: float  # of the workers that are never killed


# Pools of idle VMs, threads and esbuild processes fill as the load first needs them. This much is their size.
ALLOWED_GROWTH = {
    "none": Sample(memory_mb=8, threads=24, descriptors=32, children=8, children_mb=160, spared_mb=0),
    "process": Sample(memory_mb=8, threads=24, descriptors=96, children=16, children_mb=240, spared_mb=16),
}

effects: list[int] = []


def double(n: int) -> int:
    return 2 * n


def record(n: int) -> None:
    effects.append(n)


async def negate(n: int) -> int:
    return -n


def refuse(n: int) -> None:
    raise FunctionError(f"no {n}")


class Sandboxes:
    def __init__(self, isolation: Literal["none", "process"]) -> None:
        def sandbox(**limits: str) -> Sandbox:
            functions = {"host": {"double": double, "negate": negate, "record": record, "refuse": refuse}}
            return Sandbox(Policy.from_dict({"limits": limits}), functions=functions, isolation=isolation)

        self.usual, self.hurried, self.cramped = sandbox(), sandbox(timeout="5ms"), sandbox(memory="1MiB")

    def start_workers(self) -> list[psutil.Process]:
        """Gives all the workers that there are."""
        for sandbox in (self.usual, self.hurried, self.cramped):
            sandbox.execute("", language="js")
        return workers()


class WorkerDied(Exception):
    pass


# What a run gave, and what it should have. Each has its own number, so no result can pass for another's.
Check = tuple[object, object]
Job = Callable[[Sandboxes, int], Check]


def ending(result: Result) -> tuple[str, object]:
    if result.outcome == "errored" and result.error:
        if "worker process" in result.error.message:
            raise WorkerDied(result.error.message)
        return result.outcome, result.error.message
    return result.outcome, result.error.code if result.error else result.value


def javascript(boxes: Sandboxes, n: int) -> Check:
    source = f"globalThis.runs = 1 + (globalThis.runs ?? 0); console.log({n}); export default [runs, inputs]"
    result = boxes.usual.execute(source, language="js", inputs={"n": n})
    return (ending(result), result.stdout), (("succeeded", [1, {"n": n}]), f"{n}\n")


def typescript(boxes: Sandboxes, n: int) -> Check:
    return ending(boxes.usual.evaluate(f"const n: number = {n}; n + 1")), ("succeeded", n + 1)


def throwing(boxes: Sandboxes, n: int) -> Check:
    language = "js" if n % 4 else "ts"
    result = boxes.usual.execute(f"\nthrow new RangeError('{n}')", filename=f"job.{language}")
    error = result.error and (result.error.name, result.error.message, result.error.line)
    return (ending(result), error), (("failed", "ERR_UNCAUGHT"), ("RangeError", str(n), 2))


def malformed(boxes: Sandboxes, n: int) -> Check:
    return ending(boxes.usual.execute(f"const n: = {n}")), ("failed", "ERR_SYNTAX")


def functions(boxes: Sandboxes, n: int) -> Check:
    source = """export default await Promise.all(
        [host.double(inputs), host.negate(inputs), host.refuse(inputs).catch((error) => error.message)])"""
    result = boxes.usual.execute(source, filename="job.mjs", inputs={"n": n})
    return ending(result), ("succeeded", [2 * n, -n, f"no {n}"])


def effect(boxes: Sandboxes, n: int) -> Check:
    source = "await host.record(inputs); for (let i = 0; i < 1e4; i++);"
    result = boxes.usual.execute(source, language="js", inputs={"n": n})
    return (ending(result), n in effects), (("succeeded", None), True)


def session(boxes: Sandboxes, n: int) -> Check:
    with boxes.usual.session(recover=bool(n % 3)) as first:
        ending(first.execute(f"let kept = {n}", language="js"))
        with first.fork() as fork:
            return ending(fork.evaluate("kept", language="js")), ("succeeded", n)


def files(boxes: Sandboxes, n: int) -> Check:
    source = """import fs from "node:fs";
        fs.appendFileSync("log", String(inputs.n)); fs.openSync("log");
        export default fs.readFileSync("log", "utf8")"""
    return ending(boxes.usual.execute(source, language="js", inputs={"n": n})), ("succeeded", str(n))


def timing_out(boxes: Sandboxes, n: int) -> Check:
    source = ("for (;;) {}", "setInterval(() => {}, 1000)", "for (;;) await host.double(inputs)")[n % 3]
    result = boxes.hurried.execute(source, language="js" if n % 10 else "ts", inputs={"n": n})
    return ending(result), ("timed_out", "ERR_TIME_LIMIT")


def out_of_memory(boxes: Sandboxes, n: int) -> Check:
    source = "const kept = []; for (;;) try { kept.push(new Uint8Array(100_000)) } catch {}"
    return ending(boxes.cramped.execute(source, language="js")), ("limit_exceeded", "ERR_MEMORY_LIMIT")


def cancelled(boxes: Sandboxes, n: int) -> Check:
    cancel = Cancel()
    source = f"console.log({n}); " + ("for (;;) {}" if n % 2 else "setInterval(() => {}, 1000)")
    result = boxes.usual.execute(source, language="js", cancel=cancel, on_stdout=lambda _: cancel.cancel())
    return (ending(result), result.stdout), (("cancelled", "ERR_CANCELLED"), f"{n}\n")


PERCENTAGES: dict[Job, int] = {
    javascript: 56,
    typescript: 10,
    throwing: 10,
    malformed: 1,
    functions: 4,
    effect: 5,
    session: 1,
    files: 5,
    timing_out: 2,
    out_of_memory: 3,
    cancelled: 3,
}


def workers() -> list[psutil.Process]:
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if "secure_exec_cli.worker" in " ".join(child.cmdline()):
                found.append(child)
    return found


def kill_one(spared: list[psutil.Process], chance: random.Random) -> bool:
    """Any of our other workers, whether it is starting, busy or idle."""
    with suppress(IndexError, psutil.Error):
        chance.choice([worker for worker in workers() if worker not in spared]).kill()
        return True
    return False


def take_sample(spared: list[psutil.Process]) -> Sample:
    process = psutil.Process()
    children = process.children(recursive=True)
    sizes = sum(map(own_mb, children)), sum(map(own_mb, spared))
    return Sample(own_mb(process), process.num_threads(), process.num_fds(), len(children), *sizes)


def own_mb(process: psutil.Process) -> float:
    """Without the pages of files, where the system says: each idle VM would count the snapshot again."""
    try:
        memory = process.memory_info()
    except psutil.NoSuchProcess:
        return 0
    return float(memory.rss - getattr(memory, "shared", 0)) / 1e6


def soak(runs: int, threads: int, seed: int, isolation: Literal["none", "process"]) -> list[str]:
    """Print a sample after each round, and return what went wrong."""
    chance, counts = random.Random(seed), Counter[str]()
    faults: list[str] = []
    samples: list[Sample] = []
    safe, hunted = Sandboxes(isolation), Sandboxes(isolation)
    spared = safe.start_workers()
    kills_before = set(chance.sample(range(runs), runs // RUNS_PER_KILL if spared else 0))
    kills: list[bool] = []

    def work(jobs: list[tuple[int, Job]]) -> Counter[str]:
        done = Counter[str]()
        for n, kind in jobs:
            if n in kills_before:
                kills.append(kill_one(spared, random.Random(n)))
            boxes, name = safe if n // threads % 2 else hunted, kind.__name__
            try:
                got, wanted = kind(boxes, n)
            except WorkerDied as death:
                name, got, wanted = "errored", death, death if boxes is hunted else "a result"
            done[name] += 1
            if got != wanted:
                faults.append(f"Run {n} ({kind.__name__}) gave {got}, not {wanted}")
        return done

    print_row("runs", *Sample._fields)
    with ThreadPoolExecutor(threads) as pool:
        for index in range(ROUNDS):
            numbers = range(runs * index // ROUNDS, runs * (index + 1) // ROUNDS)
            kinds = chance.choices(list(PERCENTAGES), list(PERCENTAGES.values()), k=len(numbers))
            jobs = list(zip(numbers, kinds, strict=True))
            counts = sum(pool.map(work, [jobs[first::threads] for first in range(threads)]), counts)
            time.sleep(0.05)  # a run frees its VM just after its caller has the result
            samples.append(take_sample(spared))
            print_row(counts.total(), *(round(value, 1) for value in samples[-1]))
    print(", ".join(f"{count} {name}" for name, count in counts.most_common()))
    print(f"{sum(kills)} workers were killed")
    if counts.total() != runs:
        faults.append(f"{runs - counts.total()} results were lost")
    faults += [f"The effect of run {n} was repeated" for n, count in Counter(effects).items() if count > 1]
    faults += [f"Worker {worker.pid} died, though it was spared" for worker in set(spared) - set(workers())]
    return growth_faults(samples, ALLOWED_GROWTH[isolation]) + faults


def growth_faults(samples: list[Sample], allowances: Sample) -> list[str]:
    """A leak raises the floor, so the least of the last samples is held against the end of the warm-up."""
    faults = []
    for name, values, allowed in zip(Sample._fields, zip(*samples, strict=True), allowances, strict=True):
        growth = min(values[-3:]) - max(values[:WARM_UP_ROUNDS])
        if growth > allowed:
            faults.append(f"{name} grew by {growth:g}, and may by {allowed}")
    return faults


def print_row(*cells: object) -> None:
    print("".join(f"{cell:>13}" for cell in cells), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--threads", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--isolation", choices=list(ALLOWED_GROWTH), default="none")
    options = parser.parse_args()
    started = time.monotonic()
    faults = soak(options.runs, options.threads, options.seed, options.isolation)
    print(*faults[:MOST_SHOWN], f"{len(faults)} faults in {time.monotonic() - started:.0f} s", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
