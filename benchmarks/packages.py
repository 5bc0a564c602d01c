"""Measure `--with` beside npm and a module root. Both fetch lodash with the npm on PATH."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import report
from harness import US, Contender, Row, Target, check_answer, compare
from processes import COMMAND

SPEC = "lodash@4.17.21"
CODE = "require('lodash/chunk')([1, 2], 1)"


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
        Path("package.json").write_text("{}")
        ours = (COMMAND, "eval", CODE, "--with", SPEC)
        install = ("npm", "install", SPEC, "--ignore-scripts", "--no-audit", "--no-save", "--cache=npm-cache")
        first = [
            cpu_of(US, *ours, without=("cache/secure-exec/packages",)),
            cpu_of("npm install", *install, without=("node_modules", "npm-cache")),
        ]
        later = [cpu_of(US, *ours), cpu_of("--modules", COMMAND, "eval", CODE, "--modules", ".")]
        rows = [
            Row("First run, CPU time", compare(first, smoke=False, turns=3)),
            Row("Later run, CPU time", compare(later, smoke=False, turns=30), Target(1.15, "--modules")),
        ]
    print(*map(report.as_text, rows), report.describe_machine(), sep="\n")
    return int(any(row.missed for row in rows))


def cpu_of(name: str, *command: str | Path, without: tuple[str, ...] = ()) -> Contender:
    """Its children's time counts too. The folders in `without` are removed before each sample."""
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]

    def sample(_: int) -> float:
        for folder in without:
            shutil.rmtree(folder, ignore_errors=True)
        _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ, file_actions=quiet), 0)
        check_answer(name, status, 0)
        return (usage.ru_utime + usage.ru_stime) * 1000

    return Contender(name, sample)


if __name__ == "__main__":
    sys.exit(main())
