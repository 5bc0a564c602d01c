"""Measure what confinement adds to the start of a worker and of esbuild. Exits 1 if either grows by much."""

import os
import subprocess
import sys

import report
from harness import Contender, compare
from processes import children_cpu_s

from secure_exec_cli.system.assets import PACKAGE, asset_path

MOST_RATIO = 1.2
WORKER = f"""
import sys
sys.path.append({os.path.dirname(PACKAGE)!r})
from secure_exec_cli.worker.confinement import confine
"""


def main() -> int:
    if sys.platform != "linux":
        sys.exit("Only Linux has seccomp and Landlock")
    python, esbuild = [sys.executable, "-I", "-S", "-c"], [asset_path("esbuild"), "--version"]
    pairs = {
        "Python, with imports": ([*python, WORKER], [*python, f"{WORKER}confine([{PACKAGE!r}])"]),
        "Python, with no files": ([*python, WORKER], [*python, f"{WORKER}confine(None)"]),
        "esbuild": (esbuild, [asset_path("confined"), *esbuild]),
    }
    ratios = []
    for name, (free, confined) in pairs.items():
        figures = compare([start("free", free), start("confined", confined)], smoke=False, turns=100)
        before, after = figures["free"].median, figures["confined"].median
        ratios.append(after / before)
        print(f"{name}: {after - before:.2f} ms more CPU than {before:.1f} ms, or {ratios[-1]:.2f}x")
    print(report.describe_machine())
    return int(max(ratios) > MOST_RATIO)


def start(name: str, command: list[str]) -> Contender:
    def sample(_: int) -> float:
        before = children_cpu_s()
        subprocess.run(command, env={}, capture_output=True, check=True)
        return (children_cpu_s() - before) * 1000

    return Contender(name, sample)


if __name__ == "__main__":
    sys.exit(main())
