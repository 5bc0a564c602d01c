"""`files=` goes into the in-memory /workspace, and `result.files` comes out of it."""

import asyncio
import pickle
import tracemalloc
from pathlib import Path

import pytest

from secure_exec_cli import Policy, Sandbox, UsageError, evaluate, evaluate_async

FS = 'const fs = require("fs");'
MIB = 1 << 20
SMALL = Policy.from_dict({"limits": {"files": "2KiB"}})


def test_files_go_in_and_come_out():
    given = {"in.csv": "é", Path("a/b.bin"): b"\xff\0", "/workspace/empty": bytearray()}
    code = FS + 'fs.mkdirSync("out"); fs.writeFileSync("out/x", fs.readFileSync("a/b.bin"));'
    code += 'fs.writeFileSync("/tmp/not", ""); fs.symlinkSync("in.csv", "ln"); fs.readFileSync("ln", "utf8")'
    for result in (evaluate(code, files=given), asyncio.run(evaluate_async(code, files=given))):
        assert (result.value, result.files) == ("é", {"out/x": b"\xff\0"})
        assert type(result.files["out/x"]) is bytes
        assert result.to_dict()["files"] == [{"path": "out/x", "size": 2}]
        assert len({result, pickle.loads(pickle.dumps(result))}) == 1


def test_a_run_that_left_none_has_no_field():
    for result in (evaluate("1"), evaluate(FS + 'fs.readFileSync("a")', files={"a": ""})):
        assert pickle.loads(pickle.dumps(result.files)) == {}
        assert "files" not in result.to_dict()


def test_a_given_file_comes_out_once_it_is_changed_or_moved():
    given = dict.fromkeys(("same", "longer", "moved", "removed"), b"old")
    code = 'fs.appendFileSync("longer", "!"); fs.renameSync("moved", "here"); fs.unlinkSync("removed")'
    assert evaluate(FS + code, files=given).files == {"here": b"old", "longer": b"old!"}
    assert given["longer"] == b"old"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["a"], "files must be a mapping"),
        ({1: ""}, "each name in files must be a path"),
        ({"a": 1}, "must be bytes or text"),
        ({"../a": ""}, "may not have"),
        ({"/etc/a": ""}, "outside /workspace"),
        ({"a": "", Path("a"): ""}, "same file"),
        ({"a": "", "a/b": ""}, "is a file"),
        ({"snippet.ts": ""}, "own file"),
    ],
)
def test_bad_files_name_their_cause(files, message):
    with pytest.raises(UsageError, match=message):
        evaluate("1", files=files)


def test_a_failed_run_keeps_its_files_and_a_stopped_one_has_none():
    write = FS + 'fs.writeFileSync("a", "1");'
    assert evaluate(write + "throw 1").files == evaluate(write + "process.exit(3)").files == {"a": b"1"}
    assert evaluate(write + 'fs.writeFileSync("b", "b".repeat(3000))', policy=SMALL).files == {}


def test_given_files_count_against_the_limit():
    assert evaluate("1", files={"a": bytes(3000)}, policy=SMALL).error.code == "ERR_FILES_LIMIT"


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ('for (const n of "bcd") fs.linkSync("a", n)', ["a", "b"]),
        (
            'const n = "n".repeat(250); fs.mkdirSync(n); fs.writeFileSync(`${n}/deep`, ""); '
            "for (let i = 0; i < 400; i++) "
            '{ fs.mkdirSync("top"); fs.renameSync(n, `top/${n}`); fs.renameSync("top", n) }',
            ["a"],
        ),
    ],
)
@pytest.mark.parametrize("dry_run", [False, True])
def test_a_list_that_outgrows_the_run_is_cut_and_says_so(code, names, dry_run):
    code = FS + 'fs.writeFileSync("a", "a".repeat(900));' + code
    result = evaluate(code, policy=SMALL, dry_run=dry_run)
    assert (result.error, list(result.files), result.to_dict()["files_truncated"]) == (None, names, True)


def test_a_session_and_its_forks():
    with Sandbox().session() as session:
        first = session.evaluate(FS + 'fs.writeFileSync("a", fs.readFileSync("in"))', files={"in": "1"})
        fork = session.fork()
        second = session.evaluate('fs.appendFileSync("a", fs.readFileSync("in"))', files={"in": "2"})
        assert (first.files, second.files) == ({"a": b"1"}, {"a": b"12"})
        assert fork.evaluate('fs.copyFileSync("in", "b")').files == {"a": b"1", "b": b"1"}
        with pytest.raises(UsageError, match="in its way"):
            session.evaluate("1", files={"new": "", "a/b": ""})
        assert session.evaluate('fs.existsSync("new")').value is False
        assert session.evaluate('fs.unlinkSync("a")').files == {}


def test_no_file_is_held_twice():
    data = bytes(8 * MIB)
    with Sandbox().session() as session:
        session.evaluate(FS + 'fs.writeFileSync("a", "")', files={})
        tracemalloc.start()
        try:
            code = 'for (let i = 0; i < 128; i++) fs.appendFileSync("a", Buffer.alloc(65536))'
            results = [session.evaluate(code, files={"in": data}), session.fork().evaluate("1")]
            results.append(session.evaluate('fs.writeFileSync("b", "")'))
            assert tracemalloc.get_traced_memory()[1] < 12 * MIB
        finally:
            tracemalloc.stop()
    assert [len(result.files["a"]) for result in results] == [8 * MIB] * 3


def test_the_files_of_a_job_come_back_from_its_worker():
    jobs = [{"code": FS + 'fs.copyFileSync("in", "out")', "files": {"in": str(n)}} for n in range(2)]
    assert [result.files for result in Sandbox().map(jobs, workers=2)] == [{"out": b"0"}, {"out": b"1"}]
