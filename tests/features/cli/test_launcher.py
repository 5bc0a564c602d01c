"""The launcher must read a command line exactly as Typer does, or leave it to Typer."""

import random
from pathlib import Path

import pytest
import typer

from secure_exec_cli.cli import launcher
from secure_exec_cli.cli.app import make_app
from secure_exec_cli.cli.commands import run as run_command

COMMAND = typer.main.get_command(make_app())
OPTIONS = [*launcher.SWITCHES, *launcher.SINGLE, *launcher.REPEATED]
ODDITIES = [
    "--",
    "-",
    "",
    "-x",
    "--help",
    "-h",
    "--time",
    "-pfile",
    "-p=file",
    "--json=1",
    "--env=",
    "-1",
    "---",
]
WORDS = ["a.ts", "1s", "A=b=c", "run", "two words", "é", "--policy=p.toml", "--input=a=1", "--env=--json"]


@pytest.fixture
def read_with_typer(monkeypatch):
    seen = []
    monkeypatch.setattr(run_command, "perform", lambda invocation: seen.append(invocation) or 0)

    def read(arguments):
        COMMAND.main(arguments, standalone_mode=False)
        return seen.pop()

    return read


@pytest.mark.parametrize("variable", ["", "from-env.toml"])
def test_both_read_random_command_lines_alike(read_with_typer, monkeypatch, variable):
    monkeypatch.setenv("SECURE_EXEC_POLICY", variable)
    rng, compared = random.Random(variable), 0
    for _ in range(1500):
        arguments = [rng.choice(["run", "eval"])]
        arguments += rng.choices(OPTIONS + ODDITIES + WORDS * 3, k=rng.randint(0, 7))
        if invocation := launcher.parse(arguments):
            assert invocation == read_with_typer(arguments), arguments
            compared += 1
    assert compared > 300


@pytest.mark.parametrize("option", OPTIONS)
def test_both_know_each_option(read_with_typer, option):
    arguments = ["run", "a.ts", option, "value", "--", "--json"]
    assert launcher.parse(arguments) == read_with_typer(arguments)


SLOW_TO_IMPORT = {
    *("ada_url", "cryptography", "pydantic", "rich", "typer", "ssl", "wasmtime"),
    *("asyncio", "dataclasses", "decimal", "hashlib", "inspect", "ipaddress", "logging", "pathlib"),
    *("json", "random", "shutil", "signal", "socket", "subprocess", "tempfile", "traceback"),
    *(
        f"secure_exec_cli.{name}"
        for name in ("advice", "batch", "session", "compiler.fixups.tokens", "ops.values")
    ),
    *(f"secure_exec_cli.gates.{name}" for name in ("files", "functions", "modules", "net", "tools")),
    "secure_exec_cli.policy.commands",
}
ONLY_IN_THE_WORKER = {
    "ctypes",
    *(f"secure_exec_cli.{name}" for name in ("compiler", "compute", "vm", "worker")),
}
ONLY_FOR_A_POLICY = {"tomli", "secure_exec_cli.policy.grants", "secure_exec_cli.policy.network"}
DEFAULT_POLICY = Path(__file__).parents[3] / "policies" / "default.toml"


def imported_by(done):
    names = [line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()]
    return set(names[names.index("site") :])  # an installation may load anything before that


@pytest.mark.parametrize("options", [[], ["--timeout", "20s"], ["--policy", str(DEFAULT_POLICY)]])
def test_a_plain_run_imports_nothing_slow(cli, isolation, options):
    script = cli.write("hello.ts", "console.log('hello' as string)")
    done = cli("run", script, *options, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = imported_by(done)
    assert done.stdout == b"hello\n"
    assert "secure_exec_cli.cli.launcher" in imported
    assert not imported & SLOW_TO_IMPORT
    assert "--policy" in options or not imported & ONLY_FOR_A_POLICY
    assert isolation.command == "none" or not imported & ONLY_IN_THE_WORKER


@pytest.mark.isolation("none")
def test_a_plain_run_imports_nothing_slow_beside_the_vm(cli):
    """A worker does not report its imports, so the same code is watched in the caller."""
    done = cli("run", cli.write("hello.ts", "0 as number"), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "secure_exec_cli.vm" in imported_by(done)
    assert not imported_by(done) & SLOW_TO_IMPORT


@pytest.mark.parametrize("option", ["--version", "--help"])
def test_the_version_and_the_list_of_commands_need_no_command(cli, option):
    done = cli(option, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = imported_by(done)
    assert (done.returncode, "typer" in imported) == (0, True)
    assert not imported & {"secure_exec_cli.cli.options", "secure_exec_cli.policy.policy"}


def test_a_command_is_listed_alike_whether_or_not_it_is_imported():
    def listing(group):
        return [(name, command.help) for name, command in group.commands.items()]

    assert listing(typer.main.get_command(make_app([]))) == listing(COMMAND)


def test_a_command_is_found_after_two_dashes(cli):
    assert cli("--", "eval", "6 * 7").stdout == b"42\n"


def test_the_shell_can_complete_an_option(cli):
    shell = {
        "_SECURE_EXEC_COMPLETE": "complete_bash",
        "COMP_WORDS": "secure-exec batch --res",
        "COMP_CWORD": "2",
    }
    assert cli(env=shell).stdout.split() == [b"--resume"]
