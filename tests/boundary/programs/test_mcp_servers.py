"""`[mcp.NAME]`, against a real server."""

import gc
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from support.deadlines import until

from secure_exec_cli import Policy, Sandbox, UsageError

SERVER = [sys.executable, str(Path(__file__).with_name("tracker_server.py"))]
PID = "(await tracker.search_pid({})).result"


def sandbox(**entry):
    return Sandbox(Policy.from_dict({"mcp": {"tracker": {"command": SERVER, "tools": ["search*"], **entry}}}))


def failure(box, tool):
    return box.evaluate(f"await tracker.{tool}({{}}).catch((error) => error.message)")


@pytest.fixture(scope="module")
def tracker():
    with sandbox() as box:
        yield box


def test_structured_text_and_error_results(tracker):
    assert tracker.evaluate("await tracker.search_issues({ query: 'a' })").value == {
        "titles": ["a is broken"]
    }
    assert tracker.evaluate("await tracker['search-text']()").value == "plain words"
    assert "no such project" in failure(tracker, "search_refuse").value
    assert "search_absent" in failure(tracker, "search_absent").value


def test_a_tool_outside_the_list_is_a_recorded_denial(tracker):
    result = tracker.evaluate("await tracker.delete_all({})")
    assert result.error.code == "ERR_ACCESS_DENIED" and "[mcp.tracker]" in result.error.message
    assert [(each.target, each.allowed) for each in result.access] == [("tracker.delete_all", False)]


def test_declarations_hold_the_allowed_tools(tracker):
    declared = tracker.declarations()
    assert "Find issues by their title." in declared and "query: string" in declared
    assert "delete_all" not in declared


def test_threads_share_one_server(tracker):
    code = f"[{PID}, (await tracker.search_issues({{ query: `${{inputs.n}}` }})).titles[0]]"
    with ThreadPoolExecutor(8) as pool:
        values = list(pool.map(lambda n: tracker.evaluate(code, inputs={"n": n}).value, range(40)))
    assert values == [[values[0][0], f"{n} is broken"] for n in range(40)]


def test_a_fork_gets_its_own_server(tracker):
    before = tracker.evaluate(PID).value
    if (child := os.fork()) == 0:
        try:
            with tracker:
                own = tracker.evaluate(PID).value
            os._exit(0 if own not in (None, before) else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert tracker.evaluate(PID).value == before


def test_a_dead_server_is_reported_and_replaced(tracker):
    before = tracker.evaluate(PID).value
    result = failure(tracker, "search_die")
    assert "exited with code 7" in result.value and "private" not in result.value
    assert "private last words" in str(result.host_errors)
    assert tracker.evaluate(PID).value not in (None, before)


def test_a_hung_server_is_reported_replaced_and_not_left_behind():
    with sandbox(timeout="1s") as box:
        hung = box.evaluate(PID).value
        assert "did not answer within 1s" in failure(box, "search_hang").value
        fresh = box.evaluate(PID).value
    assert fresh not in (None, hung)
    for pid in (hung, fresh):
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_a_missing_sdk_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(UsageError, match="pip install 'mcp>="):
        sandbox()


def test_a_forgotten_sandbox_stops_its_server():
    pid = sandbox().evaluate(PID).value
    gc.collect()
    until(lambda: not psutil.pid_exists(pid), within_s=30)


def test_a_program_that_is_no_server():
    with sandbox(command=["false"]) as box:
        assert "exited with code 1" in failure(box, "search_pid").value
