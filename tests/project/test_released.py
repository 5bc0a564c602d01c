"""What a user of release 27d7057 has written or stored still works. See released/README.md."""

import json
import os
import runpy
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.wasi import build_tool

from secure_exec_cli import Policy, Sandbox

RELEASED = Path(__file__).with_name("released")
ADDED_FIELD = "isolation"  # of a result, since that release
GREET = '#include <stdio.h>\nint main(int count, char **words) { printf("Hello, %s", words[1]); }'


def test_a_program_that_uses_the_whole_api(capsys):
    runpy.run_path(str(RELEASED / "program.py"))
    printed = capsys.readouterr().out.replace(f"{ADDED_FIELD!r}, ", "")
    assert printed == (RELEASED / "program.txt").read_text(encoding="utf-8")


@pytest.fixture
def api(fence):
    return fence.serve("api.example", certificate_for="api.example")


@pytest.fixture
def folder(tmp_path, api):
    """The policy's folder, with the files that cannot be stored."""
    folder = shutil.copytree(RELEASED / "policy", tmp_path.resolve() / "policy")
    shutil.copy(api.ca_file, folder / "ca.pem")
    shutil.copy(build_tool(GREET), folder / "greet.wasm")
    (folder / "out").mkdir()
    return folder


def test_a_policy_with_every_key_means_the_same(cli, folder):
    shown = cli("policy", "show", folder / "policy.toml", "--json").stdout.decode()
    assert json.loads(shown.replace(str(folder), "FOLDER")) == json.loads((folder / "shown.json").read_text())


def test_a_policy_with_every_key_grants_the_same(folder, fence, api, monkeypatch):
    fence.serve("db.inside.example", address="10.0.0.7")
    monkeypatch.setenv("RELEASED_TOKEN", "made-up-env-token")
    monkeypatch.setenv("RELEASED_NAME", "Ada")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    with Sandbox(Policy.load(folder / "policy.toml")) as sandbox:
        result = sandbox.execute(folder / "snippet.ts")
    assert (result.error, result.value) == (None, json.loads((folder / "value.json").read_text()))
    (request,) = api.received
    assert (request.header("one"), request.header("two")) == ("made-up-env-token", "made-up-file-token")
    assert (folder / "out/copy.csv").read_text() == "a,b\n"


def test_a_half_finished_batch_resumes(cli):
    shutil.copytree(RELEASED / "batch", cli.folder, dirs_exist_ok=True)
    *whole, torn = (RELEASED / "batch/results.jsonl").read_bytes().split(b"\n")
    assert torn.startswith(b'{"id":"torn"')

    done = cli("batch", "jobs.jsonl", "--output", "results.jsonl", "--resume", "--junit", "report.xml")
    assert (done.returncode, done.stdout) == (1, b"")
    assert b" passed, 2 wrong answer" in done.stderr.splitlines()[-1]
    lines = (cli.folder / "results.jsonl").read_bytes().splitlines()
    assert lines[: len(whole)] == whole
    results = [json.loads(line) for line in lines]
    assert [(each["id"], each["passed"], each.get("value")) for each in results[len(whole) :]] == [
        ("torn", True, "in"),
        ("file", True, 42),
        ("exits", True, None),
        ("right", False, 1),
    ]
    assert results[-1].keys() == results[1].keys() | {ADDED_FIELD}
    totals = ElementTree.parse(cli.folder / "report.xml").getroot().attrib
    assert (totals["tests"], totals["failures"], totals["errors"]) == ("9", "4", "1")
