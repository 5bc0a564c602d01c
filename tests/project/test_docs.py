"""The manual's examples run, its links resolve, and its generated tables are current.

Each page runs in a scratch folder of its own, which has the clone's examples/ and policies/.

- A block whose first line is a comment with a file's name is saved under that name. Another must use it.
- `console` blocks run in one shell. Each command must exit 0 and print what is shown; `...` is any text.
  A `jq` command is left out on a machine that has no jq. `.ci/run` gets one.
- `pycon` blocks run as one doctest, `python` blocks as programs, and `toml` blocks load as policies,
  or as answers if they are named answers.toml.
- `json` must parse. `text` is for diagrams.
- A page that fetches packages gets a registry on loopback, with small stand-ins for them.
- Any other block needs `<!-- not run: why -->` on the line above it, and counts in `NOT_RUN`.
"""

import contextlib
import doctest
import json
import os
import re
import runpy
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest
from support.deadlines import PATIENT
from support.registry import Registry, user_of
from support.wasi import build_tool

import secure_exec_cli
from secure_exec_cli import Policy

pytestmark = pytest.mark.isolation(None)  # the manual shows what a user gets

ROOT = Path(__file__).parents[2]
PAGES = sorted(str(page.relative_to(ROOT)) for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
NOT_RUN = {"README.md": 2, "docs/guide/ask.md": 1, "docs/guide/batches.md": 1, "docs/guide/tools.md": 1}

FENCE = re.compile(r"^(<!-- not run: .+? -->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
MANUAL_PORT = "18000"  # as wide as the free port that replaces it, so that tables line up
PATIENCE_S = 120

# Loaded by each Python that a page starts, so that even a wrong example contacts no other host.
LOOPBACK_ONLY = """
import sys

def refuse(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1"):
        raise RuntimeError(f"An example looked up {arguments[0]}")
    if event == "socket.connect" and arguments[1][0] != "127.0.0.1":
        raise RuntimeError(f"An example connected to {arguments[1]}")

sys.addaudithook(refuse)
"""


class Block(NamedTuple):
    is_marked: bool
    language: str
    code: str

    @property
    def filename(self):
        named = re.match(r"(?://|#) ([\w.-]+\.\w+)\n", self.code)
        return named and named[1]


def read(page):
    return (ROOT / page).read_text("utf-8")


def blocks_in(text):
    return [Block(bool(mark), language, code) for mark, language, code in FENCE.findall(text)]


def prose_of(page):
    return FENCE.sub("", read(page))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_in(read(page))])
def test_the_examples_run(page, cli, request):
    if any(re.search(r"--with |install -p", block.code) for block in blocks_in(read(page))):
        request.getfixturevalue("stand_in_packages")
    check_examples(read(page), cli)


@pytest.fixture
def stand_in_packages(cli, tmp_path_factory):
    registry = Registry()
    chunk = "module.exports = (a, n) => a.flatMap((_, i) => (i % n ? [] : [a.slice(i, i + n)]))"
    registry.publish("lodash@4.0.0", {"index.js": "exports.chunk = require('./chunk')", "chunk.js": chunk})
    registry.publish("zod@4.0.0", {"index.js": "exports.z = { string: () => ({ parse: String }) }"})
    user = user_of(registry, tmp_path_factory.mktemp("user"), cli.env)
    cli.env = user | {"PATH": cli.env["PATH"], "npm_config_registry": registry.url}
    yield
    registry.stop()


@pytest.mark.parametrize(
    "text",
    [
        "```console\n$ echo 1\n2\n```",
        "```console\n$ false\n```",
        "```console\n$ exit 0\n$ true\n```",
        "```pycon\n>>> 1\n2\n```",
        "```python\nassert False\n```",
        "```python\nimport socket; socket.getaddrinfo('localhost', 80)\n```",
        "```js\n// unused.js\n```",
        "```sh\ntrue\n```",
        "```text\nsecure-exec run job.ts\n```",
    ],
)
def test_a_wrong_example_is_noticed(text, cli):
    with pytest.raises(AssertionError):
        check_examples(text, cli)


