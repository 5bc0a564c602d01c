"""`Sandbox.map`: judging, order, streaming and crashes."""

import itertools
import json
import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest

from secure_exec_cli import Cancel, Policy, Sandbox, UsageError
from secure_exec_cli.batch.grader import Reloadable
from secure_exec_cli.batch.jobs import Line
from secure_exec_cli.cli.function_files import _load_all


def grade(job, **options):
    with ThreadPoolExecutor(1) as threads:
        [result] = Sandbox().map([job], executor=threads, **options)
    return result


def processes():
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


@pytest.fixture
def sandbox(tmp_path):
    path = tmp_path / "host.py"
    path.write_text("import os\ndef pid(): return os.getpid()\ndef crash(): os._exit(9)\n")
    load = partial(_load_all, {"host": str(path)})
    return Sandbox(functions=Reloadable(load(), load))


@pytest.mark.parametrize(
    ("code", "expect", "difference"),
    [
        ("1", {"value": 1.0}, None),
        ("2 ** 60", {"value": 2.0**60}, None),
        ("({b: 1, a: 2})", {"value": {"a": 2, "b": 1}}, None),
        ("NaN", {}, None),
        ("setTimeout(() => console.log(1), 1)", {"stdout": "1\n"}, None),
        ("process.exit(0)", {"exited": True}, None),
        ("true", {"value": 1}, "value: expected 1, got true"),
        ("undefined", {"value": None}, "value: expected null, got nothing"),
        ("({a: [1, {}]})", {"value": {"a": [1, {"b c": 0}]}}, 'value.a[1]["b c"]: expected 0, got nothing'),
        ("[1, 2]", {"value": [1]}, "value[1]: expected nothing, got 2"),
        ("console.log('a\\nb')", {"stdout": "a\nc\n"}, r'stdout, line 2: expected "a\nc\n", got "a\nb\n"'),
        ("process.stdout.write(Buffer.of(255))", {"stdout": "\ufffd"}, "stdout: it is not UTF-8"),
        ("process.exit(0)", {}, "exited: the job called process.exit"),
        ("1", {"exited": True}, "exited: the job did not call process.exit"),
    ],
)
def test_expectations(code, expect, difference):
    result = grade({"code": code, "expect": expect})
    assert [mismatch.difference for mismatch in result.mismatches] == ([difference] if difference else [])
    assert result.passed is (difference is None)


def test_a_value_that_is_expected_must_be_json():
    result = grade({"code": "NaN", "expect": {"value": None}})
    assert (result.passed, result.error.code) == (False, "ERR_RESULT_NOT_JSON")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"code": "1", "code": "2"}', '"code" appears twice'),
        (b'{"code": "1", "inputs": {"a": NaN}}', "NaN is not JSON"),
        (b'{"code": "1", "inputs": {"a": 1e999}}', "too large"),
        (b'{"code": "1", "expect": {"valeu": 1}}', 'Did you mean "expect.value"?'),
        (b'{"code": "1", "policy": {}}', 'unknown key "policy"'),
        (b'{"code": 1}', '"code" must be a string, not an integer'),
        (b'{"code": "1", "id": true}', "not a boolean"),
        (b'{"code": "1", "file": "a"}', "not both"),
        (b'{"file": "a.ts"}', "no base folder"),
        (b"{}", "needs either"),
        (b"[]", "not an array"),
        (b'{"code"', "not JSON"),
        (b"\xff", "not UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_line_is_named(data, cause):
    result = grade(Line(7, data))
    assert (result.id, result.passed, result.outcome, result.error.code) == (
        7,
        False,
        "errored",
        "ERR_BAD_JOB",
    )
    assert result.error.message.startswith("Line 7: ")
    assert cause in result.error.message


def test_a_file_stays_inside_the_base(tmp_path):
    (base := tmp_path / "jobs").mkdir()
    (base / "in.ts").write_text("inputs.a as number")
    (outside := tmp_path / "out.ts").write_text("1")
    (base / "link.ts").symlink_to(outside)
    assert grade({"file": "in.ts", "inputs": {"a": 3}}, base=base).value == 3
    for path in ("../out.ts", "link.ts", str(outside), "missing.ts", ".", "a\0", "\ud800"):
        assert grade({"file": path}, base=base).error.code == "ERR_BAD_JOB"


def test_a_file_imports_its_neighbours(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a.ts").write_text("import b from './b.ts'; export default b")
    (tmp_path / "sub/b.ts").write_text("export default 5")
    sandbox = Sandbox(Policy().with_overrides(modules=[str(tmp_path)]))
    assert [result.value for result in sandbox.map([{"file": "sub/a.ts"}], base=tmp_path)] == [5]


@pytest.mark.parametrize("make", [lambda: None, processes], ids=["own", "process pool"])
def test_a_crash_disturbs_no_other_job(sandbox, make):
    jobs = [{"code": "await host.crash()" if n == 20 else str(n)} for n in range(40)]
    results = list(sandbox.map(jobs, executor=make(), workers=2))
    assert [result.id for result in results] == list(range(1, 41))
    assert [result.value for result in results] == [None if n == 20 else n for n in range(40)]
    assert "exited with code 9" in results[20].error.message


def test_a_deep_value_crosses_processes():
    value = json.loads("[" * 490 + "]" * 490)
    [result] = Sandbox().map([{"code": "inputs.a", "inputs": {"a": value}, "expect": {"value": value}}])
    assert result.passed


def test_functions_in_memory_are_called_here():
    seen = []
    sandbox = Sandbox(functions={"host": {"note": lambda n: seen.append(n)}})
    jobs = [{"code": f"await host.note({{n: {n}}})"} for n in range(5)]
    assert all(result.passed for result in sandbox.map(jobs))
    assert sorted(seen) == [0, 1, 2, 3, 4]
    with processes() as pool, pytest.raises(UsageError, match="cannot send"):
        list(sandbox.map(jobs, executor=pool))


def test_a_result_comes_while_the_input_blocks_and_before_its_error():
    arrived = threading.Event()

    def jobs():
        yield '{"code": "1"}'
        assert arrived.wait(30)
        yield '{"code": "2"}'
        raise KeyError("the input broke")

    results = Sandbox().map(jobs(), workers=1)
    assert next(results).value == 1
    arrived.set()
    assert next(results).value == 2
    with pytest.raises(KeyError):
        next(results)


@pytest.mark.parametrize("how", ["close", "cancel"])
def test_stopping_ends_the_workers_and_the_reading(sandbox, how):
    read, cancel = itertools.count(), Cancel()
    results = sandbox.map(
        ({"code": "for (;;);" if n else "host.pid()"} for n in read), workers=1, cancel=cancel
    )
    pid = next(results).value
    (results.close if how == "close" else cancel.cancel)()
    assert list(results) == []
    assert next(read) <= 257
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_script_needs_no_main_guard_and_may_abandon_a_batch(tmp_path):
    (script := tmp_path / "script.py").write_text(
        f"import sys; sys.path[:] = {sys.path!r}\n"
        "from secure_exec_cli import Sandbox\n"
        "results = Sandbox().map([{'code': '1'}, {'code': 'for (;;);'}])\n"
        "print(next(results).value)\n"
    )
    # Workers share its stderr, so this returns only once they are gone too.
    done = subprocess.run([sys.executable, script], capture_output=True, timeout=25)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"1\n", b"")
