"""Time whole processes that import a package, beside Node. Exits 1 if a target is missed.

A first run has an empty cache of compiled modules, and a second has the one that an earlier run filled.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import peers
import report
from harness import US, Contender, Row, Target, check_answer, compare
from processes import COMMAND, children_cpu_s

# Each package, a file that uses it, and what that prints.
CASES = {
    "mathjs@15.3.0": ("main.mjs", "import { evaluate } from 'mathjs'; console.log(evaluate('2 + 3'))", "5"),
    "exceljs@4.4.0": (
        "main.mjs",
        "import ExcelJS from 'exceljs'; console.log(new ExcelJS.Workbook().addWorksheet('a').name)",
        "a",
    ),
    "typescript@5.9.3": ("main.cjs", "console.log(require('typescript').version)", "5.9.3"),
    "lodash-es@4.18.1": ("main.mjs", "import { sum } from 'lodash-es'; console.log(sum([2, 3]))", "5"),
    "lodash@4.18.1": ("main.mjs", "import _ from 'lodash'; console.log(_.sum([2, 3]))", "5"),
    "zod@4.6.7": ("main.mjs", "import { z } from 'zod'; console.log(z.number().parse(5))", "5"),
}
TARGETS = {"mathjs@15.3.0": Target(1, "Node"), "exceljs@4.4.0": Target(1, "Node")}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cpu", action="store_true", help="measure CPU time, which a busy machine skews less"
    )
    parser.add_argument("--turns", type=int, default=7)
    options = parser.parse_args()
    peers.install()
    print(report.describe_machine())
    is_missed = False
    for package in CASES:
        row = measure(package, children_cpu_s if options.cpu else time.perf_counter, options.turns)
        print(report.as_text(row), flush=True)
        is_missed |= row.missed
    return int(is_missed)


def measure(package: str, clock: Callable[[], float], turns: int) -> Row:
    home, (filename, code, answer) = peers.FOLDER / package, CASES[package]
    if not (home / "node_modules").exists():
        peers.install_from_npm(package, home)
    (home / filename).write_text(code)

    def contender(name: str, command: list[str | Path], cache_of: Callable[[int], Path]) -> Contender:
        def sample(number: int) -> float:
            env = {**peers.ENVIRONMENT, "XDG_CACHE_HOME": str(cache_of(number))}
            started = clock()
            done = subprocess.run([*command, home / filename], stdout=subprocess.PIPE, text=True, env=env)
            elapsed = clock() - started
            check_answer(name, (done.returncode, done.stdout), (0, f"{answer}\n"))
            return elapsed * 1000

        return Contender(name, sample)

    with tempfile.TemporaryDirectory() as caches:
        ours: list[str | Path] = [COMMAND, "run", "--modules", home]
        contenders = [
            contender(US, ours, lambda _: Path(caches, "kept")),  # the turn that warms up fills it
            contender("its first run", ours, lambda number: Path(caches, str(number))),
            contender("with no cache", ours, lambda _: Path(os.devnull)),
            contender("Node", [peers.NODE], lambda _: Path(caches)),
        ]
        figures = compare(contenders, smoke=False, turns=turns)
    return Row(f"Second run that imports {package}", figures, TARGETS.get(package))


if __name__ == "__main__":
    sys.exit(main())
