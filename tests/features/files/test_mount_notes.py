"""A run that could not have a file names the --mount that would help."""

import json
import os
import shlex
from pathlib import Path

import pytest
from support.wasi import build_tool

from secure_exec_cli import Policy, Sandbox, evaluate, execute

FS = 'const fs = require("fs");'


@pytest.fixture(autouse=True)
def _in_project(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    for name in ("in.csv", "data/in.csv"):
        (tmp_path / name).write_text("a,b")
    monkeypatch.chdir(tmp_path)


def flags_in(note):
    words = shlex.split(note[note.rindex(" add --mount" if " add --mount" in note else " --mount") :])
    return [words[at + 1] for at, word in enumerate(words) if word == "--mount"]


def notes_of(code, *mounts, **options):
    return evaluate(FS + code, policy=Policy().with_overrides(mount=mounts), language="js", **options).notes


@pytest.mark.parametrize(
    ("code", "flag"),
    [
        ('fs.readFileSync("in.csv")', "in.csv"),
        ('await fs.promises.readFile("./data/in.csv")', "data/in.csv:/workspace/data/in.csv"),
        ('for await (const chunk of fs.createReadStream("in.csv"));', "in.csv"),
        ('fs.openSync(process.cwd() + "/in.csv")', "in.csv"),
        ('fs.copyFileSync("in.csv", "/tmp/copy")', "in.csv"),
        ('fs.readdirSync("data")', "data:/workspace/data"),
        ('fs.statSync("in.csv")', "in.csv:/workspace/in.csv"),
        ('fs.readdirSync(".")[0].length', "."),
        ('if (!fs.existsSync("in.csv")) process.exit(2)', "in.csv:/workspace/in.csv"),
        ('await fs.promises.readFile("in.csv").then(() => {}, console.error)', "in.csv"),
        ('try { fs.readFileSync("in.csv") } catch (error) { console.log(error.message) }', "in.csv"),
        ('try { fs.readFileSync("in.csv") } catch { console.error("No in.csv") }', "in.csv"),
        ('try { fs.openSync("in.csv") } catch (error) { console.log(" ".repeat(3e4), error) }', "in.csv"),
        ('fs.existsSync(".env"); fs.readFileSync("in.csv")', "in.csv"),
        ('fs.writeFileSync("data/out.csv", "")', "data:/workspace/data:rw"),
        ('fs.unlinkSync("in.csv")', ".:rw"),
    ],
)
def test_the_flag_that_is_named_helps(code, flag):
    [note] = notes_of(code, capture_output=False)
    assert flags_in(note) == [flag]
    helped = evaluate(FS + code, policy=Policy().with_overrides(mount=[flag]), language="js")
    assert (helped.outcome, helped.notes, helped.stderr) == ("succeeded", (), "")


@pytest.mark.parametrize(
    ("code", "mounts"),
    [
        ('try { fs.readFileSync("in.csv") } catch (error) { console.log(error.code) }', []),
        ('fs.existsSync("in.csv"); console.error("Starting")', []),
        ('fs.existsSync("out") || fs.mkdirSync("out"); throw 1', []),
        ('fs.existsSync(".env"); console.log("cat: notes: No such file or directory")', []),
        ('fs.readFileSync("/tmp/in.csv")', []),
        ('fs.readFileSync("../tmp/in.csv")', []),
        ('fs.readFileSync("/etc/in.csv")', []),
        ('fs.writeFileSync("../out.csv", "")', []),
        ('fs.readFileSync("../in.csv")', [".."]),
        ('fs.readFileSync("")', []),
        ('fs.readFileSync("other.csv")', ["."]),
    ],
)
def test_there_is_no_note_where_no_mount_is_wanting(code, mounts):
    assert notes_of(code, *mounts) == ()


@pytest.mark.parametrize(
    ("code", "mounts", "flag"),
    [
        ('fs.readFileSync("../../in.csv")', [], "../../in.csv:/in.csv"),
        ('fs.readFileSync(__dirname + "/../in.csv")', [], "../in.csv:/in.csv"),
        ('if (!fs.existsSync("../in.csv")) throw 1', ["."], "../in.csv:/in.csv"),
        ('fs.writeFileSync("../../data/out.csv", "")', [], "../../data:/data:rw"),
    ],
)
def test_a_path_that_climbs_out(monkeypatch, code, mounts, flag):
    os.mkdir("data/sub")
    monkeypatch.chdir("data/sub")
    assert list(map(flags_in, notes_of(code, *mounts))) == [[flag]]
    assert evaluate(FS + code, policy=Policy().with_overrides(mount=[*mounts, flag])).error is None


@pytest.mark.parametrize(
    ("mount", "path", "flag"),
    [(".", "out", ".:rw"), ("in.csv", "in.csv", "in.csv:rw"), ("data:/data", "/data/out", "data:/data:rw")],
)
def test_a_write_that_a_read_only_mount_refused(mount, path, flag):
    write = f'fs.writeFileSync("{path}", "")'
    for code in (write, f"try {{ {write} }} catch (error) {{ console.error(error) }}"):
        assert list(map(flags_in, notes_of(code, mount))) == [[flag]]


def test_a_note_holds_no_path_outside_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir("data")
    [note] = notes_of('fs.writeFileSync("out", "")', str(tmp_path))
    assert flags_in(note) == ["HOST:/workspace:rw"]


def test_neither_the_error_nor_the_note_tells_what_exists(cli, tmp_path):
    def report():
        document = json.loads(cli("eval", FS + 'fs.readFileSync("in.csv")', "--json").stdout)
        return document | {"usage": None}

    present = report()
    (tmp_path / "in.csv").unlink()
    assert report() == present
    assert "--mount in.csv" in present["notes"][0]
    assert "--mount" not in json.dumps(present["error"])


def test_the_hosts_disk_is_not_asked(monkeypatch):
    asked = []
    for name in ("stat", "lstat", "access", "open", "scandir"):
        real = getattr(os, name)
        spy = lambda path, *rest, real=real, **more: asked.append(str(path)) or real(path, *rest, **more)  # noqa: E731
        monkeypatch.setattr(os, name, spy)
    assert notes_of('fs.readFileSync(__dirname + "/in.csv")')
    assert [path for path in asked if "in.csv" in path] == []


@pytest.mark.parametrize("name", ["a b.csv", "it's $(id) `id`; *.csv", "-p", "~", "é/!x", "--mount"])
def test_the_flag_survives_a_shell(name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("found")
    code = 'fs.readFileSync(inputs.name, "utf8")'
    [flag] = flags_in(notes_of(code, inputs={"name": name})[0])
    policy = Policy().with_overrides(mount=[flag])
    assert evaluate(FS + code, policy=policy, inputs={"name": name}).value == "found"
    assert not flag.startswith("-")


@pytest.mark.parametrize("name", ["x:rw", "x:/etc", "a\nb", "\x1b[2J", "\u202eb", "a\\", "n" * 250])
def test_a_name_cannot_steer_the_flag(name):
    [note] = notes_of("fs.readFileSync(inputs.name)", inputs={"name": f"data/{name}"})
    assert flags_in(note) == ["data:/workspace/data"]
    assert note.isprintable()


def test_many_misses_give_few_notes():
    notes = notes_of("for (let i = 0; i < 500; i++) fs.existsSync(`${i}.txt`); process.exitCode = 1")
    assert len(notes) == 3
    assert "499.txt" in notes[0]


def test_the_command_prints_it_inertly_after_the_error(cli):
    done = cli("eval", FS + 'fs.readFileSync("##[error]in.csv")')
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"add --mount" in done.stderr.splitlines()[-1]
    assert b"##[" not in done.stderr


def test_a_file_beside_the_script(cli):
    script = cli.write("data/job.cjs", FS + 'fs.readFileSync(__dirname + "/in.csv")')
    assert flags_in(cli("run", script).stderr.decode().splitlines()[-1]) == ["data/in.csv", "in.csv"]


def test_a_tool():
    box = build_tool((Path(__file__).parents[2] / "boundary/wasi/box.c").read_text())
    assert list(map(flags_in, execute(box, args=["cat", "in.csv"]).notes)) == [["in.csv"]]


def test_a_fixture_of_a_test_file(cli):
    cli.write("package.json", "{}")
    cli.write("test/fixtures/a.json", "1")
    reads = 'fs.readFileSync(__dirname + "/fixtures/a.json")'
    cli.write("test/a.test.js", f'{FS} test("reads", () => {{ {reads} }})')
    for path in (".", "test"):
        [result] = Sandbox().test(path)
        flag = flags_in(result.notes[0])[0]
        assert [each.passed for each in Sandbox(Policy().with_overrides(mount=[flag])).test(path)] == [True]
    assert cli("test", "test").stdout.count(f"--mount {flag}".encode()) == 1


def test_a_folder_that_is_mounted_as_the_workspace_is_named_again():
    code = 'fs.readFileSync("data/in.csv")'
    (note,) = notes_of(code, "data")
    assert flags_in(note) == ["data:/workspace/data"] and notes_of(code, *flags_in(note)) == ()
    assert notes_of('fs.readFileSync("other.csv")', "data") == ()
    assert notes_of('fs.readFileSync("data/other.csv")', ".") == ()
