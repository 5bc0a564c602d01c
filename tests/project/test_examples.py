import json
import runpy
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


class NoContent(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response_only(204)
        self.end_headers()


@pytest.fixture
def origin():
    with ThreadingHTTPServer(("127.0.0.1", 0), NoContent) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_every_example_has_a_test():
    names = {path.stem for path in EXAMPLES.iterdir() if path.suffix in (".ts", ".js", ".py")}
    assert {name for name in names if f"test_{name}" not in globals()} == set()


def test_hello(cli):
    done = cli("run", EXAMPLES / "hello.ts", "--policy", ROOT / "policies/default.toml", env={"PATH": ""})
    assert (done.returncode, done.stdout, done.stderr) == (0, b"Hello, world!\n", b"")


def test_totals(cli):
    done = cli("run", EXAMPLES / "totals.ts", input=(EXAMPLES / "orders.jsonl").read_bytes())
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.decode().splitlines()[3:5] == [
        "│ 0       │ 'Ada'    │ 2      │ 17.49 │",
        "│ 1       │ 'Grace'  │ 1      │ 8     │",
    ]


def test_status(cli, origin):
    done = cli(
        "run", EXAMPLES / "status.ts", "--allow-net", f"{origin}/a", "--", f"{origin}/a", f"{origin}/b"
    )
    allowed, denied = done.stdout.decode().splitlines()
    assert allowed == f"204 {origin}/a"
    assert f"denied for HEAD {origin}/b" in denied
    assert done.returncode == 1


def test_grade(capsys):
    runpy.run_path(str(EXAMPLES / "grade.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        "right: passed",
        "wrong: gave 9",
        "looping: timed_out",
        "greedy: limit_exceeded",
        "exiting: called process.exit",
        "peeking: gave None",
    ]


def test_jobs(cli):
    done = cli("batch", EXAMPLES / "jobs.jsonl", "--timeout", "2s")
    results = map(json.loads, done.stdout.splitlines())
    assert [(each["id"], each["outcome"], each["passed"]) for each in results] == [
        ("right", "succeeded", True),
        ("wrong", "succeeded", False),
        ("looping", "timed_out", False),
        ("cheating", "succeeded", False),
        ("from a file", "succeeded", True),
    ]
    assert done.returncode == 1


def test_refunds(capsys):
    runpy.run_path(str(EXAMPLES / "refunds.py"))
    assert capsys.readouterr().out.splitlines() == [
        "Refunded 1749 cents",
        "Order 11 is not lost",
        "The database is out of reach",
        "['refunded', 'delivered', 'refunded']",
    ]
