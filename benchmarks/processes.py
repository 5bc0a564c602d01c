"""Measures of a whole process, from its start to its exit. See docs/internals/performance.md."""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import US, Contender, Row, Target, compare, timed
from peers import DENO, ENVIRONMENT, HERE, NODE

COMMAND = Path(sys.executable).with_name("secure-exec")
RUNNERS: dict[str, tuple[str | Path, ...]] = {US: (COMMAND, "run"), "Node": (NODE,), "Deno": DENO}


def hello(smoke: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        contenders = [greeter(name, folder, *runner) for name, runner in RUNNERS.items()]
        python = process("python -c pass", sys.executable, "-c", "pass", stdout=b"")
        figures = compare([*contenders, python], smoke=smoke, turns=30)
    yield Row("Process, new TypeScript hello", figures, Target(5, python.name))


def filter_lines(smoke: bool) -> Iterator[Row]:
    size = 200_000 if smoke else 10_000_000
    with log_file(size) as (log, errors):
        contenders = [
            process(name, *runner, HERE / "filter.mjs", stdin=log, stdout=errors)
            for name, runner in RUNNERS.items()
        ]
        figures = compare(contenders, smoke=smoke, turns=7)
    yield Row(f"Process, {size / 1e6:g} MB JSON Lines filter", figures, Target(3, "Node"))


def check_types(smoke: bool) -> Iterator[Row]:
    sys.path.append(str(HERE.parent))
    from builder import typecheck

    snippet, packages = HERE / "typed.ts", typecheck.npm_packages()
    tsc = (NODE, packages / "typescript/bin/tsc", "--noEmit", "--skipLibCheck", "--module", "preserve")
    types = ("--lib", "esnext", "--target", "esnext", "--types", "node", "--typeRoots", packages / "@types")
    contenders = [
        process(US, COMMAND, "check", "--types", snippet, stdout=None),
        process("tsc", *tsc, *types, snippet, stdout=b""),
    ]
    figures = compare(contenders, smoke=smoke, turns=5)
    yield Row("Process, type check", figures, Target(1.5, "tsc"), is_headline=False)


def greeter(name: str, folder: str, *command: str | Path) -> Contender:
    def sample(number: int) -> float:
        file = Path(folder, f"hello-{number}.ts")
        file.write_text(f"const who: string = 'world {number}';\nconsole.log(`Hello, ${{who}}!`);\n")
        return process(name, *command, file, stdout=b"Hello, world %d!\n" % number).sample(0)

    return Contender(name, sample)


@contextmanager
def log_file(size: int) -> Iterator[tuple[str, bytes]]:
    """Its path, and what filter.mjs makes of it."""
    with tempfile.NamedTemporaryFile() as log:
        errors = []
        for record in _log_records():
            log.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
            if record["level"] == "error":
                errors.append('{{"id":{id},"ms":{ms}}}\n'.format_map(record))
            if log.tell() >= size:
                break
        log.flush()
        yield log.name, "".join(errors).encode()


def _log_records() -> Iterator[dict[str, object]]:
    chance = random.Random(0)
    while True:
        yield {
            "id": chance.randrange(100_000),
            "user": f"user{chance.randrange(10_000)}",
            "level": chance.choice(["debug", "info", "warn", "error"]),
            "ms": chance.uniform(1, 1000),
            "path": f"/api/v1/items/{chance.randrange(100_000)}",
            "tags": ["a", "é"],
        }


def process(name: str, *command: str | Path, stdout: bytes | None, stdin: str = os.devnull) -> Contender:
    """It must exit 0, and print `stdout` unless that is None."""

    def run(_: int) -> tuple[int, bytes | None]:
        with open(stdin, "rb") as file:
            done = subprocess.run(command, stdin=file, stdout=subprocess.PIPE, env=ENVIRONMENT)
        return done.returncode, None if stdout is None else done.stdout

    return timed(name, run, (0, stdout))


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
