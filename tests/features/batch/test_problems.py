"""`--problems`: a model's samples, and problems in each published layout."""

import gzip
import io
import json
import random

import pytest

from secure_exec_cli import Policy, Sandbox, UsageError
from secure_exec_cli.batch.lines import as_records, read_lines

RIGHT, WRONG = "  return a + b\n}\n", "  return a - b\n}\n"

HUMANEVAL_X = {
    "task_id": "JavaScript/0",
    "prompt": "/* Add. */\nconst add = (a, b) => {\n",
    "test": "const testAdd = () => {\n  console.assert(add(1, 2) === 3)\n}\n\ntestAdd()\n",
}
MULTIPL_E = {
    "name": "Own_0_add",
    "language": "js",
    "prompt": "//Add.\nfunction add(a, b){\n",
    "tests": """const assert = require('node:assert');
        function test() { assert.deepEqual(add(1, 2),3); }
        test();""",
}
MBXP = {
    "task_id": "MBJSP/1",
    "language": "javascript",
    "entry_point": "add",
    "prompt": "function add(a, b) {\n",
    "test": """const _ = require("lodash")
        var x0 = add(1, 2), text = "a_ _.b";
        if(!_.isEqual([x0], [3])){ throw 'Error at 1th assert statement. Value = ' + JSON.stringify(x) }""",
}
TYPED_PROMPT = "function add(a: number, b: number): number {\n"
LAYOUTS = [
    HUMANEVAL_X,
    MULTIPL_E,
    {
        **MULTIPL_E,
        "language": "ts",
        "prompt": TYPED_PROMPT,
        "tests": "declare var require: any;\n" + MULTIPL_E["tests"],
    },
    MBXP,
    {
        **MBXP,
        "language": "typescript",
        "prompt": TYPED_PROMPT,
        "test": "import * as assert from 'assert'\nlet actual = add(1,2);\nassert.deepEqual(actual, 3);",
    },
]


def jsonl(*records):
    return "".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in records).encode()


def sample(completion=RIGHT, task="JavaScript/0", **others):
    return {"task_id": task, "completion": completion, **others}


def results(data):
    return [json.loads(line) for line in data.splitlines()]


@pytest.mark.parametrize("problem", LAYOUTS)
def test_each_layout_tells_right_from_wrong(problem):
    task = problem.get("task_id") or problem["name"]
    samples = [sample(RIGHT + "// no newline", task), {"task_id": task, "generation": WRONG}]
    right, wrong = Sandbox().map(samples, problems=[problem], workers=1)
    assert (right.passed, right.id, right.group) == (True, f"{task}#1", task)
    assert (wrong.passed, wrong.id, wrong.mismatches[0].actual) == (False, f"{task}#2", "failed")


def test_a_javascript_problem_is_not_read_as_typescript():
    samples = [sample("const c = 0; return a < b > (c) ? 3 : 0 }")]
    assert next(Sandbox().map(samples, problems={"any": HUMANEVAL_X}, workers=1)).passed


def test_a_brace_that_starts_the_test_ends_the_candidate():
    problem = {**MULTIPL_E, "tests": "\n}\n" + MULTIPL_E["tests"]}
    samples = [{"name": "Own_0_add", "completions": ["return a + b // sum", "return 0"]}]
    assert [each.passed for each in Sandbox().map(samples, problems=[problem], workers=1)] == [True, False]


def test_a_test_that_never_calls_the_candidate_passes_nothing():
    problem = {**MBXP, "test": "function check(candidate) { if (candidate(1, 2) !== 3) throw Error() }"}
    (result,) = Sandbox().map([sample(WRONG, "MBJSP/1")], problems=[problem], workers=1)
    assert (result.passed, result.mismatches[0].actual) == (False, "empty")


