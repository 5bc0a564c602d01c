"""The short form of --mount, and mounts of one file."""

import json
import os
import pickle
from pathlib import Path

import pytest
from support.wasi import build_tool

from secure_exec_cli import (
    Policy,
    PolicyError,
    Sandbox,
    diff_policies,
    evaluate,
    execute,
    policy_warnings,
    suggest_policy,
    verify_policy,
)

ATTEMPT = """
const fs = require("fs");
const attempt = (work) => { try { return work() ?? "ok" } catch (error) { return error.code } };
"""


@pytest.fixture(autouse=True)
def _in_data(data, monkeypatch):
    (data / "neighbour").write_text("NEIGHBOUR")
    monkeypatch.chdir(data)


def mounting(*flags):
    return Policy().with_overrides(mount=flags)


def attempts(policy, *calls, **options):
    listed = ", ".join(f"attempt(() => {call})" for call in calls)
    result = evaluate(f"{ATTEMPT} [{listed}]", policy=policy, language="js", **options)
    assert result.error is None
    return result.value


@pytest.mark.parametrize(
    ("flag", "guest", "write"),
    [
        (".", "/workspace", False),
        ("sub/:rw", "/workspace", True),
        ("file", "/workspace/file", False),
        ("../decoy/file:ro", "/workspace/file", False),
        ("file:/data/in.txt:rw", "/data/in.txt", True),
        ("10:30.log:rw", "/workspace/10:30.log", True),
        ("link", "/workspace/link", False),
        ("sub:/sub", "/sub", False),  # though there is a path of that very name
    ],
)
def test_each_spelling(data, flag, guest, write):
    (data / "10:30.log").touch()
    (data / "link").symlink_to("file")
    (data / "sub:/sub").mkdir(parents=True)
    [mount] = pickle.loads(pickle.dumps(mounting(flag, flag))).mounts.mounts
    assert (mount.guest, mount.write) == (guest, write)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["missing"], "missing does not exist"),
        (["fifo"], "is not a folder or a regular file"),
        ([".", "sub"], 'would become /workspace, where .* place of its own, as in "sub:/sub"'),
        (["file", "../decoy/file"], "would become /workspace/file"),
        (["file", "file:rw"], "already mounted"),
        (["file:/workspace"], 'needs a name, such as "/workspace/file"'),
        (["file:/data/"], 'needs a name, such as "/data/file"'),
        (["file:/a", "sub:/a/b"], "inside the file"),
        (["sub:/a/b", "file:/a"], "inside the file"),
        (["file:data"], "must be absolute"),
    ],
)
def test_what_cannot_be_mounted_says_why(flags, message):
    os.mkfifo("fifo")
    with pytest.raises(PolicyError, match=message):
        mounting(*flags)


def test_short_mounts_work_together(cli):
    code = 'const fs = require("fs"); [fs.readdirSync("."), fs.readFileSync("file", "utf8")]'
    done = cli("eval", code, "--mount", "data/sub", "--mount", "data/file", "--mount", "data/neighbour")
    assert json.loads(done.stdout) == [["file", "neighbour"], "old"]


@pytest.mark.parametrize("dry_run", [False, True])
def test_nothing_else_of_its_folder_shows(dry_run):
    assert attempts(
        mounting("file:rw", "file:/a/b.txt"),
        'fs.writeFileSync("file", "new")',
        'fs.readdirSync(".", { withFileTypes: true }).map((each) => [each.name, each.isFile()])',
        'fs.readdirSync("/a")',
        'fs.readFileSync("neighbour")',
        'fs.readFileSync("file/../neighbour")',
        'fs.readFileSync("file/neighbour")',
        'fs.readdirSync("file")',
        'fs.statSync("file/")',
        'fs.existsSync("/a/neighbour")',
        dry_run=dry_run,
    ) == ["ok", [["file", True]], ["b.txt"], "ENOENT", "ENOENT", "ENOTDIR", "ENOTDIR", "ENOTDIR", False]