def check_examples(text, cli):
    port = free_port()
    blocks = [block for block in blocks_in(text.replace(MANUAL_PORT, port)) if not block.is_marked]
    for name in ("examples", "policies"):
        shutil.copytree(ROOT / name, cli.folder / name)
    if "-o lines.wasm" in text:
        shutil.copy(build_tool(read("examples/tool/lines.c")), cli.folder / "lines.wasm")

    steps = []
    for block in blocks:
        if block.filename:
            cli.write(block.filename, block.code)
            assert any(block.filename in other.code for other in blocks if other != block), "Nothing uses it"
        elif block.language == "console":
            steps += STEP.findall(block.code)
        elif block.language == "python":
            steps.append((f"python3 -c {shlex.quote(block.code)}", ""))
        elif block.language == "json":
            json.loads(block.code)
        elif block.language == "text":
            assert not re.search(r"^(\$|secure-exec|python3?) ", block.code, re.MULTILINE), block.code
        else:
            assert block.language in ("pycon", "toml"), f"This block cannot run:\n{block.code}"
    if session := "\n".join(block.code for block in blocks if block.language == "pycon"):
        steps.append((f"python3 -m doctest {cli.write('session.txt', session)}", ""))

    if not shutil.which("jq"):
        steps = [step for step in steps if not step[0].startswith("jq ")]

    places_a_limit = re.search(r"\(limits\.\w+\)\n  --> ", text)
    startup = LOOPBACK_ONLY + (PATIENT if places_a_limit else "")
    answers = run_in_one_shell([command for command, _ in steps], cli, port, startup)
    assert len(answers) == len(steps)
    for (command, shown), (printed, status) in zip(steps, answers, strict=True):
        is_as_shown = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
        assert is_as_shown and status == "0", f"$ {command}\n{printed}[exit {status}]"

    for block in blocks:  # last, since a command may make a folder that a policy names
        if block.filename == "answers.toml":
            assert secure_exec_cli.evaluate("1", answers=cli.folder / block.filename).complete
        elif block.language == "toml":
            assert Policy.from_dict(tomllib.loads(block.code), base=cli.folder) != Policy()


def run_in_one_shell(commands, cli, port, startup):
    """What each command printed on both streams, and its exit status."""
    script = [f'function secure-exec {{ {shlex.join(cli.command)} "$@"; }}']
    for command in commands:
        script.append(command)
        if command.endswith("&"):  # a server, which a reader would give a moment to start
            script.append(f"until (: </dev/tcp/127.0.0.1/{port}) 2>/dev/null; do sleep 0.05; done")
        script.append(r"printf '\0%d\0' $?")

    guard = cli.folder / cli.write("guard/sitecustomize.py", startup)
    env = dict(cli.env)
    for name, folder in (("PATH", Path(sys.executable).parent), ("PYTHONPATH", guard.parent)):
        env[name] = os.pathsep.join(filter(None, (str(folder), env.get(name))))
    with subprocess.Popen(
        ["bash", "-c", "\n".join(script)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        cwd=cli.folder,
        env=env,
        start_new_session=True,
    ) as shell:
        try:
            return re.findall(r"([^\0]*)\0(\d+)\0", shell.communicate(timeout=PATIENCE_S)[0])
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(shell.pid, signal.SIGKILL)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


def test_each_one_liner_is_shown_to_print_what_its_peer_does():
    _, *pairs = (STEP.findall(block.code) for block in blocks_in(read("docs/guide/one-liners.md")))
    assert len(pairs) >= 15
    for (ours, printed), (theirs, expected) in pairs:
        assert ours.startswith("secure-exec ") and theirs.startswith(("jq ", "awk "))
        assert printed == expected != "" and "..." not in printed


def test_few_examples_do_not_run():
    assert Counter(page for page in PAGES for block in blocks_in(read(page)) if block.is_marked) == NOT_RUN
    assert [page for page in PAGES if "```" in prose_of(page)] == []  # an indented block would be missed


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    broken = []
    for path, anchor in links_of(page):
        if not path.exists() or (anchor and anchor not in anchors_of(path)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def links_of(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    here = ROOT / page
    return [((here.parent / path if path else here).resolve(), anchor) for path, anchor in targets]


def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_links_to_every_page():
    linked = {path for path, _ in links_of("README.md")}
    assert [page for page in PAGES if (ROOT / page).resolve() not in linked] == ["README.md"]


def test_the_pages_that_other_files_name_exist():
    folders = ("benchmarks", "builder", "engine", "examples", "policies", "secure_exec_cli")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*")]
    texts = [file.read_text("utf-8") for file in files if file.suffix in (".py", ".toml", ".c", ".h")]
    named = set(re.findall(r"(?<![\w/])docs/[\w/-]+\.md", "\n".join(texts)))
    assert named and named <= set(PAGES)


def test_the_generated_tables_are_current():
    pages = runpy.run_path(str(ROOT / "docs/generate.py"))["current_pages"]()
    assert {page: read(page) for page in pages} == pages, "Run python docs/generate.py"


def test_the_python_reference_names_the_whole_api():
    code = " ".join(re.findall(r"`([^`\n]+)`", read("docs/reference/python.md")))
    members = [name for name in dir(secure_exec_cli.Sandbox) if not name.startswith("_")]
    assert {*secure_exec_cli.__all__, *members} - set(re.findall(r"\w+", code)) == set()
