"""--save-files, and the note for a run that lacks it."""

import json
import os
import random
import stat
from contextlib import closing
from subprocess import DEVNULL

import pytest
from support.terminal import Screen

from secure_exec_cli.budget import Budget
from secure_exec_cli.gates.files.protected import Protected
from secure_exec_cli.gates.files.saving import SaveFolder
from secure_exec_cli.limits import Limits
from secure_exec_cli.policy.mounts import TrustedPath

FS = 'const fs = require("fs");'


def leaving(*names):
    write = 'fs.mkdirSync(require("path").dirname(n), { recursive: true }); fs.writeFileSync(n, "new")'
    return f"{FS} for (const n of {json.dumps(names)}) {{ {write} }}"


def mode_of(path):
    return path.stat().st_mode & 0o7777


def test_files_are_saved_with_plain_modes(cli, data):
    (data / "file").chmod(0o4750)
    code = (
        leaving("a.sh", "file", "sub/deep/b") + 'fs.chmodSync("a.sh", 0o777); fs.writeFileSync("/tmp/c", "")'
    )
    code += '; fs.writeFileSync("key", "new", { mode: 0o600 })'
    done = cli("eval", code, "--save-files", "data", umask=0o022)
    assert (done.returncode, done.stderr) == (0, b"")
    saved = {str(path.relative_to(data)): path for path in data.rglob("*") if path.is_file()}
    assert {name: (path.read_text(), mode_of(path)) for name, path in saved.items()} == {
        "a.sh": ("new", 0o644),
        "file": ("new", 0o640),
        "key": ("new", 0o600),
        "sub/deep/b": ("new", 0o644),
    }


def test_empty_folders_are_saved_but_not_those_of_mounts(cli, data, tmp_path):
    code = FS + 'fs.mkdirSync("a/b", { recursive: true })'
    flags = "--mount data:/workspace/m/data --mount data/file:/workspace/in/file --save-files out"
    assert cli("eval", code, *flags.split()).returncode == 0
    assert [str(path.relative_to(tmp_path)) for path in (tmp_path / "out").rglob("*")] == ["out/a", "out/a/b"]


def test_a_list_that_was_cut_is_an_error(cli, tmp_path):
    cli.write("policy.toml", '[limits]\nfiles = "4B"')
    done = cli("eval", leaving("a") + 'fs.linkSync("a", "b")', "-p", "policy.toml", "--save-files", "out")
    assert (done.returncode, os.listdir(tmp_path / "out")) == (125, ["a"])
    assert b"Cannot save all in out" in done.stderr


def test_a_new_folder_may_also_hold_the_reports(cli, tmp_path):
    flags = "--save-files out --result-file out/result.json --record out/run.har"
    assert cli("eval", leaving("a"), *flags.split()).returncode == 0
    assert sorted(os.listdir(tmp_path / "out")) == ["a", "result.json", "run.har"]


def test_no_link_is_followed_and_the_rest_is_saved(cli, data, tmp_path):
    (data / "to-file").symlink_to("../decoy/file")
    (data / "to-folder").symlink_to("../decoy")
    (data / "inside").symlink_to("sub")
    (data / "dangling").symlink_to("../decoy/new")
    os.link(tmp_path / "decoy/file", data / "hard")
    os.mkfifo(data / "fifo")
    refused = ["to-file", "to-folder/file", "inside/a", "dangling", "fifo", "sub", "file/a"]
    code = leaving(*refused, "hard", "z") + 'fs.symlinkSync("/etc/passwd", "made")'
    done = cli("eval", code, "--save-files", "data", "--json")
    document = json.loads(done.stdout)
    assert (done.returncode, document["outcome"]) == (125, "errored")
    named = [line.split('"')[1] for line in document["error"]["message"].splitlines()]
    assert sorted(named) == sorted([*refused, "made"])
    assert [(path.name, path.read_text()) for path in (tmp_path / "decoy").iterdir()] == [("file", "DECOY")]
    assert (data / "hard").read_text() == (data / "z").read_text() == "new"
    assert not os.path.lexists(data / "made") and not os.listdir(data / "sub")


def test_what_the_host_trusts_is_not_overwritten(cli, data, tmp_path):
    old = {
        "base.toml": "",
        "policy.toml": 'extends = "base.toml"',
        "tools.py": "def f(): pass",
        "in.json": "{}",
    }
    new = ["result.json", "cache/secure-exec/a", "data/file", "helper.py", "policy.lock"]
    old["job.js"] = leaving(*old, *new, "job.js", "fine")
    for name, text in old.items():
        cli.write(name, text)
    flags = (
        "-p policy.toml --functions tools.py --inputs in.json --result-file result.json --mount data:/data"
    )
    done = cli(
        "run", "job.js", *flags.split(), "--save-files", ".", env={"XDG_CACHE_HOME": f"{tmp_path}/cache"}
    )
    assert (done.returncode, done.stderr.count(b"Cannot save")) == (125, 10)
    assert {name: (tmp_path / name).read_text() for name in old} == old
    assert json.loads((tmp_path / "result.json").read_text())["exit_code"] == 125
    assert ((data / "file").read_text(), (tmp_path / "fine").read_text()) == ("old", "new")
    assert not (tmp_path / "helper.py").exists() and not (tmp_path / "cache/secure-exec/a").exists()


