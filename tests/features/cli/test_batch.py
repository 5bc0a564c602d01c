import contextlib
import json
import os
import pty
import random
import signal
from xml.etree import ElementTree

import pytest
from support.deadlines import until

from secure_exec_cli.batch.jobs import MAX_LINE_BYTES
from secure_exec_cli.batch.lines import as_utf8, split_lines
from secure_exec_cli.cli.batch.output import OutputFile
from secure_exec_cli.cli.invocation import DryRunFlags

GOOD = {"id": "good", "code": "'é😀'", "expect": {"value": "é😀"}}
WRONG = {"id": "wrong", "code": "41", "expect": {"value": 42}}
STUCK = {"id": "stuck", "code": "while (true);"}
HOSTILE = {
    "id": "\x1b]0;x\x07[/b]<\ufffe\ud800",
    "code": r"console.log('\0]]>'); throw Error('\x1b[2J&\uffff')",
}


def jsonl(*jobs):
    return "".join(f"{json.dumps(job)}\n" for job in jobs).encode()


def verdicts(data):
    return [(result["id"], result["passed"]) for result in map(json.loads, data.splitlines())]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_are_the_same_however_they_are_saved_or_arrive(encoding, ending):
    data = ending.join(['{"a":"é😀\u2028"}', "", " \t", "{}"]).encode(encoding)
    for seed in range(20):
        cuts = sorted(random.Random(seed).sample(range(1, len(data)), seed))
        chunks = (data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
        assert list(split_lines(as_utf8(chunks))) == [(1, '{"a":"é😀\u2028"}'.encode()), (4, b"{}")]


def test_only_the_start_of_a_long_line_is_kept():
    assert list(split_lines([b"{} ", *[b" " * 7] * 99, b"x\n{}"], max_bytes=4)) == [(1, b"{}   "), (2, b"{}")]


def test_a_bad_line_is_named_and_disturbs_no_other(cli):
    done = cli("batch", "-", input=b"\xef\xbb\xbf" + jsonl(GOOD) + b"\r\n{oops\r\n" + jsonl(GOOD).strip())
    assert (done.returncode, done.stderr.splitlines()[1:]) == (1, [b"2 of 3 passed, 1 bad job"])
    first, bad, last = map(json.loads, done.stdout.splitlines())
    assert first["passed"] and last["passed"]
    assert bad["error"]["code"] == "ERR_BAD_JOB"
    assert "line 3" in bad["error"]["message"].lower()


def test_a_line_that_is_too_long_is_a_bad_job(cli):
    done = cli("batch", "-", input=jsonl(GOOD).strip() + b" " * MAX_LINE_BYTES + b"x\n" + jsonl(GOOD))
    assert verdicts(done.stdout) == [(1, False), ("good", True)]
    assert b"Line 1: longer than 64 MiB" in done.stdout


def test_files_are_found_beside_the_jobs(cli):
    cli.write("suite/a.ts", "console.log(1)")
    done = cli(
        "batch", cli.write("suite/jobs", jsonl({"id": "a", "file": "a.ts", "expect": {"stdout": "1\n"}}))
    )
    assert (done.returncode, verdicts(done.stdout), done.stderr) == (0, [("a", True)], b"1 of 1 passed\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("blank", "no jobs in blank"),
        ("missing", "No such file"),
        ("jobs --resume", "needs --output"),
        ("jobs --output jobs --resume", "overwrite the jobs file"),
        ("jobs --junit ./jobs", "overwrite the jobs file"),
        ("jobs --output new --junit new", "the same file"),
        ("jobs --output notes", "Add --resume"),
        ("jobs --output notes --resume", "line 1 is not a result"),
    ],
)
def test_bad_usage_loses_nothing(cli, arguments, message):
    files = {"jobs": jsonl(GOOD), "blank": b"\n\r\n", "notes": b"precious"}
    for name, content in files.items():
        cli.write(name, content)
    done = cli("batch", *arguments.split())
    assert (done.returncode, done.stdout) == (2, b"")
    assert message in done.stderr.decode()
    assert {path.name: path.read_bytes() for path in cli.folder.iterdir()} == files


