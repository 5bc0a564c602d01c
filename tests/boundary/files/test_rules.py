"""The rules of docs/guide/files.md, each through a real VM."""

import contextlib
import json
import os

import pytest

from secure_exec_cli import Policy
from secure_exec_cli.gates.files import volume
from secure_exec_cli.gates.files.mounted import Mounted
from secure_exec_cli.system import assets

DENIED = "ERR_ACCESS_DENIED"
CHANGES = [
    "fs.writeFileSync(path, 'x')",
    "fs.appendFileSync(path, 'x')",
    "fs.openSync(path, 'r+')",
    "fs.openSync(path, fs.constants.O_TRUNC)",
    "fs.truncateSync(path)",
    "fs.unlinkSync(path)",
    "fs.rmSync(path)",
    "fs.renameSync(path, '/data/moved')",
    "fs.renameSync('/data/file', path)",
    "fs.copyFileSync('/data/file', path)",
    "fs.chmodSync(path, 0)",
    "fs.fchmodSync(fs.openSync(path), 0)",
    "fs.utimesSync(path, 0, 0)",
    "fs.futimesSync(fs.openSync(path), 0, 0)",
]


def attempts(*statements):
    return "[" + ", ".join(f"attempt(() => {statement})" for statement in statements) + "]"


def changes_to(path):
    return f"const path = {json.dumps(path)}; {attempts(*CHANGES)}"


def test_a_mount_is_read_only_unless_the_policy_says_otherwise(run, data):
    assert run(changes_to("/data/file")).value == [DENIED] * len(CHANGES)
    result = run("fs.mkdirSync('/data/new')")
    assert result.error.code == DENIED
    assert "/data/new" in result.error.message and "write = true" in result.error.message
    assert run("fs.appendFileSync('/data/file', '+')", write=True).outcome == "succeeded"
    assert (data / "file").read_text() == "old+"


def test_a_module_root_gives_no_file_access(run, data):
    policy = Policy.from_dict({"modules": {"roots": [data]}})
    assert (
        run("attempt(() => fs.readFileSync(inputs.path))", policy=policy, path="/data/file").value == DENIED
    )
    assert run("fs.existsSync('file') || fs.existsSync('sub')", policy=policy).value is False


def test_the_log_has_mounts_and_denials_but_not_scratch_or_probes(run, data):
    result = run("""
        fs.writeFileSync("/tmp/a", ""); fs.readFileSync("/data/file"); fs.readFileSync("/data/sub/../file");
        try { fs.readFileSync("/other/x") } catch (error) { [error.message, fs.existsSync("/other/y")] }""")
    assert "--mount HOST:/other" in result.value[0] and result.value[1] is False
    assert [(e.kind, e.action, e.target, e.allowed, e.rule, e.count) for e in result.access] == [
        ("file", "read", "/data/file", True, f"{data}:/data", 2),
        ("file", "read", "/other/x", False, None, 1),
    ]


def test_links_are_followed_only_while_they_stay_inside(run, data):
    (data / "sub/relative").symlink_to("../file")
    (data / "absolute").symlink_to(data / "file")
    (data / "out").symlink_to("../decoy")
    (data / "far").symlink_to(data.parent / "decoy/file")
    paths = ["sub/relative", "absolute", "out/file", "far", "../decoy/file"]
    code = attempts(*(f"fs.readFileSync('/data/{path}')" for path in paths))
    assert run(code).value == ["ok", "ok", DENIED, DENIED, DENIED]
    assert run("fs.rmSync('/data/out', { recursive: true })", write=True).outcome == "succeeded"
    assert (data.parent / "decoy/file").exists()


def test_a_folder_swapped_for_a_link_after_the_check_leads_nowhere(run, data, monkeypatch):
    resolve = Mounted.resolve

    def resolve_then_swap(self, path, follow):
        parts = resolve(self, path, follow=follow)
        (data / "sub").rmdir()
        (data / "sub").symlink_to("../decoy")
        return parts

    monkeypatch.setattr(Mounted, "resolve", resolve_then_swap)
    assert run("attempt(() => fs.readFileSync('/data/sub/file'))").value == "ELOOP"


