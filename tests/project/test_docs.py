"""The manual's snippets run, and its links lead somewhere. `.ci/run` runs the README's install commands."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import tomli

import secure_exec_cli
from secure_exec_cli import Policy

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Pages whose snippets need no network, and no file that the repository lacks.
RUNNABLE = [
    "README.md",
    "docs/guide/agents.md",
    "docs/guide/functions.md",
    "docs/reference/policy.md",
    "docs/reference/python.md",
    "docs/guide/sessions.md",
]


def blocks(language):
    fence = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    found = [
        pytest.param(block, id=f"{page}-{number}")
        for page in RUNNABLE
        for number, block in enumerate(fence.findall((ROOT / page).read_text()), 1)
    ]
    assert found
    return found


@pytest.mark.parametrize("block", blocks("console"))
def test_shell_snippets(block, cli):
    define = f'function secure-exec {{ {shlex.join(cli.command)} "$@"; }}'
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, _, output = step.partition("\n")
        done = subprocess.run(
            ["bash", "-c", f"{define}; {command}"],
            input="",
            capture_output=True,
            text=True,
            cwd=ROOT,
            env=cli.env,
        )
        assert (done.returncode, done.stdout, done.stderr) == (0, output, ""), command


@pytest.mark.parametrize("block", blocks("pycon"))
def test_python_snippets(block):
    results = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(block, {}, "snippet", None, 0))
    assert results.attempted and not results.failed


@pytest.mark.parametrize("block", blocks("python"))
def test_python_programs(block, cli):
    done = subprocess.run(
        [sys.executable, "-c", block], capture_output=True, text=True, cwd=ROOT, env=cli.env
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("block", blocks("toml"))
def test_policy_snippets(block):
    assert Policy.from_dict(tomli.loads(block)) != Policy()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_python_page_names_the_whole_api():
    code = " ".join(re.findall(r"`([^`\n]+)`", (ROOT / "docs/reference/python.md").read_text()))
    members = [name for name in dir(secure_exec_cli.Sandbox) if not name.startswith("_")]
    assert {*secure_exec_cli.__all__, *members} - set(re.findall(r"\w+", code)) == set()


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []
