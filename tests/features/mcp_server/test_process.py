"""The server as a process: what is on its pipes, and how it ends."""

import json
import signal
import subprocess
import sys

import pytest
from conftest import PATIENCE_S

from secure_exec_cli import Cancel, Sandbox
from secure_exec_cli.mcp.server import MOST_RUNNING, MOST_WAITING

NOISY = """
import atexit, os, subprocess, sys, time

print("loading")
atexit.register(print, "leaving")

def shout() -> str:
    print("printed")
    os.write(1, b"written\\n")
    subprocess.run(["echo", "child"])
    return sys.stdin.read()

def started() -> None:
    os.write(2, b"started\\n")

def fail(text: str) -> None:
    raise ValueError(text)

def stuck() -> None:
    started()
    time.sleep(1000)
"""
SPIN = "await noisy.started({}); for (;;);"


def send(process, **message):
    process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    process.stdin.flush()


def call(process, number, code):
    send(process, id=number, method="tools/call", params={"name": "run_code", "arguments": {"code": code}})


def receive(process):
    return json.loads(process.stdout.readline())


def wait_until_started(process):
    assert b"started\n" in iter(process.stderr.readline, b"")


@pytest.fixture
def process(cli):
    process = cli.start("mcp", "--timeout", "none", "--functions", cli.write("noisy.py", NOISY))
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    send(process, id="hello", method="initialize", params=hello)
    assert receive(process)["result"]["serverInfo"]["name"] == "secure-exec"
    send(process, method="notifications/initialized")
    return process


def test_only_protocol_reaches_stdout(process):
    process.stdin.write(b"not JSON \xff\n")
    call(process, 1, "console.log('guest'); await noisy.shout({})")
    while (reply := receive(process))["id"] != 1:
        assert "error" in reply
    assert reply["result"]["structuredContent"]["value"] == ""
    stdout, stderr = process.communicate(timeout=PATIENCE_S)
    assert (process.returncode, stdout) == (0, b"")
    assert {b"loading", b"printed", b"written", b"child", b"leaving"} <= set(stderr.split())


def test_a_host_error_is_shown_to_the_operator_as_text(process):
    call(process, 1, r"await noisy.fail({ text: '\x1b[2J\n::error::forged' })")
    assert receive(process)["result"]["isError"]
    _, stderr = process.communicate(timeout=PATIENCE_S)
    assert b"ValueError: \\x1b[2J\n\\x3a:error::forged" in stderr


def test_a_cancelled_call_stops_its_vm(process):
    call(process, 1, "await noisy.started({}); setInterval(() => noisy.started({}), 1)")
    wait_until_started(process)
    send(process, method="notifications/cancelled", params={"requestId": 1})
    call(process, 2, "await new Promise((resolve) => setTimeout(resolve, 300)); await noisy.shout({})")
    assert receive(process)["id"] == 2
    call(process, 3, "await new Promise((resolve) => setTimeout(resolve, 100))")
    assert receive(process)["id"] == 3
    assert b"child\n" in iter(process.stderr.readline, b"")
    process.stdin.close()
    assert b"started" not in process.stderr.read()


def test_a_check_can_be_cancelled():
    cancel = Cancel()
    cancel.cancel()
    assert [each.code for each in Sandbox().check("1", cancel=cancel)] == ["ERR_CANCELLED"]


def test_the_queue_is_bounded(process):
    for number in range(MOST_RUNNING + MOST_WAITING + 1):
        call(process, number, "setInterval(() => {}, 1e6)")
    assert "already waiting" in receive(process)["result"]["content"][0]["text"]


@pytest.mark.parametrize("code", [SPIN, "await noisy.stuck({})"])
def test_closing_stdin_ends_a_busy_server(process, code):
    call(process, 1, code)
    wait_until_started(process)
    _, stderr = process.communicate(timeout=PATIENCE_S)
    assert (process.returncode, stderr) == (0, b"leaving\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_busy_server(process, number):
    call(process, 1, SPIN)
    wait_until_started(process)
    process.send_signal(number)
    assert (process.wait(PATIENCE_S), process.stderr.read()) == (128 + number, b"leaving\n")


def test_closing_stdout_ends_the_server(process):
    process.stdout.close()
    call(process, 1, "1")
    assert (process.wait(PATIENCE_S), process.stderr.read()) == (141, b"loading\nleaving\n")


@pytest.mark.parametrize(
    ("policy", "problem"),
    [
        ("[limit]", b"limits"),
        ('[secrets.KEY]\nfrom_file = "absent"\nhosts = ["example.com"]', b"secrets.KEY"),
    ],
)
def test_a_bad_policy_stops_the_start(cli, policy, problem):
    done = cli("mcp", "--policy", cli.write("policy.toml", policy))
    assert (done.returncode, done.stdout) == (2, b"")
    assert problem in done.stderr


def test_without_the_extra(cli):
    program = "import sys; sys.modules['mcp'] = None; from secure_exec_cli.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "mcp"], input=b"", capture_output=True, env=cli.env)
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"pip install 'mcp>=" in done.stderr
