"""A process that gevent has patched."""

import subprocess
import sys

import pytest
from conftest import PATIENCE_S


def python(cli, program, *arguments):
    prelude = "import sys\nfrom pathlib import Path\nfrom secure_exec_cli import *\n"
    command = [sys.executable, "-c", prelude + program, *arguments]
    return subprocess.run(
        command, env=cli.env, cwd=cli.folder, capture_output=True, text=True, timeout=PATIENCE_S
    )


@pytest.mark.parametrize(
    "call", ["evaluate('1 + 1')", "list(Sandbox().map([{'code': '1'}]))", "Sandbox().check('1')"]
)
def test_green_threads_are_refused_by_name(cli, call):
    done = python(cli, f"from gevent import monkey; monkey.patch_all()\n{call}")
    assert done.stderr.splitlines()[-1].startswith("secure_exec_cli.errors.UsageError: gevent has replaced")


def test_with_real_threads_gevent_is_refused_only_where_it_is_in_the_way(cli):
    program = """
from gevent import monkey; monkey.patch_all(thread=False)
print(evaluate('1 + 1', language='js').value)
evaluate('1 as 1')
"""
    done = python(cli, program)
    assert done.stdout == "2\n" and "UsageError: gevent has replaced" in done.stderr