def test_any_names_stay_inside_and_a_check_foresees_each_refusal(data, tmp_path):
    def refusal(work, *arguments):
        try:
            return work(*arguments, protected)
        except OSError as error:
            return error.strerror

    (data / "out").symlink_to("../decoy")
    (data / "locked").touch(0o444)
    (data / "trusted").mkdir()
    os.mkfifo(data / "fifo")
    protected = Protected([TrustedPath(str(data / "trusted"), "ours")], Budget(Limits()))
    chance, parts = random.Random(0), ["out", "locked", "trusted", "fifo", "file", "sub", "new"]
    names = ["/".join(chance.choices(parts, k=chance.randint(1, 3))) for _ in range(300)]
    with closing(SaveFolder(str(data))) as folder:
        for name in [*names, "deep/" * 200 + "a"]:
            mode = chance.choice([stat.S_IFREG, stat.S_IFREG, stat.S_IFDIR])
            foreseen = refusal(folder.check, name, mode)
            assert refusal(folder.save, name, mode, name.encode()) == foreseen
            if not foreseen:
                assert (data / name).is_dir() if stat.S_ISDIR(mode) else (data / name).read_text() == name
    assert [(path.name, path.read_text()) for path in (tmp_path / "decoy").iterdir()] == [("file", "DECOY")]
    assert (os.listdir(data / "trusted"), (data / "locked").read_text()) == ([], "")


def test_the_snippet_cannot_swap_the_folder(cli, data):
    (data / "link").symlink_to("sub")
    swap = 'fs.renameSync("/data/out", "/data/moved"); fs.renameSync("/data/link", "/data/out")'
    cli("eval", leaving("a") + swap, "--mount", "data:/data:rw", "--save-files", "data/out")
    assert (os.listdir(data / "sub"), os.listdir(data / "moved")) == ([], ["a"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["data/file"], b"Not a directory"),
        (["data/file/a"], b"Not a directory"),
        (["-"], b"needs the name of a folder"),
        (["cache/secure-exec/a"], b"secure-exec's cache"),
        (["out/a", "--result-file", "out"], b"would change"),
        (["out", "--mount", "data"], b"is mounted there"),
    ],
)
def test_the_folder_is_checked_before_the_run(cli, data, tmp_path, flags, message):
    done = cli("eval", "console.log(1)", "--save-files", *flags, env={"XDG_CACHE_HOME": f"{tmp_path}/cache"})
    assert (done.returncode, done.stdout) == (2, b"")
    assert message in done.stderr


def test_a_failed_run_is_saved_and_a_stopped_one_is_not(cli, tmp_path):
    assert cli("eval", leaving("a") + "process.exit(7)", "--save-files", "new/out").returncode == 7
    done = cli("eval", leaving("b") + 'fs.truncateSync("b", 1e9)', "--save-files", "new/out")
    assert (done.returncode, os.listdir(tmp_path / "new/out")) == (137, ["a"])
    assert b"No file was saved" in done.stderr


def test_a_dry_run_changes_nothing_and_says_what_would_happen(cli, data, tmp_path):
    done = cli("eval", leaving("a"), "--save-files", "out", "--dry-run", "--strict")
    assert (done.returncode, (tmp_path / "out").exists()) == (0, False)
    assert b'A real run would save "a" in out' in done.stderr
    done = cli("eval", leaving("sub", "file"), "--save-files", "data", "--dry-run")
    assert (done.returncode, (data / "file").read_text()) == (125, "old")
    assert b'Cannot save "sub"' in done.stderr


def test_only_a_terminal_is_told_of_files_that_are_not_saved(cli):
    def on_terminal(*flags):
        arguments = ("eval", leaving("result.json", "\x1b[2J"), *flags)
        with Screen(cli, *arguments, stdin=DEVNULL, stdout=DEVNULL, env={"NO_COLOR": ""}) as screen:
            assert screen.finish() == 0
            return screen.text.splitlines()

    [line] = on_terminal()
    assert '"result.json"' in line and "--save-files" in line and "\x1b" not in line
    assert on_terminal("--save-files", "out") == []
    assert cli("eval", leaving("result.json")).stderr == b""
