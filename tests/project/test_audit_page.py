"""docs/security/audit.md must stay true of the code."""

import re
from collections import Counter
from pathlib import Path

import pytest

import secure_exec_cli

PACKAGE = Path(secure_exec_cli.__file__).parent
PROJECT = Path(__file__).parents[2]
PAGE = (PROJECT / "docs/security/audit.md").read_text()
CONFINE = "../confine/"


def named_in(text):
    rows = "\n".join(line for line in text.splitlines() if line.startswith("|"))
    return re.findall(r"`([\w./]+(?:\.py|/))`", rows)


# The number of the step that names each path. What may be skipped comes last.
STEPS = {name: step for step, text in enumerate(PAGE.split("\n## ")) for name in named_in(text)}
FILES = [path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py") if path.name != "__init__.py"]


def step_of(file):
    """The top folder stands only for its own files, so a new folder needs a row."""
    homes = [str(file), *(f"{folder}/" for folder in file.parents[:-1] or file.parents)]
    return next((STEPS[home] for home in homes if home in STEPS), None)


def lines_in(*steps):
    counts = Counter()
    for file in FILES:
        counts[step_of(file)] += len((PACKAGE / file).read_text().splitlines())
    for file in (PROJECT / "confine").iterdir():
        counts[STEPS[CONFINE]] += len(file.read_text().splitlines())
    return sum(counts[step] for step in steps)


def test_what_is_trusted_is_short():
    assert 0 < lines_in(1) <= 3500
    assert lines_in(1, 2, 3) < 9000


def test_the_counts_are_true():
    rows = re.findall(r"^\| (\d)(?: to (\d))? \|.*\| \**([\d,]+)\** \|$", PAGE, re.MULTILINE)
    stated = [int(count.replace(",", "")) for _, _, count in rows]
    counted = [lines_in(*range(int(first), int(last or first) + 1)) for first, last, _ in rows]
    assert len(rows) == 4 and stated == pytest.approx(counted, rel=0.03)


def test_each_name_exists_and_stands_once():
    names = [name for name in named_in(PAGE) if name != CONFINE]
    assert [name for name in names if not (PACKAGE / name).exists() or names.count(name) > 1] == []


def test_every_file_is_covered():
    assert [file for file in FILES if step_of(file) is None] == []
