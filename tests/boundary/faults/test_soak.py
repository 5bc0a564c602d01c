import subprocess
import sys
from pathlib import Path

import pytest

SOAK = Path(__file__).parents[3] / "benchmarks/soak.py"


@pytest.mark.parametrize(("isolation", "runs"), [("none", 1000), ("process", 400)])
def test_a_short_soak_finds_no_fault(cli, isolation, runs):
    command = [sys.executable, SOAK, f"--runs={runs}", f"--isolation={isolation}"]
    done = subprocess.run(command, env=cli.env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert ("\n0 workers were killed" in done.stdout) == (isolation == "none")
