"""The totals on stderr, --summary, pass@k, and JUnit's case for each test."""

import itertools
import json
import random
import statistics
from xml.etree import ElementTree

import pytest

from secure_exec_cli import JobResult, Sandbox, UsageError, pass_at_k

LOOP = "for (;;);"
VERDICTS = [
    ("passed", {"code": "1"}),
    ("wrong_answer", {"code": "1", "expect": {"value": 2}}),
    ("wrong_answer", {"code": "", "test": "require('assert').ok(false)"}),
    ("runtime_error", {"code": "throw Object.assign(Error(), { code: 'ERR_BAD_JOB' })"}),
    ("runtime_error", {"code": "const f = () => null.a", "test": "console.assert(f())"}),
    ("time_limit", {"code": "", "test": f"console.assert(false); {LOOP}", "limits": {"cpu": "300ms"}}),
    (
        "memory_limit",
        {"code": "for (const a = [];;) a.push(new Uint8Array(1e6))", "limits": {"memory": "8MiB"}},
    ),
    ("other_limit", {"code": "console.log(1)", "limits": {"output": "0B"}}),
    ("syntax_error", {"code": "(", "test": "console.assert(true)"}),
    ("unfinished_tests", {"code": "process.exit(0)", "test": "console.assert(true)"}),
    ("no_tests", {"code": "", "test": ""}),
    ("bad_job", {"code": 1}),
]


def run(cli, jobs, *options):
    data = "\n".join(job if isinstance(job, str) else json.dumps(job) for job in jobs).encode()
    done = cli("batch", "-", "--workers", "1", "--summary", "summary", *options, input=data)
    return done.stderr.decode().splitlines(), json.loads((cli.folder / "summary").read_bytes())


def test_each_way_to_fail_is_told_apart(cli):
    lines, summary = run(cli, [job for _, job in VERDICTS])
    verdicts = [verdict for verdict, _ in VERDICTS]
    assert [line.split(": ")[1] for line in lines[:10]] == [each.replace("_", " ") for each in verdicts[1:11]]
    assert lines[10] == "and 1 more"
    assert lines[11].startswith(
        "1 of 12 passed, 2 wrong answer, 2 runtime error, 1 time limit, 1 memory limit"
    )
    outcomes = {verdict: verdicts.count(verdict) for verdict in (*verdicts, "internal_error")}
    assert summary == {
        "schema": 1,
        "jobs": 12,
        "passed": 1,
        "outcomes": outcomes,
        "groups": 0,
        "pass_at_k": {},
    }


def test_a_bad_job_fails_in_its_group_and_one_with_no_group_is_reported(cli):
    jobs = [
        {"group": group, "code": code} for group, code in (("a", "1"), ("a", 1), (1, "1"), (1, "1"), (1, "1"))
    ]
    lines, summary = run(cli, [*jobs, "{"])
    assert (summary["groups"], summary["ungrouped"], summary["pass_at_k"]) == (2, 1, {"1": 0.75, "2": 1})
    assert lines[-3:] == [
        "pass@1 0.7500, pass@2 1.0000 (groups: 2, jobs in each: 2 to 3)",
        "Left out of pass@k, for lack of a group: 1",
        "Failed in pass@k, for a bad job or an internal error: 1",
    ]


def test_pass_at_k_is_the_mean_over_every_draw():
    rng = random.Random(0)
    for _ in range(50):
        groups = [[rng.random() < 0.3 for _ in range(rng.randint(1, 11))] for _ in range(rng.randint(1, 3))]
        results = [JobResult(group=n, passed=passed) for n, group in enumerate(groups) for passed in group]
        rng.shuffle(results)
        expected = {
            k: statistics.mean(
                statistics.mean(map(any, itertools.combinations(group, k))) for group in groups
            )
            for k in (1, 2, 5, 10)
            if k <= min(map(len, groups))
        }
        assert pass_at_k(results) == pytest.approx(expected)


def test_pass_at_k_drops_no_result():
    assert pass_at_k([]) == {}
    with pytest.raises(UsageError, match=r"The job 2 has no group.*not JSON"):
        pass_at_k(Sandbox().map([{"code": "1", "group": "a"}, "{"], workers=1))


def test_junit_has_a_case_for_each_test_and_is_never_greener_than_the_verdict(cli):
    passes = "test('passes', () => {});"
    jobs = [
        {
            "id": "some",
            "test": passes
            + "describe('a', () => { test.skip('b', () => {}); test('c', () => { throw 1 }) })",
        },
        {"id": "all", "test": passes},
        {"id": "both", "test": "console.assert(false); test('throws', () => { throw 1 })"},
        {"id": "output", "test": passes, "expect": {"stdout": "x"}},
        {"id": "skipped", "test": "test.skip('b', () => {})"},
        {"id": "loops", "test": f"test('loops', () => {{ {LOOP} }})", "limits": {"cpu": "500ms"}},
    ]
    run(cli, [{"code": "", **job} for job in jobs], "--junit", "report")
    (suite,) = ElementTree.parse(cli.folder / "report").getroot()
    assert [(case.get("classname"), case.get("name"), *(each.tag for each in case)) for case in suite] == [
        ("some", "passes"),
        ("some", "a > b", "skipped"),
        ("some", "a > c", "failure"),
        ("all", "passes"),
        ("both", "throws", "failure", "system-err"),
        ("stdin", "both", "failure"),
        ("output", "passes"),
        ("stdin", "output", "failure"),
        ("skipped", "b", "skipped"),
        ("stdin", "skipped", "failure"),
        ("loops", "loops", "failure"),
        ("stdin", "loops", "failure"),
    ]
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["12", "7", "0", "2"]


def test_a_problem_with_no_sample_is_reported(cli):
    problems = [{"task_id": n, "prompt": "", "test": "console.assert(true)"} for n in range(3)]
    path = cli.write("problems", json.dumps(problems))
    lines, summary = run(cli, [{"task_id": 0, "completion": ""}], "--problems", path)
    assert (summary["groups"], lines[-1]) == (1, "Problems with no sample, which pass@k leaves out: 2")