def test_a_fifo_is_refused_and_no_link_can_be_made(run, data):
    os.mkfifo(data / "fifo")
    code = attempts(
        "fs.readFileSync('/data/fifo')",
        "fs.writeFileSync('/data/fifo', 'x')",
        "fs.symlinkSync('file', '/data/link')",
        "fs.linkSync('/data/file', '/data/link')",
        "(fs.symlinkSync('x', '/tmp/link'), fs.renameSync('/tmp/link', '/data/link'))",
    )
    assert run(code, write=True).value == [DENIED] * 4 + ["EXDEV"]


def test_both_ends_of_a_rename_are_checked(run):
    code = attempts("fs.renameSync('/data/file', '/other')", "fs.renameSync('/other', '/data/file')")
    assert run(code, write=True).value == [DENIED, DENIED]


@pytest.mark.parametrize("folder", ["/tmp", "/data"])
@pytest.mark.parametrize(
    "code",
    [
        "fs.writeFileSync('/workspace/a', Buffer.alloc(600)); fs.writeFileSync('b', Buffer.alloc(600))",
        "fs.writeSync(fs.openSync('a', 'w'), 'x', 2 ** 40)",
        "fs.ftruncateSync(fs.openSync('a', 'w'), 2 ** 40)",
        "fs.writeFileSync('a', Buffer.alloc(600)); fs.copyFileSync('a', 'b')",
        "for (let i = 0; ; i++) fs.mkdirSync('d' + i)",
        "for (let i = 0; ; i++) fs.writeFileSync('f' + i, '')",
    ],
)
def test_bytes_and_entries_count_against_the_limit(run, monkeypatch, folder, code):
    monkeypatch.setattr(volume, "MAX_NEW_ENTRIES", 20)
    result = run(f"process.chdir('{folder}'); try {{ {code} }} catch {{}}", write=True, files="1kB")
    assert (result.outcome, result.error.code) == ("limit_exceeded", "ERR_FILES_LIMIT")


@pytest.mark.parametrize("path", ["/dev/null", "/data/file"])
def test_descriptors_are_capped_and_released(run, data, path):
    code = f"attempt(() => {{ for (;;) fs.openSync('{path}') }})"
    assert run(code).value == "EMFILE"
    mounted = [os.stat(data), os.stat(data / "file")]
    for number in os.listdir("/dev/fd"):
        with contextlib.suppress(OSError):  # closed since the listing
            assert not any(os.path.samestat(os.fstat(int(number)), status) for status in mounted)


@pytest.mark.parametrize(
    "code",
    [
        "fs.writeFileSync(path, 'x'.repeat(size))",
        "fs.writeFileSync(path, Buffer.alloc(size))",
        "fs.writeFile(path, Buffer.alloc(size), () => {})",
        "fs.promises.writeFile(path, Buffer.alloc(size))",
        "fs.copyFileSync('/data/big', path)",
        "fs.cpSync('/data/big', path)",
    ],
)
def test_a_whole_file_write_past_the_limit_leaves_the_old_file(run, data, code):
    (data / "big").write_bytes(bytes(2_000_000))
    result = run(f"const path = '/data/file', size = 2e6; {code}", write=True, files="1MB")
    assert result.error.code == "ERR_FILES_LIMIT"
    assert (data / "file").read_text() == "old"


def test_host_paths_stay_hidden(run, data):
    (data / "absolute").symlink_to(data / "file")
    (data / "far").symlink_to(data.parent / "decoy")
    result = run("""
        const uses = [fs.readlinkSync, fs.realpathSync, fs.realpathSync.native, fs.readdirSync, fs.rmSync];
        ["absolute", "far", "missing/x", "file/x"].flatMap((name) =>
          uses.map((use) => {
            try { return use("/data/" + name) } catch (error) { return require("util").inspect(error) }
          }))""")
    assert result.value[:3] == ["/data/file"] * 3
    assert data.parent.name not in json.dumps(result.value)


