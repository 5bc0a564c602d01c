"""Fails unless the tests took 95% of the branches in each part that decides access. Takes a JSON report."""

import json
import sys
from pathlib import Path

PARTS = ("boundary/", "gates/", "policy/", "budget.py")
LEAST = 0.95

files = json.loads(Path(sys.argv[1]).read_text())["files"]
shares = []
for part in PARTS:
    summaries = [file["summary"] for name, file in files.items() if f"secure_exec_cli/{part}" in name]
    taken, total = (sum(each[key] for each in summaries) for key in ("covered_branches", "num_branches"))
    shares.append(taken / total)
    print(f"{part} {taken} of {total} branches, {shares[-1]:.1%}")
if min(shares) < LEAST:
    sys.exit(f"Under {LEAST:.0%}. To see what is missing: pytest -n auto --cov --cov-report=term-missing")