@pytest.mark.parametrize("dry_run", [False, True])
def test_it_can_be_changed_but_not_moved(data, dry_run):
    (data / "file").chmod(0o600)
    before = sorted(os.listdir())
    assert attempts(
        mounting("file:rw"),
        'fs.writeFileSync("file", "a")',
        'fs.appendFileSync("file", "b")',
        'fs.readFileSync("file", "utf8")',
        'fs.unlinkSync("file")',
        'fs.renameSync("file", "other")',
        'fs.mkdirSync("file")',
        '(fs.symlinkSync("/etc", "link"), fs.renameSync("link", "file"))',
        'fs.renameSync("missing", "file")',
        '(fs.writeFileSync("file.tmp", "whole"), fs.renameSync("file.tmp", "file"))',
        '[fs.readFileSync("file", "utf8"), fs.existsSync("file.tmp")]',
        dry_run=dry_run,
    ) == ["ok", "ok", "ab", "EBUSY", "EBUSY", "EEXIST", "EBUSY", "ENOENT", "ok", ["whole", False]]
    assert (data / "file").read_text() == ("old" if dry_run else "whole")
    assert ((data / "file").stat().st_mode & 0o777, sorted(os.listdir())) == (0o600, before)


def test_it_is_read_only_by_default_even_in_a_writable_folder(data):
    writes = (
        'fs.writeFileSync("file", "new")',
        'fs.unlinkSync("file")',
        '(fs.writeFileSync("draft", "new"), fs.renameSync("draft", "file"))',
    )
    for policy in (mounting("file"), mounting(".:rw", "file")):
        assert attempts(policy, *writes) == ["ERR_ACCESS_DENIED"] * 3
    assert (data / "file").read_text() == "old"


def test_a_file_that_became_something_else_gives_nothing(data):
    policy = mounting("file")
    (data / "file").unlink()
    assert attempts(policy, 'fs.readFileSync("file")') == ["ENOENT"]
    (data / "file").mkdir()
    assert attempts(policy, 'fs.readdirSync("file")') == ["ERR_ACCESS_DENIED"]


def test_trusted_and_secret_files_stay_protected(data, monkeypatch):
    monkeypatch.syspath_prepend(data)
    (data / "helper.py").touch()
    (data / "policy.toml").write_text('[secrets.KEY]\nfrom_file = "file"\nhosts = ["api.example.com"]')
    os.link("policy.toml", "twin")
    flags = ["policy.toml:rw", "twin:rw", "file:rw", "helper.py:/workspace/helper.txt:rw"]
    writes = [f'fs.writeFileSync("{name}", "x")' for name in ("policy.toml", "twin", "file", "helper.txt")]
    writes.append('(fs.writeFileSync("draft", "x"), fs.renameSync("draft", "policy.toml"))')
    policy = Policy.load("policy.toml").with_overrides(mount=flags)
    assert attempts(policy, *writes, 'fs.readFileSync("file")') == ["ERR_ACCESS_DENIED"] * 6


def test_asking_offers_only_the_file(data):
    questions = []
    ask = lambda question: questions.append(question.scope) or "always"  # noqa: E731
    calls = ['fs.writeFileSync("file", "a")', 'fs.appendFileSync("file", "b")', 'fs.readdirSync(".")']
    assert attempts(mounting("file"), *calls, ask=ask) == ["ok", "ok", ["file"]]
    assert questions == [f"reading and changing the host file {data / 'file'}"]
    assert (data / "file").read_text() == "ab"


def test_a_tool_reads_it():
    box = build_tool((Path(__file__).parents[1] / "wasi/box.c").read_text())
    assert execute(box, policy=mounting("file"), args=["cat", "file"]).stdout == "old"


def test_review_knows_it_for_a_file(data):
    entry = '[[mounts]]\nhost = "file"\nguest = "/in/a.txt"\n'
    tests = '[[tests]]\nallow = ["read /in/a.txt"]\ndeny = ["write /in/a.txt", "read /in/neighbour"]'
    (data / "old.toml").write_text(entry + tests)
    (data / "new.toml").write_text(entry + "write = true")
    assert verify_policy("old.toml") == []
    [change] = diff_policies("old.toml", "new.toml").widenings
    assert (change.summary, change.example) == ("a file is now writable", "write /in/a.txt")
    assert diff_policies(mounting(".:/in"), mounting("file:/in/file")).widenings == ()
    assert diff_policies(mounting(".:rw", "file"), mounting(".:rw")).widens
    assert policy_warnings("new.toml")[0].endswith("a snippet can change it")

    code = 'require("fs").writeFileSync("/in/a.txt", "")'
    for name, is_allowed in (("old.toml", False), ("new.toml", True)):
        findings = Sandbox(Policy.load(name)).check(code, types=False)
        assert [each.code for each in findings] == ([] if is_allowed else ["ERR_ACCESS_DENIED"])
    policy = Policy.load("old.toml")
    suggestion = suggest_policy(policy, evaluate(code, policy=policy, dry_run=True))
    assert 'host = "file"\nguest = "/in/a.txt"\n# write = true' in suggestion