@pytest.fixture
def trusting(data, monkeypatch):
    """A policy with a writable mount over everything that the host trusts."""
    for name in ("ca.pem", "base.toml", "installed/code.py"):
        (data / "sub" / name).parent.mkdir(exist_ok=True)
        (data / "sub" / name).write_text("")
    (data / "sub/policy.toml").write_text(
        'extends = "base.toml"\nnetwork.ca_file = "ca.pem"\n'
        'mounts = [{host = "..", guest = "/data", write = true}]'
    )
    (data / "named.toml").symlink_to("sub/policy.toml")
    os.link(data / "sub/policy.toml", data / "hard.toml")
    os.link(data / "sub/installed/code.py", data / "hard.py")
    monkeypatch.setattr("secure_exec_cli.system.user_cache.cache_path", lambda: str(data / "sub/cache"))
    monkeypatch.setattr("site.getsitepackages", lambda: [str(data / "sub/installed")])
    return Policy.load(data / "named.toml")


@pytest.mark.parametrize(
    "name",
    [
        "sub/policy.toml",
        "sub/base.toml",
        "sub/ca.pem",
        "sub/installed/code.py",
        "named.toml",
        "hard.toml",
        "hard.py",
    ],
)
def test_what_the_host_trusts_stays_unwritable(run, data, trusting, name):
    before = (data / name).read_bytes()
    assert run(changes_to(f"/data/{name}"), policy=trusting).value == [DENIED] * len(CHANGES)
    assert (data / name).read_bytes() == before


def test_the_way_to_what_the_host_trusts_stays_too(run, trusting):
    code = attempts(
        "fs.renameSync('/data/sub', '/data/moved')",
        "fs.rmSync('/data/sub', { recursive: true })",
        "fs.mkdirSync('/data/sub/cache')",
        "fs.renameSync('/data/file', '/data/sub/cache')",
        "fs.writeFileSync('/data/sub/installed/new.py', '')",
        "fs.writeFileSync('/data/sub/other', '')",
    )
    assert run(code, policy=trusting).value == [DENIED] * 5 + ["ok"]


def test_a_mount_within_the_installation_stays_unwritable(run, data, monkeypatch):
    monkeypatch.setattr(assets, "BUILT", str(data.parent / "_built"))
    assert run("attempt(() => fs.writeFileSync('/data/new', ''))", write=True).value == DENIED


def test_the_result_file_stays_unwritable(cli, data):
    code = "require('fs').writeFileSync('out', ''); require('fs').mkdirSync('result.json')"
    cli("eval", code, "--mount", "data:/workspace:rw", "--result-file", "data/result.json")
    assert json.loads((data / "result.json").read_text())["error"]["code"] == DENIED
    assert (data / "out").exists()


def test_the_command_imports_nothing_from_the_working_folder(cli):
    cli.write("tomli.py", "raise SystemExit(9)")
    assert cli("eval", "1", "--policy", cli.write("policy.toml", "")).returncode == 0


def test_mounts_nest_and_may_cover_the_workspace(run, data):
    (data / "alias").symlink_to("sub")
    mounts = [f"{data}:/workspace:rw", f"{data}/sub:/workspace/sub", f"{data}/sub:/workspace/a/b"]
    policy = Policy().with_overrides(mount=mounts)
    code = attempts(
        "fs.writeFileSync('alias/x', '')", "fs.renameSync('a', 'c')", "fs.readFileSync(__filename)"
    )
    assert run(code, policy=policy).value == [DENIED, "EBUSY", "ok"]
    result = run("[fs.readdirSync('.'), fs.realpathSync('a/b')]", policy=policy)
    assert result.value == [["a", "alias", "file", "sub"], "/workspace/a/b"]


def test_each_run_has_its_own_scratch(run):
    for _ in range(2):
        assert run("const seen = fs.readdirSync('/tmp'); fs.writeFileSync('/tmp/a', ''); seen").value == []
