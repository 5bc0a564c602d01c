"""Measure `--each json` beside jq, and its memory on 1 GB. Exits 1 if a target is missed."""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import report
from harness import US, Contender, Figure, Row, Target, check_answer, compare
from peers import ENVIRONMENT
from processes import COMMAND, children_cpu_s

MB = 1_000_000
WORDS = ("sandbox", "policy", "naïve", "東京", "record", 'a "quote"', "two\nlines", "🙂", "the", "of")


def log_line(chance: random.Random) -> object:
    return {
        "id": chance.randrange(100_000),
        "user": f"user{chance.randrange(10_000)}",
        "level": chance.choice(["debug", "info", "warn", "error"]),
        "ms": chance.randrange(1, 10**6, 2) / 1000,  # never whole: a new jq would keep its ".0"
        "path": f"/api/v1/items/{chance.randrange(100_000)}",
        "tags": ["a", "é"],
    }


def order(chance: random.Random) -> object:
    return {
        "id": chance.randrange(10**9),
        "customer": {"name": f"name{chance.randrange(999)}", "address": {"city": chance.choice(WORDS)}},
        "items": [
            {
                "sku": f"S{chance.randrange(9999)}",
                "count": chance.randint(1, 9),
                "cents": chance.randrange(99),
            }
            for _ in range(chance.randint(1, 8))
        ],
    }


def post(chance: random.Random) -> object:
    return {"id": chance.randrange(10**9), "text": " ".join(chance.choices(WORDS, k=chance.randint(20, 400)))}


def reading(chance: random.Random) -> object:
    return {"n": chance.randrange(1000)}


class Case(NamedTuple):
    title: str
    record: Callable[[random.Random], object]
    code: str
    jq: str


CASES = [
    Case(
        "log lines, two fields of a quarter",
        log_line,
        'if (it.level === "error") {id: it.id, ms: it.ms}',
        'select(.level == "error") | {id, ms}',
    ),
    Case("log lines, one field of each", log_line, "it.path", ".path"),
    Case("log lines, all of each", log_line, "it", "."),
    Case(
        "nested orders, a sum in each",
        order,
        "{city: it.customer.address.city, total: it.items.reduce((sum, x) => sum + x.count * x.cents, 0)}",
        "{city: .customer.address.city, total: (.items | map(.count * .cents) | add)}",
    ),
    Case(
        "long Unicode texts, a search",
        post,
        'if (it.text.includes("東京 東京 of")) it',
        'select(.text | contains("東京 東京 of"))',
    ),
    Case("tiny records, a hundredth", reading, "if (it.n < 10) it", "select(.n < 10)"),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jq", action="append", metavar="PATH", help="a peer; the first sets the target")
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, for a busy machine")
    parser.add_argument("--smoke", action="store_true", help="check the answers briefly; judge no target")
    args = parser.parse_args()
    if not all(paths := [shutil.which(path) for path in args.jq or ["jq"]]):
        parser.error("jq was not found")
    jqs = {subprocess.check_output([path, "--version"], text=True).strip(): path for path in paths if path}
    machine = report.describe_machine()
    is_missed = False
    for row in measure(jqs, by_cpu=args.cpu, smoke=args.smoke):
        print(f"{row.title}: every answer is right" if args.smoke else f"{report.as_text(row)}\n", flush=True)
        is_missed |= row.missed and not args.smoke
    print(machine)
    return int(is_missed)


def measure(jqs: dict[str, str], *, by_cpu: bool, smoke: bool) -> Iterator[Row]:
    for case in CASES:
        yield filter_records(case, jqs, by_cpu=by_cpu, smoke=smoke)
    if sys.platform == "linux":
        yield memory_growth(repeats=3 if smoke else 1000)


def filter_records(case: Case, jqs: dict[str, str], *, by_cpu: bool, smoke: bool) -> Row:
    """Whole processes. Every one must print the same bytes."""
    commands: dict[str, list[str | Path]] = {US: [COMMAND, "eval", "--each", "json", case.code]}
    commands |= {name: [path, "-c", case.jq] for name, path in jqs.items()}
    with tempfile.NamedTemporaryFile() as file:
        file.write(json_lines(case.record, MB // 10 if smoke else 10 * MB))
        file.flush()
        first_answer: dict[str, bytes] = {}

        def contender(name: str) -> Contender:
            def sample(_: int) -> float:
                clock = children_cpu_s if by_cpu else time.perf_counter
                with open(file.name, "rb") as stdin:
                    started = clock()
                    printed = subprocess.check_output(commands[name], stdin=stdin, env=ENVIRONMENT)
                    elapsed = clock() - started
                check_answer(name, printed, first_answer.setdefault("", printed))
                return elapsed * 1000

            return Contender(name, sample)

        figures = compare([*map(contender, commands)], smoke=smoke, turns=7)
    return Row(f"10 MB of {case.title}", figures, Target(1, next(iter(jqs))))


def memory_growth(repeats: int) -> Row:
    """The process's peak, when the same megabyte is piped to it again and again."""
    case, block = CASES[0], json_lines(log_line, MB)

    def peak_mb(times: int) -> Figure:
        command: list[str | Path] = [COMMAND, "eval", "--timeout", "none", "--each", "json", case.code]
        with tempfile.TemporaryFile() as stdout:
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stdout, env=ENVIRONMENT) as child:
                assert child.stdin
                for _ in range(times):
                    child.stdin.write(block)
                # The peak that wait4 gives would start at this process's own.
                status = Path(f"/proc/{child.pid}/status").read_text()
            stdout.seek(0)
            check_answer(US, (child.returncode, sum(1 for _ in stdout)), (0, block.count(b'"error"') * times))
        return Figure(int(status.partition("VmHWM:")[2].split()[0]) * 1024 / MB)

    figures = {US: peak_mb(repeats), "on 10 MB": peak_mb(10)}
    return Row(f"Peak memory on {repeats:,} MB", figures, Target(1.1, "on 10 MB"), unit="MB")


def json_lines(record: Callable[[random.Random], object], size: int) -> bytes:
    chance, lines = random.Random(0), bytearray()
    while len(lines) < size:
        lines += json.dumps(record(chance), ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
    return bytes(lines)


if __name__ == "__main__":
    sys.exit(main())
