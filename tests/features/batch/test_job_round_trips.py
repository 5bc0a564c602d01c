"""A value is the same in a job, in its worker, in its result and in a resumed `--output` file."""

import datetime
import json
import random
from xml.etree import ElementTree

import pytest

from secure_exec_cli import Sandbox

ATOMS = [
    None,
    True,
    0,
    -1,
    2**53,
    -(2**64),
    10**400,
    0.1,
    1e21,
    5e-324,
    "",
    "a\nb",
    "é😀\ud800",
    '\u2028"\\##[',
]
KEYS = ["a", "", "__proto__", "toJSON", "1", "\n", "\udfff"]


def random_value(rng, depth=3):
    match rng.randrange(3) if depth else 0:
        case 0:
            return rng.choice(ATOMS)
        case 1:
            return [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
        case 2:
            return {key: random_value(rng, depth - 1) for key in rng.sample(KEYS, rng.randrange(4))}


def random_jobs(count):
    """Each returns its input, and every other one expects something else."""
    rng = random.Random(0)
    values = [*ATOMS, json.loads("[" * 400 + "]" * 400), *(random_value(rng) for _ in range(count))]
    return [
        {
            "id": rng.choice([2**64, -1, "", "\ud800\n"]),
            "code": "inputs.v",
            "inputs": {"v": value},
            "expect": expect,
        }
        for value in values
        for expect in ({"value": value}, {"value": [value]})
    ]


@pytest.mark.parametrize("form", [dict, json.dumps])
def test_a_job_reaches_its_worker_unchanged(form):
    jobs = random_jobs(40)
    for number, (job, result) in enumerate(zip(jobs, Sandbox().map(map(form, jobs), workers=1), strict=True)):
        assert (result.id, result.error, result.value) == (job["id"], None, job["inputs"]["v"])
        assert [each.expected for each in result.mismatches] == [job["expect"]["value"]] * (number % 2)


def test_an_expectation_is_compared_as_json():
    expected = (datetime.date(2024, 2, 29), {1: 2**64})
    jobs = [
        {"code": "['2024-02-29', { 1: 2n ** 64n }]", "expect": {"value": expected}},
        {"code": "2 ** 64", "expect": {"value": 2.0**64}},
        {"code": "2n ** 64n + 1n", "expect": {"value": 2**64}},
        {"code": "'YQ=='", "expect": {"value": [b"a"]}},
    ]
    *compared, refused = Sandbox().map(jobs, workers=1)
    assert [(each.outcome, each.passed) for each in compared] == [
        ("succeeded", each) for each in (True, True, False)
    ]
    assert (refused.error.code, "expect.value[0] is bytes" in refused.error.message) == ("ERR_BAD_JOB", True)


def test_resuming_from_any_byte_gives_the_same_results_and_report(cli):
    def run():
        options = ["--workers", "1", "--output", "out", "--resume", "--junit", "report"]
        done = cli("batch", "jobs", *options)
        assert (done.returncode, done.stderr.splitlines()[-1]) == (1, b"25 of 50 passed, 25 wrong answer")
        cases = ElementTree.parse(cli.folder / "report").iter("testcase")
        results = [
            json.loads(line) | {"usage": None} for line in (cli.folder / "out").read_bytes().splitlines()
        ]
        return results, [(case.get("name"), [each.text for each in case]) for case in cases]

    cli.write("jobs", "\n".join(map(json.dumps, random_jobs(10))))
    expected, whole = run(), (cli.folder / "out").read_bytes()
    for size in (len(whole) - 1, *random.Random(0).sample(range(len(whole)), 2)):
        cli.write("out", whole[:size])
        assert run() == expected


@pytest.mark.parametrize(
    "damage",
    [
        {"passed": "false"},
        {"error": 5},
        {"mismatches": [1]},
        {"usage": {}},
        {"stdout": 1},
        {"tests": [{}]},
        {"group": []},
    ],
)
def test_a_result_that_was_edited_out_of_shape_is_refused(cli, damage):
    (result,) = Sandbox().map([{"code": "1", "expect": {"value": 2}}], workers=1)
    cli.write("out", json.dumps(result.to_dict() | damage) + "\n")
    done = cli("batch", "-", "--output", "out", "--resume", "--junit", "report", input=b'{"code": "1"}')
    assert (done.returncode, b"its line 1 is not a result" in done.stderr) == (2, True)


def test_a_value_of_any_depth_can_be_written_and_resumed(cli):
    code = "let value = []; for (let i = 0; i < inputs.depth; i++) value = [value]; value"
    depths = [*range(480, 520, 3), *range(940, 1010, 3), 5000]
    jobs = [{"code": code, "inputs": {"depth": depth}, "expect": {"value": 0}} for depth in depths]
    cli.write("jobs", "\n".join(map(json.dumps, jobs)))
    for _ in range(2):
        done = cli("batch", "jobs", "--workers", "1", "--output", "out", "--resume")
        assert (done.returncode, done.stderr.splitlines()[-1].startswith(b"0 of 39 passed")) == (1, True)
    written = (cli.folder / "out").read_bytes()
    assert (written.count(b"\n"), b"ERR_INTERNAL" in written) == (len(jobs), False)
