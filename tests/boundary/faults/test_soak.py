import subprocess
import sys
from pathlib import Path

SOAK = Path(__file__).parents[3] / "benchmarks/soak.py"


def test_a_short_soak_finds_no_fault(cli):
    done = subprocess.run(
        [sys.executable, SOAK, "--runs", "1000"], env=cli.env, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
