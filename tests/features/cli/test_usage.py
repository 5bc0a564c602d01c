"""Help, completion, files as editors save them, and mistakes."""

import os

import pytest

RAN = "console.log('it ran')"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("launch a.ts", "No such command"),
        ("run", "Missing argument"),
        ("run a.ts --timeuot 1s", "--timeout"),
        ("run a.ts --timeout", "requires an argument"),
        ("run missing.ts", "missing.ts"),
        ("run folder", "folder"),
        ("run a.ts --timeout 5", "--timeout"),
        ("run a.ts --memory lots", "--memory"),
        ("run a.ts --allow-net *", "--allow-net"),
        ("run a.ts --env =1", "--env"),
        ("run a.ts --policy missing.toml", "missing.toml"),
        ("run a.ts --policy=", "policy"),
        ("run a.ts --json --events", "choose one"),
        ("run a.ts --input count", "NAME=JSON"),
        ("run a.ts --input name=Ada", "--input 'name=\"text\"'"),
        ("run a.ts --input n=NaN", "NaN"),
        ("run a.ts --input n=1e999", "too large"),
        ("run a.ts --inputs missing.json", "missing.json"),
        ("run a.ts --inputs list.json", "JSON object"),
        ("run a.ts --inputs deep.json", "nested too deeply"),
        ("run a.ts --inputs a.ts", "line 1, column 1"),
        ("run a.ts --inputs /dev/zero --memory 8MiB", "memory limit"),
        ("run - --inputs -", "both come from stdin"),
        ("run a.ts --result-file missing/result.json", "No such file or directory"),
        ("run a.ts --result-file folder", "Is a directory"),
        ("run a.ts --result-file ./a.ts", "would overwrite"),
        ("run a.ts --result-file -", "--json"),
    ],
)
def test_bad_usage_names_its_cause_and_runs_nothing(cli, arguments, cause):
    cli.write("a.ts", RAN)
    cli.write("folder/a.ts", RAN)
    cli.write("list.json", "[]")
    cli.write("deep.json", "[" * 200_000)
    done = cli(*arguments.split(), input=RAN.encode(), env={"NO_COLOR": "1"})
    assert (done.returncode, done.stdout) == (2, b"")
    assert cause in done.stderr.decode()
    assert b"Traceback" not in done.stderr


def test_a_source_cannot_come_from_a_closed_stdin(cli):
    done = cli("run", "-", preexec_fn=lambda: os.close(0))
    assert done.returncode == 2
    assert b"closed" in done.stderr


@pytest.mark.parametrize("name", ["a.ts", "a.js", "a.mjs", "-"])
def test_files_may_have_a_bom_and_crlf(cli, name):
    def as_saved(*lines):
        return ("\ufeff" + "\r\n".join(lines) + "\r\n").encode()

    source = as_saved("#!/usr/bin/env node", "console.log(process.env.MODE, inputs.n, `a", "b`)", "  null.x")
    cli.write(name, source)
    cli.write("p.toml", as_saved("[env]", "set = { MODE = 'test' }"))
    cli.write("i.json", as_saved('{"n":', "7}"))
    done = cli("run", name, "-p", "p.toml", "--inputs", "i.json", input=source)
    assert (done.returncode, done.stdout) == (1, b"test 7 a\nb\n")
    assert b":4:" in done.stderr
    assert b"\\r" not in done.stderr


def test_names_and_arguments_need_not_be_utf8(cli):
    done = cli("eval", "process.argv.slice(2)", "--", b"caf\xe9")
    assert done.stdout == b'["caf\\ufffd"]\n'
    assert cli("run", b"caf\xe9.ts").returncode == 2


@pytest.mark.parametrize("command", ["run", "eval"])
def test_help_shows_the_options_and_examples(cli, command):
    done = cli(command, "--help")
    assert done.returncode == 0
    for text in ("--policy", "SECURE_EXEC_POLICY", "NAME[=VALUE]", "ARG...", f"secure-exec {command} "):
        assert text in done.stdout.decode()


def test_no_color_outranks_a_ci_that_forces_colour(cli):
    assert b"\x1b" in cli("--help", env={"GITHUB_ACTIONS": "true", "TERM": "xterm"}).stdout
    assert b"\x1b" not in cli("--help", env={"GITHUB_ACTIONS": "true", "NO_COLOR": "1"}).stdout


def test_version(cli):
    done = cli("--version")
    assert done.returncode == 0
    assert done.stdout.startswith(b"secure-exec ")


def test_the_shell_can_complete_an_option(cli):
    request = {
        "_SECURE_EXEC_COMPLETE": "complete_bash",
        "COMP_WORDS": "secure-exec run --ti",
        "COMP_CWORD": "2",
    }
    assert cli(env=request).stdout == b"--timeout\n"
