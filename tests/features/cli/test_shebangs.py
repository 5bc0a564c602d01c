"""Scripts that the kernel starts through a `#!` line."""

import json
import shlex
import subprocess

import pytest

from secure_exec_cli import Sandbox

SHOW = "console.log(JSON.stringify([process.env.GRANT ?? null, ...process.argv.slice(2)]))"
ENV = "#!/usr/bin/env -S secure-exec run"


def call(cli, flags, *arguments):
    cli.write("bin/secure-exec", f'#!/bin/sh\nexec {shlex.join(cli.command)} "$@"\n')
    cli.write("script.ts", f"{ENV} {flags}\n{SHOW}")
    for name in ("bin/secure-exec", "script.ts"):
        (cli.folder / name).chmod(0o755)
    env = {**cli.env, "PATH": f"{cli.folder}/bin"}
    return json.loads(subprocess.check_output(["./script.ts", *arguments], cwd=cli.folder, env=env))


@pytest.mark.parametrize(
    "flags", ["--env GRANT=own --", "--env GRANT=own --seed 1 --", "--env GRANT=own --\r"]
)
def test_after_two_dashes_every_argument_is_the_scripts(cli, flags):
    arguments = ["--env", "GRANT=callers", "--", "--help", "-p", ""]
    assert call(cli, flags, *arguments) == ["own", *arguments]


def test_without_them_an_argument_is_our_flag(cli):
    assert call(cli, "", "--env", "GRANT=callers") == ["callers"]


def test_a_run_ignores_the_line(cli):
    name = cli.write("script.ts", f"{ENV} --env GRANT=own --\n{SHOW}")
    assert json.loads(cli("run", name).stdout) == [None]
    assert json.loads(cli("run", name, "--env", "GRANT=callers").stdout) == ["callers"]


@pytest.mark.parametrize(
    ("line", "is_open"),
    [
        (ENV, True),
        (f"{ENV} --allow-net a.test\r", True),
        (f"{ENV} --env 'A=b -- c'", True),
        (f"{ENV} # --", True),
        (f"{ENV} --env 'A=b", True),
        (f"{ENV} --env A={'é' * 120} --", True),
        ("#! /opt/bin/secure-exec run", True),
        ("#!/usr/bin/env -Ssecure-exec run", True),
        ("#!/usr/bin/env -S -- python -m secure_exec_cli run", True),
        ("#!/usr/bin/env -S pipx run secure-exec-cli==0.1.0 run", True),
        ("#!/usr/bin/env -S uvx --from secure_exec_cli -- secure-exec run", True),
        (f"{ENV} --", False),
        (f"{ENV} -p 'my policy.toml' --  \r", False),
        (f"{ENV} -- # {'x' * 300}", False),
        ("#!/usr/bin/env node", False),
        ("#!/opt/secure-exec/bin/node", False),
        (f"// {ENV}", False),
    ],
)
def test_check_warns_of_a_line_that_leaves_the_flags_open(line, is_open):
    found = Sandbox().check(f"{line}\n{SHOW}", types=False)
    assert [(each.code, each.severity, each.line) for each in found] == [
        ("WARN_SHEBANG", "warning", 1)
    ] * is_open


def test_the_warning_is_a_finding_in_every_format(cli):
    name = cli.write("script.ts", f"{ENV}\n{SHOW}")
    for format, text in [
        ("text", b"warning WARN_SHEBANG"),
        ("github", b"::warning"),
        ("sarif", b'"warning"'),
    ]:
        done = cli("check", name, "--format", format)
        assert done.returncode == 1 and text in done.stdout
