"""`[functions.COLLECTION.NAME]`, with real processes."""

import os
import subprocess
import sys
import threading
import time

import pytest
import tomli

from secure_exec_cli import Cancel, Policy, PolicyError, Sandbox
from secure_exec_cli.advice.describe import effective_document
from secure_exec_cli.advice.risks import policy_warnings

CATCH = "await shop.run({}).catch((error) => error.message)"
# Starts a grandchild, tells its id, and never answers.
STALL = (
    "import subprocess, os; p = subprocess.Popen(['sleep', '600']); os.symlink(str(p.pid), 'pid'); p.wait()"
)


def sandbox(folder, script, entry=None, **sections):
    (folder / "program.py").write_text(script)
    run = {"command": [sys.executable, "-S", "program.py"], **(entry or {})}
    return Sandbox(Policy.from_dict({"functions": {"shop": {"run": run}}, **sections}, base=folder))


def assert_ends(pid):
    for _ in range(500):
        state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
        if state.strip()[:1] in ("", "Z"):
            return
        time.sleep(0.02)
    pytest.fail(f"process {pid} was left behind")


def test_json_goes_in_and_out(tmp_path):
    echo = sandbox(tmp_path, "import sys; print(sys.stdin.read())")
    result = echo.evaluate("await shop.run({ text: '$(id) é\\0', big: 'x'.repeat(500000) })")
    assert result.value == {"text": "$(id) é\0", "big": "x" * 500000}
    assert [(each.kind, each.target, each.allowed) for each in result.access] == [
        ("function", "shop.run", True)
    ]


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("sys.exit(3)", "exited with code 3"),
        ("print('words')", "did not print one JSON value"),
        ("print('NaN')", "did not print one JSON value"),
    ],
)
def test_a_failure_is_named_and_stderr_is_only_for_the_caller(tmp_path, script, problem):
    result = sandbox(tmp_path, f"import os, sys; os.write(2, b'private')\n{script}").evaluate(CATCH)
    assert problem in result.value and "private" not in result.value
    assert "private" in str(result.host_errors)


def test_endless_output_breaks_the_payload_limit(tmp_path):
    result = sandbox(tmp_path, "while True: print('x' * 65536)").evaluate(CATCH)
    assert result.error.code == "ERR_PAYLOAD_LIMIT"


def test_a_missing_program_shows_no_host_path(tmp_path):
    result = sandbox(tmp_path, "", {"command": ["./absent"]}).evaluate(CATCH)
    assert "could not be started" in result.value and str(tmp_path) not in result.value
    assert "absent" in str(result.host_errors)


def test_the_environment_is_minimal(tmp_path, monkeypatch):
    for name in ("WANTED", "UNNAMED", "LOGNAME"):
        monkeypatch.setenv(name, "host-value")
    secrets = {"KEY": {"from_env": "LOGNAME", "hosts": ["api.example.com"]}}
    script = "import json, os; print(json.dumps(dict(os.environ)))"
    entry = {"env": {"pass": ["WANTED"], "set": {"MODE": "x"}}}
    seen = sandbox(tmp_path, script, entry, secrets=secrets).evaluate("await shop.run({})").value
    assert (seen["WANTED"], seen["MODE"]) == ("host-value", "x")
    assert not {"UNNAMED", "LOGNAME"} & seen.keys()
    with pytest.raises(PolicyError, match="would reveal the secret KEY"):
        sandbox(tmp_path, script, {"env": {"pass": ["LOGNAME"]}}, secrets=secrets)


def test_a_cancel_kills_the_process_group(tmp_path):
    cancel = Cancel()

    def cancel_once_started():
        while not (tmp_path / "pid").is_symlink():
            time.sleep(0.01)
        cancel.cancel()

    threading.Thread(target=cancel_once_started, daemon=True).start()
    assert sandbox(tmp_path, STALL).evaluate(CATCH, cancel=cancel).outcome == "cancelled"
    assert_ends(os.readlink(tmp_path / "pid"))


def test_the_deadline_kills_the_process_group(tmp_path):
    result = sandbox(tmp_path, STALL, limits={"timeout": "2s"}).evaluate(CATCH)
    assert result.outcome == "timed_out" and "waiting for shop.run" in result.error.message
    assert_ends(os.readlink(tmp_path / "pid"))


def test_its_own_timeout_rejects_the_call(tmp_path):
    assert (
        "did not answer within 100ms" in sandbox(tmp_path, STALL, {"timeout": "100ms"}).evaluate(CATCH).value
    )


def test_a_mount_cannot_change_the_program(tmp_path):
    box = sandbox(tmp_path, "print(1)", mounts=[{"host": ".", "guest": "/m", "write": True}])
    assert box.evaluate("require('fs').writeFileSync('/m/program.py', '')").error.code == "ERR_ACCESS_DENIED"
    assert box.evaluate("await shop.run({})").value == 1


def test_a_dry_run_starts_nothing_and_suggests_what_was_used(cli):
    cli.write(
        "p.toml",
        """functions.shop.used.command = ["touch", "started"]
        functions.shop.unused.command = ["true"]
        mcp.tracker = { command = ["touch", "started"], tools = ["search_*"] }""",
    )
    code = "await shop.used({}); await tracker.search_a({}); await tracker.remove({})"
    assert cli("eval", code, "-p", "p.toml", "--suggest-policy", "new.toml").returncode == 3
    assert not (cli.folder / "started").exists()
    suggested = tomli.loads((cli.folder / "new.toml").read_text())
    assert list(suggested["functions"]["shop"]) == ["used"]
    assert Policy.load(cli.folder / "new.toml").mcp[0].tools == ("search_a",)


def test_a_policy_round_trips_and_warns(tmp_path):
    function = {"command": ["sh"], "description": "d", "timeout": "2s", "env": {"pass": ["A"]}}
    document = {"functions": {"a": {"b": function}}, "mcp": {"c": {"command": ["./s"], "tools": ["*"]}}}
    policy = Policy.from_dict(document, base=tmp_path)
    again = Policy.from_dict(effective_document(policy))
    assert (again.functions, again.mcp) == (policy.functions, policy.mcp)
    assert [line.partition(":")[0] for line in policy_warnings(policy)] == [
        "functions.a.b.command",
        "mcp.c.tools",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('functions.a.b.command = "ls -l"', r'no shell.*\["ls", "-l"\]'),
        ("functions.a.b.command = []", "start with a program"),
        ('functions.a.command = ["ls"]', "each function needs a table"),
        ('functions.a.b.comand = ["ls"]', "Did you mean functions.a.b.command"),
        ('mcp.a.command = ["ls"]', "name the tools"),
        ('mcp.a = {command = ["x"], tools = ["*"]}\nfunctions.a.b.command = ["x"]', "same name"),
    ],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(PolicyError, match=message):
        Policy.from_dict(tomli.loads(text))
