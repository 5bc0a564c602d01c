"""A process that gevent has patched runs snippets in the worker, and its other greenlets go on meanwhile."""

import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import PATIENCE_S
from support.wasi import build_tool

PROGRAM = Path(__file__).with_name("under_gevent.py")
CASES = re.findall(r"^def (case_\w+)", PROGRAM.read_text(), re.MULTILINE)
IMPORT = "from secure_exec_cli import *"


def python(cli, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, env=cli.env, cwd=cli.folder, capture_output=True, text=True, timeout=PATIENCE_S
    )


def answer_slowly(handler):
    handler.start_chunks()
    for chunk in (b"one ", b"two", b""):
        time.sleep(0.01)
        handler.send_chunk(chunk)


@pytest.mark.parametrize(
    ("patching", "cases"),
    [("green threads", CASES), ("real threads", CASES), ("green threads, late", CASES[:2])],
    ids=["green threads", "real threads", "patched after a run"],
)
def test_all_of_it_works_through_the_worker(cli, fence, patching, cases):
    server = fence.serve(certificate_for="127.0.0.1")
    server.routes["/slowly"] = answer_slowly
    tool = build_tool('#include <stdio.h>\nint main() { puts("from a tool"); }')
    done = python(cli, PROGRAM, patching, server.url, server.ca_file, tool, *cases)
    assert not done.stderr, done.stderr
    assert done.stdout.split() == cases


@pytest.mark.parametrize(
    "call", ["evaluate('1 + 1')", "Sandbox().session().evaluate('1')", "Sandbox().check('1')"]
)
def test_green_threads_without_the_worker_are_refused_with_the_cure(cli, call):
    done = python(cli, "-c", f"from gevent import monkey; monkey.patch_all()\n{IMPORT}\n{call}")
    refusal = done.stderr.splitlines()[-1]
    assert "UsageError: gevent has replaced" in refusal and 'isolation="process"' in refusal


def test_a_batch_needs_no_worker_since_its_jobs_run_in_other_processes(cli):
    call = "print([result.value for result in Sandbox().map([{'code': '6 * 7'}], workers=1)])"
    done = python(cli, "-c", f"from gevent import monkey; monkey.patch_all()\n{IMPORT}\n{call}")
    assert (done.stdout, done.stderr) == ("[42]\n", "")


def test_real_threads_need_no_worker(cli):
    patch = "from gevent import monkey; monkey.patch_all(thread=False)"
    done = python(cli, "-c", f"{patch}\n{IMPORT}\nprint(evaluate('1 as 1').value)")
    assert (done.stdout, done.stderr) == ("1\n", "")
