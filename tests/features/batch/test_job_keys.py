"""What a job may say beside its code: language, arguments, files, limits and labels."""

import pickle

import pytest

from secure_exec_cli import Policy, Sandbox


def grade(*jobs, policy=None, **options):
    return list(Sandbox(policy).map(jobs, workers=1, **options))


def test_language_and_arguments():
    code = "const a = 1, b = 2, c = 0; [a < b > (c), ...process.argv.slice(2)]"
    js, ts = grade({"code": code, "language": "js", "args": ["x", "", "é\0y"]}, {"code": code})
    assert (js.value, ts.error.name) == ([True, "x", "", "é\0y"], "TypeError")


def test_files_are_in_the_workspace_of_their_own_job():
    code = """const fs = require('fs');
        [fs.readdirSync('.', { recursive: true }).sort(), fs.readFileSync('a/b/c', 'utf8')]"""
    files = {"./a//b/c": "é", "/workspace/a/d": b"\xff", "e": ""}
    first, second = grade({"code": code, "files": files}, {"code": "require('fs').readdirSync('.')"})
    assert (first.value, second.value) == ([["a", "a/b", "a/b/c", "a/d", "e"], "é"], [])


def test_files_count_against_the_limit_even_if_they_are_never_read():
    fits, over = grade(*({"code": "1", "files": {"a": "x" * n}, "limits": {"files": "9B"}} for n in (9, 10)))
    assert (fits.passed, over.error.code) == (True, "ERR_FILES_LIMIT")


@pytest.mark.parametrize(
    ("guest", "name"), [("/workspace", "a"), ("/workspace/m", "m/a"), ("/workspace/m/n", "m")]
)
def test_files_never_reach_a_mount(tmp_path, guest, name):
    policy = Policy().with_overrides(mount=[f"{tmp_path}:{guest}:rw"])
    (result,) = grade({"code": "1", "files": {name: "x"}, "group": "g"}, policy=policy)
    assert (result.error.code, "mount" in result.error.message, result.group) == ("ERR_BAD_JOB", True, "g")
    assert list(tmp_path.iterdir()) == []


def test_limits_are_the_jobs_own():
    policy = Policy.from_dict({"limits": {"timeout": "20s", "output": "none"}})
    jobs = [
        {"code": "for (;;);", "limits": {"cpu": "50ms"}},
        {"code": "new Uint8Array(64 << 20).fill(1).length", "limits": {"memory": "16MiB"}},
        {"code": "console.log('abc')", "limits": {"output": "2B"}},
        {
            "code": "console.log(new Uint8Array(64 << 20).length)",
            "limits": {"timeout": "20s", "output": "none"},
        },
    ]
    codes = [result.error and result.error.code for result in grade(*jobs, policy=policy)]
    assert codes == ["ERR_CPU_LIMIT", "ERR_MEMORY_LIMIT", "ERR_OUTPUT_LIMIT", None]


