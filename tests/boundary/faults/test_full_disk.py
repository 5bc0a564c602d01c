"""No file can grow. A limit on the size of files stands in for a full disk, which only root could mount.

A full or closed stdout, and signals, are in tests/features/cli/test_pipelines.py.
"""

import json
import resource
from pathlib import Path

import pytest
from support.wasi import build_tool


@pytest.fixture
def full(limited):
    return {**limited(resource.RLIMIT_FSIZE, 1000), "env": {"PYTHONDONTWRITEBYTECODE": "1"}}


def test_the_old_result_file_survives(cli, full, problem):
    done = cli("eval", "'x'.repeat(5000)", "--result-file", cli.write("result.json", "old"), **full)
    assert "result.json: File too large" in problem(done)
    assert {path.name: path.read_text() for path in cli.folder.iterdir()} == {"result.json": "old"}


def test_a_snippet_is_told_that_its_mount_is_full(cli, full):
    (cli.folder / "data").mkdir()
    source = (
        "try { require('fs').writeFileSync('/data/f', 'x'.repeat(5000)) } catch (error) { return error.code }"
    )
    done = cli("eval", source, "--mount", "data:/data:rw", **full)
    assert (done.returncode, done.stdout) == (0, b'"EFBIG"\n')


def test_the_cache_keeps_no_part_of_a_file(cli, full):
    tool = build_tool((Path(__file__).parent.parent / "tools/kit.c").read_text())
    full["env"]["XDG_CACHE_HOME"] = str(cli.folder)
    done = cli("run", str(tool), "--", "args", "a", **full)
    assert (done.returncode, done.stdout, list(cli.folder.glob("secure-exec/*"))) == (0, b"[a]", [])


def test_a_batch_stops_and_can_be_resumed(cli, full, problem, jobs):
    arguments = ("batch", cli.write("jobs", jobs(range(20))), "--workers", "1", "--output", "results")
    assert "results: File too large" in problem(cli(*arguments, **full))
    assert cli(*arguments, "--resume").returncode == 0
    lines = (cli.folder / "results").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == list(range(20))


def test_a_junit_report_is_whole_or_absent(cli, full, problem, jobs):
    done = cli("batch", "-", "--workers", "1", "--junit", "report", input=jobs(range(50)), **full)
    done.stderr = done.stderr.removeprefix(b"50 of 50 passed\n")
    assert "File too large" in problem(done)
    assert list(cli.folder.iterdir()) == []
