"""A whole-file write leaves the old content or the new, and the file stays what it was in other ways."""

import contextlib
import errno
import os
import resource
import signal
import stat
import subprocess
import sys
import time

import pytest
from support.deadlines import until

from secure_exec_cli import Cancel, Policy, Sandbox, evaluate
from secure_exec_cli.gates.files import disk, volume
from secure_exec_cli.system import replace

SIZE = 1_100_000  # more than any piece that Node or the host writes at once
NEW = b"n" * SIZE
SETUP = f"""
import fs from "node:fs";
const path = "/data/file", source = "/data/sub/file";
const text = "n".repeat({SIZE}), bytes = Buffer.from(text);
"""
REPLACING = [
    "fs.writeFileSync(path, text)",
    "fs.writeFileSync(path, text, { encoding: 'latin1', flag: 'w+', flush: true })",
    "fs.writeFileSync(path, bytes, { flag: 'r+' })",
    "await new Promise((done, fail) => fs.writeFile(path, bytes, (error) => error ? fail(error) : done()))",
    "await fs.promises.writeFile(path, bytes, { signal: new AbortController().signal })",
    "await fs.promises.writeFile(path, [text.slice(0, 9), bytes.subarray(9)])",
    "await fs.promises.writeFile(path, fs.createReadStream(source))",
    "await (await fs.promises.open(path, 'r+')).writeFile(bytes)",
    "fs.copyFileSync(source, path)",
    "await fs.promises.copyFile(source, path)",
    "fs.cpSync(source, path)",
    "fs.cpSync('/data/sub', '/data', { recursive: true })",
    "await fs.promises.cp(source, path)",
]
APPENDING = [
    "fs.appendFileSync(path, text)",
    "await fs.promises.appendFile(path, bytes)",
    "fs.appendFileSync(fs.openSync(path, 'a'), bytes)",
    "await (await fs.promises.open(path, 'a')).appendFile(bytes)",
]
in_every_way = pytest.mark.parametrize(
    ("each_way", "code"),
    [
        *(("nameless draft", code) for code in REPLACING + APPENDING),
        *((way, code) for way in ("named draft", "hard link", "other owner") for code in REPLACING[::4]),
    ],
    indirect=["each_way"],
)


@pytest.fixture
def write(data):
    (data / "sub/file").write_bytes(NEW)
    policy = Policy.from_dict({"mounts": [{"host": data, "guest": "/data", "write": True}]})
    return lambda code, **options: evaluate(SETUP + code, policy=policy, language="js", **options)


@pytest.fixture
def each_way(request, data, monkeypatch):
    if request.param == "named draft":
        monkeypatch.setattr(replace, "_open_nameless", lambda *_: None)
    elif request.param == "other owner":
        monkeypatch.setattr(disk, "_copy_traits", failing(errno.EPERM))
    elif request.param == "hard link":
        os.link(data / "file", data.parent / "twin")