def gzipped(data, name=""):
    with gzip.GzipFile(name, "wb", fileobj=(buffer := io.BytesIO())) as file:
        file.write(data)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "save",
    [
        lambda records: b"\xef\xbb\xbf" + jsonl(*records).replace(b"\n", b"\r\n\r\n"),
        lambda records: gzipped(jsonl(*records).decode().encode("utf-16")),
        lambda records: json.dumps(records, indent=2).encode(),
        lambda records: b"".join(gzipped(json.dumps(each).encode(), "part.json") for each in records),
    ],
    ids=["BOM and CRLF", "UTF-16 in gzip", "an array", "joined gzip files"],
)
def test_files_work_however_they_were_saved(cli, save):
    samples = [
        sample(logprob=float("-inf"), code=1, meta={"model": "m"}, id="own"),
        {**MULTIPL_E, "completions": [WRONG, RIGHT], "temperature": 0.2},
    ]
    problems = cli.write("problems", save([HUMANEVAL_X, MULTIPL_E]))
    done = cli("batch", "-", "--problems", problems, "--workers", "1", input=save(samples))
    assert [(each["id"], each["passed"], each.get("meta")) for each in results(done.stdout)] == [
        ("own", True, {"model": "m"}),
        ("Own_0_add#1", False, None),
        ("Own_0_add#2", True, None),
    ]


def test_gzip_gives_the_same_lines_wherever_it_is_cut():
    rng = random.Random(0)
    for _ in range(100):
        lines = [b"{%d" % n + b"x" * rng.choice([0, 9, 70_000]) for n in range(rng.randint(1, 4))]
        text = b"\n".join(lines)
        cut = rng.randrange(len(text))
        data = gzipped(text[:cut]) + gzipped(text[cut:])
        size = rng.choice([1, 7, 1000])
        chunks = (data[at : at + size] for at in range(0, len(data), size))
        assert list(read_lines(chunks)) == list(enumerate(lines, 1))
        with pytest.raises(OSError, match="cut short"):
            list(read_lines(iter([data[: -rng.randint(1, 12)]])))


@pytest.mark.parametrize(
    ("text", "records"),
    [
        (b'[\n\n{"a":\n[1]},\n2]', [(3, b'{"a":\n[1]}'), (5, b"2")]),
        (b'{\n"a": 1\n}', [(1, b'{\n"a": 1\n}')]),
        (b"[]\n{}", [(1, b"[]"), (2, b"{}")]),
        (b"{\n{}", [(1, b"{"), (2, b"{}")]),
    ],
)
def test_a_whole_document_is_taken_apart_and_a_bad_first_line_is_not(text, records):
    assert list(as_records(read_lines(iter([text])))) == records


def test_each_fault_is_named_and_disturbs_no_other_job(cli):
    twice = {**HUMANEVAL_X, "task_id": "twice"}
    problems = jsonl(
        HUMANEVAL_X,
        '{"task_id": "torn", "prompt": "fun',
        twice,
        twice,
        {"task_id": "bare", "prompt": ""},
        {**HUMANEVAL_X, "task_id": "Python/0"},
        "oops",
    )
    cases = [
        (sample(task="torn"), "torn", "problems, line 2: not JSON"),
        (sample(task="twice"), "twice", 'line 4: the task "twice" is also at line 3'),
        (sample(task="bare"), "bare", 'line 5: a problem needs "test"'),
        (sample(task="Python/0"), "Python/0", 'its language is "Python"'),
        (sample(task="absent"), "absent", 'no problem "absent". It may be this one: problems, line 7'),
        (sample(None), "JavaScript/0", '"completion" must be a string, not null'),
        ({"task_id": "JavaScript/0"}, "JavaScript/0", 'needs "completion"'),
        ({"name": "JavaScript/0", "completions": []}, "JavaScript/0", "is empty"),
        ('{"task_id": "JavaScript\\/0", "completion": "ret', "JavaScript/0", "Line 9: not JSON"),
        ({"code": "1"}, None, "jobs run without --problems"),
    ]
    samples = jsonl(*(case[0] for case in cases), sample())
    done = cli("batch", "-", "--problems", cli.write("problems", problems), "--workers", "1", input=samples)
    *bad, last = results(done.stdout)
    for result, (_, group, message) in zip(bad, cases, strict=True):
        assert (result["error"]["code"], result.get("group")) == ("ERR_BAD_JOB", group)
        assert message in result["error"]["message"]
    assert (done.returncode, last["passed"]) == (1, True)
    assert done.stderr.count(b"secure-exec: problems, line ") == 5


