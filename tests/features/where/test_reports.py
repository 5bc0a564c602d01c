"""Each report of a limit shows where the snippet was."""

import json
from xml.etree import ElementTree

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.mcp.replies import of_run

GROW = "type Size = number;\nconst grow = (size: Size) => new ArrayBuffer(size);\n"
FRAME = "> 2 | const grow = (size: Size) => new ArrayBuffer(size);"


def test_run(cli):
    done = cli("run", cli.write("main.ts", f"{GROW}grow(1e9);"))
    assert done.returncode == 137
    heading, position, *rest = done.stderr.decode().splitlines()
    assert heading == "secure-exec: The run passed its memory limit of 256MiB (limits.memory)"
    assert position == "  --> main.ts:2:30"
    assert FRAME in rest
    assert rest[-2:] == ["    at grow (main.ts:2:30)", "    at main.ts:3:1"]


def test_a_test_file(cli):
    cli.write("a.test.ts", f"{GROW}test('grows', () => grow(1e9));")
    report = cli("test", "a.test.ts", "--junit", "report.xml").stdout.decode()
    assert FRAME in report
    assert "at a.test.ts:3:21" in report
    failures = ElementTree.parse(cli.folder / "report.xml").iter("failure")
    assert any(each.get("message").startswith("ERR_MEMORY_LIMIT at a.test.ts:2: ") for each in failures)


def test_a_job(cli):
    job = {"id": "a", "code": GROW, "test": "grow(1e9)"}
    error = json.loads(cli("batch", cli.write("jobs.jsonl", json.dumps(job))).stdout)["error"]
    assert error["stack"] == "at grow (snippet.ts:2:30)\nat tests.ts:1:1"


def test_an_mcp_reply():
    text = of_run(Sandbox(Policy()).execute(f"{GROW}grow(1e9);")).content[0].text
    assert FRAME in text
    assert text.endswith("at grow (snippet.ts:2:30)\nat snippet.ts:3:1")
