"""No file that a command writes may be one that it trusts or reads."""

import json
import os
import sys
from pathlib import Path

import pytest

import secure_exec_cli

FILES = {
    "top.toml": 'extends = "base.toml"',
    "base.toml": f"""
        network.ca_file = "ca.pem"
        secrets.KEY = {{ from_file = "key", hosts = ["api.example.com"] }}
        tools.t.wasm = "t.wasm"
        functions.c.f.command = ["./program", "--config=settings"]
        mcp.m = {{ command = [{json.dumps(sys.executable)}, "server.py"], tools = ["*"] }}
    """,
    **dict.fromkeys(["ca.pem", "key", "program", "settings", "server.py", "functions.py"], ""),
    "t.wasm": "\0asm\1\0\0\0",
    "a.js": "1",
    "inputs.json": "{}",
    "jobs": '{"id": 1, "code": "1"}\n',
    "cache/secure-exec/entry": "",
}
OF_THE_POLICY = ["top.toml", "base.toml", "ca.pem", "key", "t.wasm", "program", "settings", "server.py"]
RUN = "run a.js -p top.toml --functions functions.py --inputs inputs.json"
BATCH = "batch jobs -p top.toml --functions functions.py"
INSTALLED = Path(secure_exec_cli.__file__).with_name("never-written.json")


@pytest.fixture
def refuses(cli):
    for name, content in FILES.items():
        cli.write(name, content)
    (cli.folder / "program").chmod(0o755)
    cli.env["XDG_CACHE_HOME"] = str(cli.folder / "cache")

    def refuses(command, **options):
        before = sorted(cli.folder.rglob("*"))
        done = cli(*command.split(), **options)
        assert (done.returncode, done.stdout) == (2, b"")
        assert b"would overwrite" in done.stderr
        assert {name: (cli.folder / name).read_text() for name in FILES} == FILES
        assert sorted(cli.folder.rglob("*")) == before
        return done.stderr.decode()

    return refuses


@pytest.mark.parametrize("name", [*OF_THE_POLICY, "functions.py", "a.js", "inputs.json"])
def test_the_result_file_is_nothing_that_the_run_relies_on(refuses, name):
    refuses(f"{RUN} --result-file {name}")


@pytest.mark.parametrize("name", ["base.toml", "key", "functions.py", "jobs"])
@pytest.mark.parametrize("flag", ["--output", "--junit"])
def test_nor_are_the_files_of_a_batch(refuses, flag, name):
    refuses(f"{BATCH} {flag} {name}")


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(("name", "what"), [("base.toml", "policy"), ("cache/secure-exec/entry", "cache")])
def test_another_name_makes_no_difference(cli, refuses, link, name, what):
    link(cli.folder / name, cli.folder / "alias")
    assert what in refuses(f"{RUN} --result-file alias")


@pytest.mark.parametrize("flag", ["--result-file", "--suggest-policy"])
@pytest.mark.parametrize("path", ["cache/secure-exec/new", INSTALLED], ids=["cache", "installation"])
def test_no_new_file_goes_into_the_cache_or_the_installation(refuses, flag, path):
    refuses(f"{RUN} {flag} {path}")


def test_two_flags_cannot_name_one_new_file(cli, refuses):
    (cli.folder / "alias").symlink_to("new")
    assert "the same file" in refuses(f"{RUN} --result-file alias --suggest-policy new")


@pytest.mark.parametrize("command", ["run - --result-file a.js", "batch - --junit jobs"])
def test_a_file_that_is_read_through_stdin_counts(cli, refuses, command):
    with open(cli.folder / command.split()[-1]) as stdin:
        refuses(command, stdin=stdin)


def test_other_files_are_written_even_in_a_mount(cli):
    for _ in range(2):
        done = cli("eval", "7", "--mount", ".:/m:rw", "-p", cli.write("p.toml", ""), "--result-file", "out")
        assert (done.returncode, json.loads((cli.folder / "out").read_text())["value"]) == (0, 7)
