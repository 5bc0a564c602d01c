"""`batch --dry-run`: no job is real, and all share one report and one suggested policy."""

import json
import multiprocessing
import tomllib
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from secure_exec_cli import Policy, PolicyError, Sandbox, UsageError

API = "https://api.example.com"
ANSWERS = "version = 1\n" + "".join(
    f'[[request]]\nmethod = "GET"\nurl = "{API}/next"\njson = {number}\n' for number in (1, 2)
)
READ_NEXT = f"await (await fetch('{API}/next')).json()"


def write_jobs(cli, *codes):
    return cli.write("jobs.jsonl", "".join(json.dumps({"code": code}) + "\n" for code in codes))


def results(output):
    return [json.loads(line) for line in output.splitlines()]


def post(url):
    return f"void await fetch('{url}', {{ method: 'POST' }})"


@pytest.mark.parametrize("pool", ["own processes", "own threads", "threads", "processes"])
def test_no_kind_of_job_has_an_effect(server, tmp_path, pool):
    (data := tmp_path / "data").mkdir()
    effects = f"{post(server.url)}; (await import('node:fs')).writeFileSync('/data/out', 'x');"
    (tmp_path / "job.mjs").write_text(effects)
    test = f"{effects} test('runs', () => expect(1).toBe(1))"
    jobs = [{"code": effects}, {"file": "job.mjs"}, {"code": "1", "test": test}]
    jobs += [{"code": effects, "limits": {"timeout": "20s"}}, {"bad": 1}]
    policy = Policy().with_overrides(allow_net=[server.url], mount=[f"{data}:/data:rw"])
    sandbox = Sandbox(policy, functions={"a": {"b": lambda: 1}} if pool == "own threads" else None)
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) if pool == "processes" else ThreadPoolExecutor(1) as executor:
        given = None if pool.startswith("own") else executor
        found = list(sandbox.map(jobs, base=tmp_path, executor=given, workers=1, dry_run=True))
    assert [(each.dry_run, each.passed, len(each.access)) for each in found] == [
        *[(True, True, 2)] * 4,
        (True, False, 0),
    ]
    assert (server.received, list(data.iterdir())) == ([], [])


def test_answers_are_read_once_and_each_job_starts_with_all(tmp_path):
    (answers := tmp_path / "a.toml").write_text(ANSWERS)
    found = Sandbox().map([{"code": f"[{READ_NEXT}, {READ_NEXT}]"}] * 3, answers=answers, workers=1)
    answers.unlink()
    assert [(each.value, each.complete) for each in found] == [([1, 2], True)] * 3


def test_bad_answers_and_absent_folders_are_refused_before_any_job(tmp_path):
    with pytest.raises(UsageError, match=r"none\.har"):
        Sandbox().map([], answers=tmp_path / "none.har")
    mounts = [{"host": str(tmp_path / "absent"), "guest": "/data"}]
    with pytest.raises(PolicyError, match="does not exist"):
        Sandbox(Policy.from_dict({"mounts": mounts}, allow_missing=True)).map([])


def test_one_report_and_one_policy_cover_all_jobs(cli):
    cli.write(
        "p.toml",
        """mounts = [{ host = "absent", guest = "/data" }]
        secrets.KEY = { from_env = "NO_SUCH_VARIABLE", hosts = ["a.example"] }""",
    )
    jobs = write_jobs(cli, *(post(f"{API}/issues/{number}") for number in (7, 8, 8)))
    done = cli("batch", jobs, "-p", "p.toml", "--suggest-policy", "new.toml")
    assert (done.returncode, [each["dry_run"] for each in results(done.stdout)]) == (3, [True] * 3)
    report = done.stderr.decode()
    assert (report.count("Dry run"), report.count("/issues/8"), "2 denied" in report) == (1, 1, True)
    assert tomllib.loads((cli.folder / "new.toml").read_text())["network"]["allow"] == [
        {"url": f"{API}/issues/*", "methods": ["POST"], "exact": True}
    ]


@pytest.mark.parametrize(
    ("code", "flags", "exit_code"),
    [
        ("process.env.UNSET", ["--dry-run", "--strict"], 0),
        ("process.exitCode = 3", ["--dry-run", "--strict"], 1),
        (READ_NEXT, ["--dry-run", "--allow-net", API], 0),
        (READ_NEXT, ["--dry-run", "--allow-net", API, "--strict"], 4),
        (READ_NEXT, ["--answers", "a.toml", "--allow-net", API, "--strict"], 0),
        (READ_NEXT, ["--dry-run", "--strict"], 3),
        ("1", ["--strict"], 2),
        ("1", ["--answers", "jobs.jsonl"], 2),
        ("1", ["--answers", "a.toml", "--junit", "a.toml"], 2),
        ("1", ["--suggest-policy", "a.toml"], 2),
        ("1", ["--suggest-policy", "out", "--output", "out"], 2),
    ],
)
def test_exit_codes(cli, code, flags, exit_code):
    cli.write("a.toml", ANSWERS)
    done = cli("batch", write_jobs(cli, "1", code), "--workers", "1", *flags)
    assert (done.returncode, len(results(done.stdout))) == (exit_code, 0 if exit_code == 2 else 2)
    assert (cli.folder / "a.toml").read_text() == ANSWERS


def test_live_reads_send_only_reads(cli, server):
    jobs = write_jobs(cli, f"(await (await fetch('{server.url}/a')).json()).target", post(server.url))
    done = cli("batch", jobs, "--live-reads", "--allow-net", server.url)
    assert (done.returncode, results(done.stdout)[0]["value"]) == (0, "/a")
    assert [each.method for each in server.received] == ["GET"]


def test_a_resumed_batch_counts_its_earlier_results(cli):
    flags = ["--output", "out.jsonl", "--resume"]
    codes = [post(f"{API}/early"), None]
    assert cli("batch", write_jobs(cli, *codes), *flags, "--dry-run").returncode == 3
    done = cli("batch", write_jobs(cli, *codes, "1"), *flags, "--suggest-policy", "new.toml")
    assert (done.returncode, len(results((cli.folder / "out.jsonl").read_text()))) == (3, 3)
    for shown in (done.stderr.decode(), (cli.folder / "new.toml").read_text()):
        assert "/early" in shown and "ERR_BAD_JOB" in shown


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        (["--dry-run"], [], "is of a dry run, and this batch is real"),
        ([], ["--dry-run"], "is of a real run, and this batch is dry"),
        (["--live-reads"], ["--dry-run"], "was made with --live-reads"),
    ],
)
def test_resuming_never_mixes_dry_results_with_real_ones(cli, first, second, words):
    jobs = write_jobs(cli, "1")
    assert cli("batch", jobs, "--output", "out.jsonl", *first).returncode == 0
    done = cli("batch", write_jobs(cli, "1", "2"), "--output", "out.jsonl", "--resume", *second)
    assert (done.returncode, words in done.stderr.decode()) == (2, True)
    assert len(results((cli.folder / "out.jsonl").read_text())) == 1


def test_a_damaged_list_of_attempts_is_not_resumed(cli):
    jobs = write_jobs(cli, post(API))
    [result] = results(cli("batch", jobs, "--dry-run").stdout)
    for damage in ({"access": [{"kind": "net"}]}, {"gaps": [{"reason": []}]}, {"notes": [1]}):
        cli.write("out.jsonl", json.dumps(result | damage) + "\n")
        done = cli("batch", jobs, "--dry-run", "--output", "out.jsonl", "--resume")
        assert (done.returncode, b"line 1 is not a result" in done.stderr) == (2, True)