def test_a_sample_without_problems_says_so():
    (result,) = Sandbox().map([sample()], workers=1)
    assert "needs --problems" in result.error.message


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("samples --problems missing", "Cannot read the problems in missing: No such file"),
        ("samples --problems torn", "its gzip data is cut short"),
        ("torn --problems problems", "Cannot read the jobs in torn"),
        ("problems --problems samples", 'samples, line 1: a problem needs "prompt"'),
        ("samples --problems problems --summary problems", "overwrite the problems file"),
        ("samples --problems problems --output ./problems --resume", "overwrite the problems file"),
        ("samples --problems problems --summary a --junit a", "the same file"),
        ("samples --problems problems --summary no/a", "Cannot write --summary"),
    ],
)
def test_bad_usage_loses_nothing(cli, arguments, message):
    files = {"samples": jsonl(sample()), "problems": jsonl(HUMANEVAL_X), "torn": gzipped(b"{}" * 99)[:15]}
    for name, content in files.items():
        cli.write(name, content)
    done = cli("batch", *arguments.split())
    assert (done.returncode, done.stdout) == (2, b"")
    assert message in done.stderr.decode()
    assert {path.name: path.read_bytes() for path in cli.folder.iterdir()} == files


@pytest.mark.parametrize("problems", [1, b"path", [], [1]])
def test_bad_problems_are_refused_at_once(problems):
    with pytest.raises(UsageError, match="problems"):
        Sandbox().map([], problems=problems)


def test_a_sample_cannot_write_to_the_problems_or_the_summary(cli):
    names = ("problems", "summary", "other")
    samples = [sample(f"{RIGHT}require('fs').writeFileSync('/m/{name}', '')") for name in names]
    cli.write("problems", jsonl(HUMANEVAL_X))
    options = ["--problems", "problems", "--summary", "summary", "--mount", ".:/m:rw"]
    done = cli("batch", "-", *options, input=jsonl(*samples))
    assert [each["passed"] for each in results(done.stdout)] == [False, False, True]

    sandbox = Sandbox(Policy().with_overrides(mount=[f"{cli.folder}:/m:rw"]))
    (result,) = sandbox.map(samples[:1], problems=cli.folder / "problems", workers=1)
    assert result.error.code == "ERR_ACCESS_DENIED"


def test_resuming_covers_the_sample_and_its_problem(cli):
    def run(problem=MULTIPL_E, first=RIGHT):
        cli.write("problems", jsonl(problem))
        samples = jsonl(sample(task="absent"), {"name": "Own_0_add", "completions": [first, WRONG, RIGHT]})
        options = ["--problems", "problems", "--output", "out", "--resume", "--summary", "summary"]
        return cli("batch", "-", *options, "--workers", "1", input=samples)

    first, summary = run(), (cli.folder / "summary").read_bytes()
    kept = b"".join((cli.folder / "out").read_bytes().splitlines(keepends=True)[:2])
    cli.write("out", kept)
    for changed in (run(first=WRONG), run({**MULTIPL_E, "tests": "console.assert(true)"})):
        assert (changed.returncode, b'"Own_0_add#1" or its problem' in changed.stderr) == (2, True)
    assert (run().stderr, (cli.folder / "summary").read_bytes()) == (first.stderr, summary)
    written = (cli.folder / "out").read_bytes()
    assert (written.startswith(kept), [each["passed"] for each in results(written)]) == (
        True,
        [False, True, False, True],
    )


def test_a_null_completion_gives_way_to_a_generation():
    problems = [{"task_id": 1, "prompt": "const a = ", "test": "console.assert(a === 2)"}]
    [result] = Sandbox().map([{"task_id": 1, "completion": None, "generation": "2"}], problems=problems)
    assert result.passed


def test_python_reads_a_file_as_the_command_does(tmp_path):
    problems = [{"task_id": 1, "prompt": "const n =", "test": "console.assert(n === 1)"}]
    samples = '{"task_id": 1, "completion": "1"}\r\n{"task_id": 1, "completion": "2"}\r\n'
    (path := tmp_path / "samples.jsonl").write_bytes(samples.encode("utf-16"))
    assert [result.passed for result in Sandbox().map(path, problems=problems)] == [True, False]
    with pytest.raises(UsageError, match="Cannot read the jobs in"):
        list(Sandbox().map(tmp_path / "absent.jsonl"))
