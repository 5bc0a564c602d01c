"""A writable mount that overlaps something else: another mount, a module root, or Python's import path."""

import os

import pytest

from secure_exec_cli import Policy
from secure_exec_cli.gates.files import disk

DENIED = "ERR_ACCESS_DENIED"


@pytest.mark.parametrize("copy", ["copyFileSync", "cpSync"])
def test_copying_a_file_onto_itself_through_another_mount_keeps_it(run, data, copy):
    mounts = [{"host": data, "guest": "/in"}, {"host": data, "guest": "/out", "write": True}]
    run(f"fs.{copy}('/in/file', '/out/file')", policy=Policy.from_dict({"mounts": mounts}))
    assert (data / "file").read_text() == "old"


@pytest.mark.parametrize(
    "code",
    [
        "fs.cpSync('/data/sub/file', '/data/file')",
        "fs.cpSync('/data/sub/file', '/data/file', { filter: () => true })",
        "fs.cpSync('/data/sub', '/data', { recursive: true })",
        "fs.cpSync('/data/sub', '/data', { recursive: true, filter: () => true })",
        "fs.promises.cp('/data/sub/file', '/data/file')",
    ],
)
def test_a_copy_past_the_limit_leaves_the_old_file(run, data, code):
    (data / "sub/file").write_bytes(bytes(2000))
    assert run(code, write=True, files="1KB").error.code == "ERR_FILES_LIMIT"
    assert (data / "file").read_text() == "old"
    assert run(code, write=True).outcome == "succeeded"
    assert (data / "file").read_bytes() == bytes(2000)


def test_a_copy_that_would_pass_the_deadline_does_not_start(run, data, monkeypatch):
    monkeypatch.setattr(disk, "_WRITTEN_BYTES_PER_S", 1)
    os.link(data / "file", data / "twin")  # so that it must be written in place
    (data / "big").write_bytes(bytes(2000))
    assert run("fs.copyFileSync('/data/big', '/data/file')", write=True).error.code == "ERR_TIME_LIMIT"
    assert (data / "file").read_text() == "old"


def test_a_module_root_cannot_be_swapped_for_a_link(run, data):
    (data.parent / "decoy/secret.json").write_text('"DECOY"')
    (data / "link").symlink_to(data.parent / "decoy")
    mounts = [{"host": data, "guest": "/data", "write": True}]
    policy = Policy.from_dict({"mounts": mounts, "modules": {"roots": [data / "sub"]}})
    code = """
        attempt(() => { fs.rmdirSync('/data/sub'); fs.renameSync('/data/link', '/data/sub') });
        attempt(() => require('./secret.json'))"""
    assert run(code, policy=policy).value == "MODULE_NOT_FOUND"
    assert not (data / "sub").is_symlink()


@pytest.mark.parametrize(
    "change",
    [
        "fs.writeFileSync('/data/sub/decoy_module.py', '')",
        "fs.writeFileSync('/data/sub/decoy_module.abi3.so', '')",
        "fs.writeFileSync('/data/sub/app.py', '')",
        "fs.renameSync('/data/file', '/data/sub/decoy_module.PY')",
        "{ fs.mkdirSync('/data/sub/p'); fs.writeFileSync('/data/sub/p/__init__.pyc', '') }",
        "{ fs.mkdirSync('/data/p'); fs.writeFileSync('/data/p/a.py', ''); fs.renameSync('/data/p', '/data/sub/p') }",  # noqa: E501
        "fs.renameSync('/data/sub', '/data/moved')",
        "fs.writeFileSync('/data/absent.zip', '')",
    ],
)
def test_nothing_can_be_planted_where_the_host_imports_from(run, data, monkeypatch, change):
    (data / "sub/app.py").write_text("old")
    monkeypatch.syspath_prepend(data / "sub")
    monkeypatch.syspath_prepend(data / "absent.zip")
    assert run(f"attempt(() => {change})", write=True).value == DENIED
    assert (data / "sub/app.py").read_text() == "old"


def test_the_import_path_takes_other_files_and_spares_mounts_below_it(run, data, monkeypatch):
    monkeypatch.syspath_prepend(data.parent)
    monkeypatch.syspath_prepend(data / "sub")
    run("fs.writeFileSync('/data/a.py', ''); fs.writeFileSync('/data/sub/a.txt', '')", write=True)
    assert (data / "a.py").exists() and os.listdir(data / "sub") == ["a.txt"]