BAD = [
    (
        {"limits": {"timeout": "31s"}},
        "limits.timeout: a job can only lower a limit. It asks for 31s, and the policy allows 30s",
    ),
    ({"limits": {"timeout": "1s", "cpu": "1m"}}, "limits.cpu: a job can only lower a limit. It asks for 60s"),
    ({"limits": {"memory": "none"}}, "It asks for none, and the policy allows 256MiB"),
    ({"limits": {"requests": 101}}, "It asks for 101, and the policy allows 100"),
    ({"limits": {"timeot": "1s"}}, "Did you mean limits.timeout?"),
    ({"limits": {"timeout": 1}}, "limits.timeout: expected a duration with a unit"),
    ({"limits": {"isolation": "none"}}, "unknown key limits.isolation"),
    ({"isolation": "none"}, '"isolation"'),
    ({"runtime": {"isolation": "none"}}, '"runtime"'),
    ({"limits": "1s"}, '"limits" must be an object'),
    ({"files": {"../a": ""}}, '".."'),
    ({"files": {"a/../b": ""}}, '".."'),
    ({"files": {"/tmp/a": ""}}, "outside /workspace"),
    ({"files": {"/workspace2/a": ""}}, "outside /workspace"),
    ({"files": {"a\0": ""}}, "NUL"),
    ({"files": {"": ""}}, "names no file"),
    ({"files": {"a/": ""}}, "names no file"),
    ({"files": {"a" * 256: ""}}, "too long"),
    ({"files": {"a/" * 200 + "a": ""}}, "nested too deeply"),
    ({"files": {"a": "", "./a": ""}}, "the same file"),
    ({"files": {"a/b/c": "", "a": ""}}, '"a" is a file'),
    ({"files": {"snippet.ts": ""}}, "the program's own file"),
    ({"files": {"a": 1}}, '"files.a" must be a string'),
    ({"language": "python"}, '"language" must be one of "ts"'),
    ({"args": "a"}, '"args" must be an array'),
    ({"args": ["a", 1]}, '"args[1]" must be a string'),
    ({"test": "", "test_file": "a"}, "not both"),
    ({"test_file": "a"}, 'no base folder for "test_file"'),
    ({"expect": {"exited": 1}}, 'a boolean or "any"'),
    ({"expect": {"stdout": "", "compare": "words"}}, '"exact", "lines", "tokens"'),
    ({"expect": {"value": "", "compare": "lines"}}, "would be ignored"),
    ({"expect": {"stdout": "1", "tolerance": 0.1}}, "would be ignored"),
    ({"expect": {"stdout": "1", "compare": "lines", "tolerance": 0}}, "would be ignored"),
    ({"expect": {"value": 1, "tolerance": -1}}, "from 0 up"),
    ({"expect": {"value": 1, "tolerance": True}}, "from 0 up"),
    ({"expect": {"value": 1, "tolerance": float("nan")}}, "from 0 up"),
]


def test_a_bad_key_is_named_and_the_job_keeps_its_labels():
    *results, last = grade(
        *({"code": "1", "group": 0, "meta": [1], **keys} for keys, _ in BAD), {"code": "1"}
    )
    for result, (_, message) in zip(results, BAD, strict=True):
        assert (result.error.code, result.group, result.meta) == ("ERR_BAD_JOB", 0, [1])
        assert message in result.error.message
    assert last.passed


def test_labels_are_in_the_document_only_when_given():
    lines = ['{"code": "1"}', '{"code": "1", "group": "", "meta": null}', '{"group": "g", "meta": NaN}']
    results = grade(*lines, {"code": "1", "meta": {"a": [2**70]}})
    labels = [
        {key: value for key, value in each.to_dict().items() if key in ("group", "meta")} for each in results
    ]
    assert labels == [{}, {"group": "", "meta": None}, {"group": "g"}, {"meta": {"a": [2**70]}}]
    assert {pickle.loads(pickle.dumps(result)) for result in results} == set(results)


def test_a_test_file_is_confined(tmp_path):
    (tmp_path / "jobs").mkdir()
    (tmp_path / "outside.js").write_text("console.assert(true)")
    (tmp_path / "jobs/link.js").symlink_to(tmp_path / "outside.js")
    jobs = (
        {"code": "1", "test_file": name}
        for name in ("../outside.js", "link.js", str(tmp_path / "outside.js"))
    )
    for result in grade(*jobs, base=tmp_path / "jobs"):
        assert "outside the folder of the jobs" in result.error.message


def test_the_language_of_tests(tmp_path):
    (tmp_path / "typed.ts").write_text("console.assert(one as number)")
    (tmp_path / "empty.ts").write_text("")
    job = {"code": "const one = 1", "language": "js"}
    tests = [{"test": "console.assert(one < 2 > (0))"}, {"test_file": "typed.ts"}, {"test_file": "empty.ts"}]
    assert [each.passed for each in grade(*(job | test for test in tests), base=tmp_path)] == [
        True,
        True,
        False,
    ]


def test_a_test_file_imports_from_its_own_folder(tmp_path):
    (tmp_path / "suite").mkdir()
    (tmp_path / "suite/cases.js").write_text("export default 2")
    (tmp_path / "suite/a.js").write_text("import two from './cases.js'; console.assert(one + 1 === two)")
    policy = Policy().with_overrides(modules=[str(tmp_path)])
    (result,) = grade({"code": "const one = 1", "test_file": "suite/a.js"}, policy=policy, base=tmp_path)
    assert result.passed
