"""Measure jobs with tests, and `secure-exec test`, beside Node and Jest. Exits 1 if a target is missed."""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import peers
import report
from harness import US, Contender, Row, Target, compare, timed
from processes import COMMAND, process

from secure_exec_cli import Sandbox

JEST = "jest@30.5.2"
WORKERS = 2
JOBS = 2000
SAMPLES_PER_TASK = 10
TEST_FILES = 300
# Its test draws random inputs, and its solution fails one run in about 1,500, on Node too.
UNSTEADY_TASK = "JavaScript/32"

JEST_TEST = """
describe("scale", () => {
  test("keeps the length", () => expect(scale([1, 2], 3)).toHaveLength(2));
  test("multiplies", () => expect(scale([1, 2], 3)).toEqual([3, 6]));
  test("takes an empty list", () => expect(scale([], 3).length).toBe(0));
});
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--humaneval", type=Path, metavar="FILE", help="HumanEval-X's humaneval_js.jsonl.gz")
    problems = parser.parse_args().humaneval
    machine = report.describe_machine()
    peers.install()
    is_missed = False
    for row in measure(problems):
        print(report.as_text(row), end="\n\n", flush=True)
        is_missed |= row.missed
    print(machine)
    return int(is_missed)


def measure(problems: Path | None) -> Iterator[Row]:
    yield job_with_tests()
    with tempfile.TemporaryDirectory() as folder:
        yield test_files(Path(folder))
    if problems:
        with tempfile.TemporaryDirectory() as folder:
            yield humaneval(problems, Path(folder))


def job_with_tests() -> Row:
    """Each candidate is new to every cache. Their tests are the same, as those of a task's samples are."""
    scale = "const scale = (xs: number[], by: number) => xs.map((x) => x * by + {0} - {0});"

    def batch(name: str, job: Callable[[str], dict[str, object]]) -> Contender:
        def run(number: int) -> int:
            jobs = (job(scale.format(number % 10**6 * JOBS + index)) for index in range(JOBS))
            return sum(result.passed for result in Sandbox().map(jobs, workers=WORKERS))

        return timed(name, run, JOBS)

    contenders = [
        batch(US, lambda code: {"code": code, "test": JEST_TEST}),
        batch("plain jobs", lambda code: {"code": f"{code} scale([1, 2], 3)", "expect": {"value": [3, 6]}}),
    ]
    figures = compare(contenders, smoke=False, turns=5)
    return Row(f"{JOBS:,} jobs with three Jest tests each", figures, Target(3, "plain jobs"))


def test_files(folder: Path) -> Row:
    """Jest keeps its cache of transformed files between turns, as it does between a developer's runs."""
    home = peers.FOLDER / JEST
    if not home.exists():
        peers.install_from_npm(JEST, home)
    (folder / "package.json").write_text("{}")
    for index in range(TEST_FILES):
        source = f"exports.scale = (xs, by) => xs.map((x) => x * by + {index} - {index});"
        (folder / f"scale{index}.js").write_text(source)
        (folder / f"scale{index}.test.js").write_text(
            f'const {{ scale }} = require("./scale{index}");{JEST_TEST}'
        )
    jest = (peers.NODE, home / "node_modules/jest/bin/jest.js", "--rootDir", folder, "--reporters=summary")
    contenders = [
        process(US, COMMAND, "test", folder, f"--workers={WORKERS}", stdout=None),
        process("Jest", *jest, "--config={}", f"--maxWorkers={WORKERS}", stdout=None),
    ]
    figures = compare(contenders, smoke=False, turns=3)
    return Row(f"{TEST_FILES} small test files", figures, Target(0.33, "Jest"))


def humaneval(path: Path, folder: Path) -> Row:
    """A comment makes each sample of a canonical solution new to every cache."""
    problems = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    samples = [
        (problem, f"{problem['canonical_solution']}// {index}\n")
        for problem in problems
        for index in range(SAMPLES_PER_TASK)
    ]
    lines = (json.dumps({"task_id": problem["task_id"], "completion": text}) for problem, text in samples)
    (samples_file := folder / "samples.jsonl").write_text("\n".join(lines))

    def ours(_: int) -> int:
        command: list[str | Path] = [
            COMMAND,
            "batch",
            samples_file,
            "--problems",
            path,
            f"--workers={WORKERS}",
        ]
        results = subprocess.run(command, capture_output=True, env=peers.ENVIRONMENT).stdout.splitlines()
        return sum(each["passed"] or each["group"] == UNSTEADY_TASK for each in map(json.loads, results))

    def passes_on_node(index: int) -> bool:
        """As the benchmark's own harness judges: by the exit code, and by nothing being printed."""
        problem, text = samples[index]
        (file := folder / f"{index}.js").write_text(f"{problem['prompt']}{text}\n{problem['test']}")
        done = subprocess.run([peers.NODE, file], capture_output=True, env=peers.ENVIRONMENT)
        return (not done.returncode and not done.stderr) or problem["task_id"] == UNSTEADY_TASK

    def node(_: int) -> int:
        with ThreadPoolExecutor(WORKERS) as threads:
            return sum(threads.map(passes_on_node, range(len(samples))))

    passed = 161 * SAMPLES_PER_TASK  # two solutions fail their own tests, and one needs a package
    figures = compare([timed(US, ours, passed), timed("Node", node, passed)], smoke=False, turns=2)
    return Row(f"HumanEval-X, {len(samples):,} samples", figures, Target(0.1, "Node"))


if __name__ == "__main__":
    sys.exit(main())
