"""docs/security/audit.md must stay true of the code."""

import re
from pathlib import Path

import secure_exec_cli

PACKAGE = Path(secure_exec_cli.__file__).parent
PAGE = (Path(__file__).parents[2] / "docs/security/audit.md").read_text()


def named_in(text):
    rows = "\n".join(line for line in text.splitlines() if line.startswith("|"))
    return re.findall(r"`([\w./]+(?:\.py|/))`", rows)


def test_the_first_step_is_short():
    first_step = re.search(r"## 1\..*?(?=## 2\.)", PAGE, re.DOTALL)[0]
    lines = sum(len((PACKAGE / name).read_text().splitlines()) for name in named_in(first_step))
    assert 0 < lines <= 3500


def test_each_name_exists_and_stands_once():
    names = named_in(PAGE)
    assert [name for name in names if not (PACKAGE / name).exists() or names.count(name) > 1] == []


def test_every_file_is_covered():
    """The top folder stands only for its own files, so a new folder needs a row."""
    names = set(named_in(PAGE))
    files = [path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py") if path.name != "__init__.py"]
    homes = {
        file: {str(file), *(f"{folder}/" for folder in file.parents[:-1] or file.parents)} for file in files
    }
    assert [file for file in files if names.isdisjoint(homes[file])] == []
