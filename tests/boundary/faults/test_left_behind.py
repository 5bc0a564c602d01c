"""No child outlives the host, however that ends, and none holds a descriptor of the caller's."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest
from support.deadlines import until

from secure_exec_cli import Policy, Sandbox, evaluate

PRELUDE = """
import sys
from secure_exec_cli import Policy, Sandbox, evaluate
def sandbox(section, entry):
    return Sandbox(Policy.from_dict({section: {"host": entry}}))
"""
# Each starts a child that is busy, or that pays no heed to its input. The number is how many
# processes there are beside the worker.
WORK = {
    "idle esbuild": (1, "(kept := Sandbox()).evaluate('1 as 1'); sys.stdin.read()"),
    "busy esbuild": (
        1,
        "evaluate('{' * 100_000 + '}' * 100_000, policy=Policy().with_overrides(memory='none'))",
    ),
    "crypto": (1, "evaluate('require(`crypto`).pbkdf2Sync(`a`, `b`, 2e9, 64, `sha512`)', language='js')"),
    "command and its child": (
        2,
        "sandbox('functions', {'f': {'command': ['sh', '-c', 'sleep 100; true']}})"
        ".evaluate('await host.f()', language='js')",
    ),
    "MCP server": (
        1,
        "sandbox('mcp', {'command': ['sleep', '100'], 'tools': ['f']})"
        ".evaluate('await host.f()', language='js')",
    ),
    "batch worker and its esbuild": (2, "list(Sandbox().map([{'code': 'for (;;);'}], workers=1))"),
}
WITHOUT_LINUX = "import fcntl; fcntl.F_SETSIG = -1\n"  # as on macOS, a shell must then keep watch


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize(
    ("setup", "work"),
    [*(pytest.param("", work, id=work) for work in WORK), (WITHOUT_LINUX, "command and its child")],
)
def test_children_die_when_the_host_is_killed(cli, isolation, setup, work):
    count, code = WORK[work]
    has_worker = isolation.library == "process" and work != "MCP server"  # which starts before any run
    count += has_worker + bool(setup) * (1 + has_worker)  # a shell watches each group
    command = [sys.executable, "-c", setup + PRELUDE + code]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=cli.env, cwd=cli.folder) as host:
        try:
            family = psutil.Process(host.pid).children
            until(lambda: len(family(recursive=True)) >= count)
            time.sleep(0.2)  # past the moment between starting a child and tying it to us
            children = family(recursive=True)
        finally:
            host.kill()
    assert host.returncode == -signal.SIGKILL
    assert len(children) >= count
    give_up_at = time.monotonic() + 5  # far less than any of them would work for
    until(lambda: not any(map(is_running, children)) or time.monotonic() > give_up_at)
    assert [child for child in children if is_running(child)] == []


@pytest.mark.parametrize("work", ["esbuild", "command"])
def test_a_child_gets_no_socket_of_the_callers(work):
    sandbox = Sandbox()
    sandbox._backend.esbuild.close()  # which may be shared, and already running
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.set_inheritable(True)
        if work == "esbuild":
            assert sandbox.evaluate(f"{time.time_ns()}n > 0 as boolean").value is True
            theirs.close()
            ours.settimeout(5)
            assert ours.recv(1) == b""  # which it is only once no process holds the other end
        else:
            script = f"import os; print(int(os.path.exists('/dev/fd/{theirs.fileno()}')))"
            policy = Policy.from_dict(
                {"functions": {"host": {"f": {"command": [sys.executable, "-c", script]}}}}
            )
            assert Sandbox(policy).evaluate("await host.f()").value == 0


def test_children_start_where_python_is_embedded(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/usr/local/bin/uwsgi")
    derived = evaluate("require('crypto').pbkdf2Sync('a', 'b', 200_000, 4, 'sha1').length")
    assert derived.value == 4
    assert [result.passed for result in Sandbox().map([{"code": "1", "expect": {"value": 1}}])] == [True]


def test_a_missing_python_is_named(monkeypatch, tmp_path):
    for name, value in (("executable", "uwsgi"), ("exec_prefix", tmp_path), ("base_exec_prefix", tmp_path)):
        monkeypatch.setattr(sys, name, os.fspath(value))
    result = evaluate("require('crypto').pbkdf2Sync('a', 'b', 200_000, 4, 'sha1')")
    assert result.outcome == "errored"
    assert "No Python can be started" in result.error.message
