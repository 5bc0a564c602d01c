"""The package is not on PyPI, so nothing may install it by name: anyone could register that name."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def texts(*patterns):
    return {path: path.read_text(encoding="utf-8") for pattern in patterns for path in ROOT.glob(pattern)}


def test_nothing_installs_it_by_name():
    files = texts("*.md", "docs/**/*.md", "examples/*.*", ".github/**/*.yml", "secure_exec_cli/**/*.py")
    by_name = r"""(install|add|uvx|pipx run)( -\S+)* ['"]?secure.exec.cli"""
    assert [path.name for path, text in files.items() if re.search(by_name, text)] == []


def test_each_hint_names_what_an_extra_needs():
    source = "".join(texts("secure_exec_cli/**/*.py").values())
    extras = PROJECT["optional-dependencies"]
    hinted = set(re.findall(r"pip install '([^'.][^']*)'", source))
    assert hinted == {*extras["cluster"], *extras["mcp"], *extras["npm"]}


def test_the_metadata_has_a_readme():
    assert (ROOT / PROJECT["readme"]).is_file()


@pytest.mark.parametrize(
    ("system", "machine", "newest"),
    [("darwin", "x86_64", "48.0.1"), ("darwin", "arm64", "51.0.1"), ("linux", "x86_64", "51.0.1")],
)
def test_each_machine_gets_a_cryptography_that_has_a_wheel_for_it(system, machine, newest):
    versions = ["48.0.1", "49.0.0", "51.0.1"]
    for needed in map(Requirement, PROJECT["dependencies"]):
        applies = not needed.marker or needed.marker.evaluate(
            {"sys_platform": system, "platform_machine": machine}
        )
        if needed.name == "cryptography" and applies:
            versions = list(needed.specifier.filter(versions))
    assert versions[-1] == newest