def test_a_killed_batch_resumes(cli):
    jobs, results = jsonl(WRONG, *[GOOD, {"code": "1"}] * 10), cli.folder / "results"
    first = cli.start("batch", "-", "--output", results)
    first.stdin.write(b"".join(jobs.splitlines(keepends=True)[:5]))
    first.stdin.flush()
    until(lambda: results.exists() and results.read_bytes().count(b"\n") == 5, within_s=30)
    resume = ("batch", cli.write("jobs", jobs), "--output", results, "--resume", "--junit", "report")
    assert b"Another batch" in cli(*resume).stderr
    first.kill()
    first.wait()
    kept = results.read_bytes()

    done = cli(*resume)
    assert (done.returncode, done.stdout) == (1, b"")
    assert (
        done.stderr == b"wrong: wrong answer: value: expected 42, got 41\n20 of 21 passed, 1 wrong answer\n"
    )
    assert results.read_bytes().startswith(kept)
    assert verdicts(results.read_bytes()) == verdicts(cli("batch", "jobs").stdout)
    report = ElementTree.parse(cli.folder / "report").getroot()
    assert (report.get("tests"), report.get("failures")) == ("21", "1")

    complete = results.read_bytes()
    for changed, message in (
        (jobs.replace(b"41", b"42"), b"line 1 of the jobs"),
        (jsonl(WRONG), b"more results"),
    ):
        cli.write("jobs", changed)
        done = cli(*resume)
        assert (done.returncode, message in done.stderr, results.read_bytes()) == (2, True, complete)


def test_results_may_be_cut_at_any_byte(cli):
    results = cli.folder / "results"
    cli("batch", "-", "--output", results, input=jsonl(GOOD, GOOD))
    whole = results.read_bytes()
    for cut in range(len(whole) + 1):
        results.write_bytes(whole[:cut])
        lines = split_lines([jsonl(GOOD, GOOD)])
        with contextlib.closing(OutputFile(str(results), resume=True, flags=DryRunFlags())) as output:
            kept = len(list(output.earlier(lines)))
        assert kept == whole[: cut + 1].count(b"\n") == 2 - len(list(lines))
        assert results.read_bytes() == b"".join(whole.splitlines(keepends=True)[:kept])


def test_a_job_cannot_write_to_the_batchs_files(cli):
    names = ("jobs", "results", "report", "other")
    jobs = jsonl(*({"id": name, "code": f"require('fs').writeFileSync('/m/{name}', '')"} for name in names))
    cli("batch", cli.write("jobs", jobs), "--output", "results", "--junit", "report", "--mount", ".:/m:rw")
    assert verdicts((cli.folder / "results").read_bytes()) == [(name, name == "other") for name in names]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGPIPE])
def test_stopping_fails_no_job_and_leaves_no_process(cli, stop):
    process = cli.start("batch", "-", "--timeout", "none", "--junit", "report")
    process.stdin.write(jsonl(GOOD, STUCK, STUCK))
    process.stdin.flush()
    assert verdicts(process.stdout.readline()) == [("good", True)]
    if stop == signal.SIGPIPE:
        process.stdout.close()
    else:
        os.killpg(process.pid, stop)
    assert process.wait(30) == 128 + stop
    assert process.stdout.closed or process.stdout.read() == b""
    # Every worker holds stderr, so it ends only when they all have.
    totals = b"" if stop == signal.SIGPIPE else b"Stopped early: 1 of 1 passed\n"
    assert (process.stderr.read(), list(cli.folder.iterdir())) == (totals, [])


def test_junit_is_xml_whatever_the_text(cli):
    cli("batch", "-", "--junit", "report", input=jsonl(GOOD, WRONG, HOSTILE, []))
    cases = list(ElementTree.parse(cli.folder / "report").iter("testcase"))
    tags = [[child.tag for child in case] for case in cases]
    assert tags == [[], ["failure"], ["failure", "system-out"], ["error"]]
    assert "42" in cases[1][0].text
    assert cases[2][1].text == "\\x00]]>\n"


def test_a_terminal_gets_an_inert_summary(cli):
    screen, terminal = pty.openpty()
    jobs = cli.write("jobs", jsonl(GOOD, WRONG, HOSTILE))
    process = cli.start("batch", jobs, stderr=terminal, env={"TERM": "xterm", "COLUMNS": "120"})
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as file:
        while chunk := file.read(4096):
            shown += chunk
    assert process.wait() == 1
    for text in (b"3/3", b"1 of 3 passed", b"42", rb"\x1b[2J", b"[/b]"):
        assert text in shown
    assert b"\x1b[2J" not in shown and b"\x07" not in shown


def test_a_missing_secret_stops_the_batch_before_it_records_anything(cli):
    policy = cli.write("policy.toml", '[secrets.KEY]\nfrom_env = "ABSENT_KEY"\nhosts = ["a.test"]')
    arguments = ("batch", cli.write("jobs", jsonl(GOOD)), "-p", policy, "--output", "out", "--resume")
    done = cli(*arguments)
    assert done.returncode == 2 and b"ABSENT_KEY is not set" in done.stderr
    assert cli(*arguments, env={"ABSENT_KEY": "value"}).returncode == 0