def failing(number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


def written(code):
    return b"old" + NEW if code in APPENDING else NEW


@in_every_way
def test_a_run_that_is_stopped_during_a_write_leaves_old_or_new(write, data, each_way, monkeypatch, code):
    cancel, pwrite = Cancel(), os.pwrite

    def slow_pwrite(descriptor, piece, position):
        count = pwrite(descriptor, piece[: SIZE // 2], position)
        cancel.cancel()
        time.sleep(0.04)  # longer than a stopped run waits for its thread
        return count

    monkeypatch.setattr(os, "pwrite", slow_pwrite)
    assert write(code, cancel=cancel).outcome == "cancelled"
    assert (data / "file").read_bytes() in (b"old", written(code))
    until(lambda: sorted(os.listdir(data)) == ["file", "sub"], within_s=30, every_s=0.002)


@in_every_way
def test_a_full_disk_leaves_the_old_file(write, data, each_way, code):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    write("0")  # fills the cache, if that is needed
    resource.setrlimit(resource.RLIMIT_FSIZE, (SIZE // 2, limits[1]))
    try:
        result = write(code)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.error.message.startswith("EFBIG")
    assert (data / "file").read_bytes() == b"old"
    assert write(code).outcome == "succeeded"
    assert (data / "file").read_bytes() == written(code)
    assert sorted(os.listdir(data)) == ["file", "sub"]


@pytest.mark.parametrize("limit", ["timeout", "cpu"])
def test_a_time_limit_never_empties_a_file(data, limit):
    mounts = [{"host": data, "guest": "/m", "write": True}]
    policy = Policy.from_dict({"mounts": mounts, "limits": {limit: "100ms", "files": "none"}})
    code = "const text = 'n'.repeat(50_000); for (;;) require('fs').writeFileSync('/m/file', text)"
    seen, give_up_at = [], time.monotonic() + 30
    while len(seen) < 5:  # of the runs that had time to start
        assert time.monotonic() < give_up_at
        (data / "file").write_text("old")
        assert evaluate(code, policy=policy, language="js").outcome == "timed_out"
        seen += {(data / "file").read_text()} - {"old"}
    assert set(seen) == {"n" * 50_000}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_a_whole_file(cli, data, number):
    code = SETUP + "for (let i = 0; ; i++) fs.writeFileSync(path, bytes.subarray(i % 2))"
    cli.write("p.toml", 'mounts = [{host = "data", guest = "/data", write = true}]\nlimits.files = "none"')
    process = cli.start("eval", code, "-p", "p.toml")
    until(lambda: (data / "file").stat().st_size >= SIZE - 1, within_s=30, every_s=0.002)
    process.send_signal(number)
    process.wait()
    assert (data / "file").read_bytes() in (NEW, NEW[1:])
    assert number == signal.SIGKILL or sorted(os.listdir(data)) == ["file", "sub"]


def test_a_process_that_exits_first_finishes_the_write_under_way(cli, data):
    os.link(data / "file", data / "twin")
    program = """if True:
        import os, threading, time, secure_exec_cli as se
        pwrite, is_writing = os.pwrite, threading.Event()
        def slow_pwrite(descriptor, piece, position):
            if os.fstat(descriptor).st_nlink == 2:
                is_writing.set()
                time.sleep(0.02)
            return pwrite(descriptor, piece[:1], position)
        os.pwrite = slow_pwrite
        policy = se.Policy().with_overrides(mount=["data:/m:rw"])
        code = "for (;;) require('fs').writeFileSync('/m/file', 'the new')"
        work = lambda: se.evaluate(code, policy=policy, language="js")
        threading.Thread(target=work, daemon=True).start()
        is_writing.wait()
    """
    subprocess.run([sys.executable, "-c", program], cwd=cli.folder, env=cli.env, check=True, timeout=60)
    assert (data / "file").read_text() == "the new"


def test_a_new_file_is_whole_or_absent(write, data):
    code = "function* parts() { yield 'a'; throw 1 }; await fs.promises.writeFile('/data/new', parts())"
    assert write(code).outcome == "failed"
    assert sorted(os.listdir(data)) == ["file", "sub"]


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("path", ["/data/file", "/tmp/file"])
def test_every_volume_keeps_the_old_content_until_the_new_is_whole(write, path, dry_run):
    code = f"""
        const file = "{path}", seen = [];
        fs.writeFileSync(file, "old");
        const open = fs.openSync(file), look = () => seen.push(fs.readFileSync(file, "utf8"));
        await fs.promises.writeFile(file, (function* () {{ yield "a"; look(); yield "b" }})());
        look();
        const again = await fs.promises.writeFile(file, ["x"], {{ flag: "wx" }}).catch((error) => error.code);
        [...seen, fs.readFileSync(open, "utf8"), again]"""
    assert write(code, dry_run=dry_run).value == ["old", "ab", "ab", "EEXIST"]


def test_a_fork_keeps_its_scratch_file_when_its_parent_is_stopped():
    with Sandbox(Policy.from_dict({"limits": {"files": "1kB"}})) as sandbox, sandbox.session() as session:
        session.evaluate("require('fs').writeFileSync('f', 'old')")
        with session.fork() as fork:
            stopped = session.evaluate("await require('fs').promises.writeFile('f', ['a', 'b'.repeat(2e3)])")
            assert stopped.error.code == "ERR_FILES_LIMIT"
            assert fork.evaluate("require('fs').readFileSync('f', 'utf8')").value == "old"


def test_the_mode_owner_and_attributes_stay(write, data):
    file = data / "file"
    file.chmod(0o662)
    with contextlib.suppress(PermissionError):
        os.chown(file, 1234, 4321)
    with contextlib.suppress(AttributeError, OSError):
        os.setxattr(file, "user.note", b"kept")

    def traits():
        names = os.listxattr(file) if sys.platform == "linux" else []
        return file.stat().st_mode, file.stat().st_uid, file.stat().st_gid, names

    before = traits()
    write("fs.writeFileSync(path, 'new', { mode: 0o600 })")
    assert (file.read_text(), traits()) == ("new", before)


def test_a_mode_that_is_set_during_a_streamed_write_stays(write, data):
    write("await fs.promises.writeFile(path, (function* () { fs.chmodSync(path, 0o600); yield 'new' })())")
    assert ((data / "file").read_text(), stat.S_IMODE((data / "file").stat().st_mode)) == ("new", 0o600)


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_file_counts_as_new_if_its_name_is_free_when_the_write_ends(write, data, monkeypatch, dry_run):
    monkeypatch.setattr(volume, "MAX_NEW_ENTRIES", 5)
    dropped = "for (let i = 0; i < 20; i++) await fs.promises.writeFile('/data/new', [0]).catch(() => {})"
    assert write(dropped, dry_run=dry_run).outcome == "succeeded"
    code = """function* moveAside(i) { fs.renameSync(path, path + i) }
        for (let i = 0; i < 20; i++) await fs.promises.writeFile(path, moveAside(i))"""
    result = write(code, dry_run=dry_run)
    assert result.error and result.error.code == "ERR_FILES_LIMIT"
    assert len(list(data.glob("file*"))) == (1 if dry_run else 6)


def test_of_two_exclusive_streamed_writes_the_later_fails_as_if_to_open(write, data):
    code = """const put = (piece) => fs.promises.writeFile("/data/new", [piece], { flag: "wx" });
        await Promise.all([put("a"), put("b")]).catch((error) => error.message)"""
    assert write(code).value == "EEXIST: file already exists, open '/data/new'"
    assert (data / "new").read_text() == "a"


def test_cp_over_a_file_does_not_pretend_to_clone(write, data):
    code = "await fs.promises.cp(source, path, { mode: fs.constants.%s }).then(() => 0, (e) => e.code)"
    assert write(code % "COPYFILE_FICLONE_FORCE").value == "ENOTSUP"
    assert (data / "file").read_text() == "old"
    assert write(code % "COPYFILE_EXCL").value == 0  # Node has unlinked the file by then


@pytest.mark.parametrize("each_way", ["nameless draft", "hard link"], indirect=True)
def test_a_copy_has_the_mode_of_its_source(write, data, each_way):
    (data / "sub/file").chmod(0o751)
    write("fs.copyFileSync(source, path); fs.copyFileSync(source, '/data/new')")
    assert [stat.S_IMODE((data / name).stat().st_mode) for name in ("file", "new")] == [0o751] * 2


def test_links_of_both_kinds_lead_to_the_new_content(write, data):
    (data / "soft").symlink_to("file")
    (data / "dangling").symlink_to("sub/made")
    write("fs.writeFileSync('/data/soft', 'first'); fs.writeFileSync('/data/dangling', 'made')")
    assert (data / "soft").is_symlink() and (data / "file").read_text() == "first"
    assert (data / "dangling").is_symlink() and (data / "sub/made").read_text() == "made"
    os.link(data / "file", data / "hard")
    write("fs.writeFileSync(path, 'new')")
    assert (data / "hard").read_text() == "new"


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("cp", ["fs.cpSync", "await fs.promises.cp"])
def test_cp_puts_a_new_file_in_the_place_of_a_link(write, data, cp, dry_run):
    (data / "soft").symlink_to("file")
    os.link(data / "file", data / "hard")
    code = f"""{cp}(source, '/data/soft'); {cp}(source, '/data/hard');
        ["soft", "hard", "file"].map((name) => fs.lstatSync("/data/" + name).size)"""
    assert write(code, dry_run=dry_run).value == [SIZE, SIZE, 3]


def test_a_file_that_cannot_be_renamed_over_is_written_in_place(write, data, monkeypatch):
    monkeypatch.setattr(os, "replace", failing(errno.EBUSY))  # as for a file that is a bind mount
    assert write("fs.writeFileSync(path, text)").outcome == "succeeded"
    assert (data / "file").read_bytes() == NEW
    assert sorted(os.listdir(data)) == ["file", "sub"]


@pytest.mark.parametrize(("number", "content"), [(errno.ENOSPC, "old"), (errno.EROFS, "new")])
def test_without_a_draft_only_an_existing_file_is_written(write, data, monkeypatch, number, content):
    monkeypatch.setattr(replace.Draft, "__init__", failing(number))
    if sys.platform != "linux":
        pytest.skip("elsewhere the stand-in is a draft too")
    write("fs.writeFileSync(path, 'new')")
    assert (data / "file").read_text() == content
    assert write("fs.writeFileSync('/data/new', '')").error.message.startswith(errno.errorcode[number])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's attributes are copied")
@pytest.mark.parametrize("number", [errno.ENOTSUP, errno.EACCES])
def test_a_file_whose_attributes_cannot_be_read_is_written_in_place(write, data, monkeypatch, number):
    monkeypatch.setattr(os, "listxattr", failing(number))
    inode = (data / "file").stat().st_ino
    write("fs.writeFileSync(path, 'new')")
    assert (data / "file").read_text() == "new"
    assert ((data / "file").stat().st_ino == inode) == (number == errno.EACCES)


def test_a_streamed_write_to_scratch_may_span_the_calls_of_a_session():
    with Sandbox() as sandbox, sandbox.session() as session:
        session.evaluate("const fs = require('fs'), stream = new (require('stream').PassThrough)()")
        session.evaluate("const done = fs.promises.writeFile('f', stream); stream.write('a')")
        assert session.evaluate("stream.end('b'); await done; fs.readFileSync('f', 'utf8')").value == "ab"


@pytest.fixture
def as_ordinary_user():
    """The start of a command that is bound by permissions."""
    if os.geteuid():
        return []
    prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    if subprocess.run(" ".join([*prefix, "true"]), shell=True, capture_output=True).returncode:
        pytest.skip("root cannot give up its privileges here")
    return prefix


def test_permissions_are_those_of_the_file_and_not_its_folder(cli, data, as_ordinary_user):
    for name, mode in (("read-only", 0o444), ("sub/file", 0o644), ("theirs", 0o666)):
        (data / name).write_text("old")
        (data / name).chmod(mode)
    with contextlib.suppress(PermissionError):
        os.chown(data / "theirs", 1234, 1234)
    owner = (data / "theirs").stat().st_uid
    (data / "sub").chmod(0o555)
    cli.command[:0] = as_ordinary_user
    code = """["read-only", "sub/file", "sub/new", "theirs"].map((name) => {
        try { require("fs").writeFileSync("/m/" + name, "longer"); return 0 } catch (e) { return e.code }
    }).join()"""
    assert b"EACCES,0,EACCES,0" in cli("eval", code, "--mount", "data:/m:rw").stdout
    contents = [(data / name).read_text() for name in ("read-only", "sub/file", "theirs")]
    assert (contents, (data / "theirs").stat().st_uid) == (["old", "longer", "longer"], owner)
    (data / "sub").chmod(0o755)
