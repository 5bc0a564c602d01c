"""`[mcp.NAME]`, against a server that misbehaves."""

import sys
from pathlib import Path

import pytest

from secure_exec_cli import Policy, Sandbox, UsageError
from secure_exec_cli.gates.functions.programs import mcp_connection

SERVER = [sys.executable, str(Path(__file__).with_name("unruly_server.py"))]


def sandbox(habit="polite", **entry):
    server = {"command": [*SERVER, habit], "tools": ["*"], **entry}
    return Sandbox(Policy.from_dict({"mcp": {"host": server}, "limits": {"payload": "1MiB"}}))


def answer(box, call):
    return box.evaluate(f"await host.{call}.catch((error) => error.message)").value


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("picture()", [{"type": "image", "data": "AA==", "mimeType": "image/png"}]),
        ("echo({ text: 'x'.repeat(5e5) }).then(({ text }) => text.length)", 500_000),
        ("last_answer()", "goodbye"),
        ("refuse()", "host.refuse: not today"),
        ("flood()", "host.flood failed: its MCP server sent a message of more than 12MiB"),
        ("hang_up()", "host.hang_up failed: its MCP server closed its output"),
        (
            r"echo({ text: '\ud800' })",
            "The input has a lone surrogate or is nested too deeply, which MCP cannot carry",
        ),
    ],
)
def test_a_call_gets_its_answer_or_the_cause_and_the_next_works(call, expected):
    with sandbox() as box:
        assert answer(box, call) == expected
        box.close()
        assert answer(box, "echo({ a: 1 })") == {"a": 1}


def test_every_page_of_tools_is_declared():
    with sandbox() as box:
        assert "echo(" in box.declarations() and "picture(" in box.declarations()


def test_a_server_that_ignores_one_call_but_answers_pings_is_kept():
    with sandbox(timeout="1s") as box:
        assert answer(box, "ignored()") == "host.ignored failed: its MCP server did not answer within 1s"
        (connection,) = box._collections["host"]._by_process.popitem()[1].open
        assert connection.call_tool("echo", {"a": 1}, None).result(60).structured_content == {"a": 1}
        connection.close(wait=True)
        assert "was closed" in str(connection.list_tools().exception(60))


@pytest.mark.parametrize(
    ("habit", "problem"),
    [("refuses", "refused to start a session"), ("silent", "did not answer within 0.2s")],
)
def test_a_server_that_does_not_start_is_named(habit, problem, monkeypatch):
    if habit == "silent":
        monkeypatch.setattr(mcp_connection, "START_TIMEOUT_S", 0.2)
    with sandbox(habit) as box:
        assert problem in answer(box, "echo()")
        with pytest.raises(UsageError, match=rf"\[mcp.host\] {problem}"):
            box.declarations()


def test_a_dry_run_starts_no_server(tmp_path):
    with sandbox(command=["touch", str(tmp_path / "started")], tools=["echo"]) as box:
        result = box.evaluate("[Object.keys(host), await host.echo()]", dry_run=True)
    assert (result.value, list(tmp_path.iterdir())) == ([["echo"], {}], [])
