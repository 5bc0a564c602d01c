"""Sizes, depths and stand-ins at the edge of what the volumes do."""

import os
import stat

import pytest

from secure_exec_cli import Policy, evaluate


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("fs.mkdirSync('/tmp' + '/a'.repeat(200), { recursive: true })", "ENAMETOOLONG"),
        ("fs.mkdirSync('/data' + '/a'.repeat(200), { recursive: true })", "ENAMETOOLONG"),
        ("fs.writeSync(fs.openSync('/tmp/a', 'w'), 'x', 2 ** 31)", "EFBIG"),
        ("fs.ftruncateSync(fs.openSync('/tmp/a', 'w'), 2 ** 32)", "EFBIG"),
        ("fs.truncateSync('/data/file', 2 ** 31), fs.readFileSync('/data/file')", "ERR_FS_FILE_TOO_LARGE"),
        ("fs.writeFileSync('/data', '')", "EISDIR"),
        ("fs.writeFileSync('/data/file', '', { flag: 'wx' })", "EEXIST"),
        ("fs.writeFileSync('/data/new', 'x', { flag: 'r+' })", "ENOENT"),
        ("fs.writeFileSync('/data/file', 'x', { flag: 'r' })", "EBADF"),
    ],
)
def test_errors_are_the_systems(run, code, expected):
    assert run(f"attempt(() => {{ {code} }})", write=True, files="none").value == expected


@pytest.mark.parametrize("folder", ["/tmp", "/data"])
def test_a_short_write_without_truncation_keeps_the_rest(run, folder):
    code = f"""const path = "{folder}/f"; fs.writeFileSync(path, "abc");
        fs.writeFileSync(path, "X", {{ flag: "r+" }}); fs.writeSync(fs.openSync(path, "r+"), "Y", 4);
        fs.readFileSync(path, "utf8")"""
    assert run(code, write=True).value == "Xbc\0Y"


def test_a_mode_is_set_where_the_c_library_cannot_do_that_by_name(run, data, monkeypatch):
    def chmod(*_, **__):
        raise NotImplementedError

    monkeypatch.setattr(os, "chmod", chmod)
    run("fs.chmodSync('/data/file', 0o641)", write=True)
    assert stat.S_IMODE((data / "file").stat().st_mode) == 0o641


@pytest.mark.parametrize(
    ("code", "value", "denied"),
    [
        ("fs.symlinkSync('file', '/data/l')", None, ["/data/l"]),
        ("fs.linkSync('/data/file', '/data/l')", None, ["/data/l"]),
        ("fs.fchmodSync(fs.openSync('/tmp/a', 'w'), 0o600); fs.statSync('/tmp/a').mode & 0o777", 0o600, []),
        ("fs.unlinkSync('/x/a.txt'); fs.existsSync('/x/a.txt')", False, ["/x/a.txt"]),
        ("fs.writeFileSync('/x/a', ''); fs.unlinkSync('/x/a'); fs.existsSync('/x/a')", False, ["/x/a"]),
        ("fs.renameSync('/x/a.txt', '/x/b'); fs.existsSync('/x/b')", True, ["/x/a.txt", "/x/b"]),
        (
            "fs.writeFileSync('/x', ''); try { fs.mkdirSync('/x/a/b') } catch (error) { error.code }",
            "ENOTDIR",
            ["/x", "/x/a/b"],
        ),
    ],
)
def test_a_dry_run_goes_on_after_what_it_would_deny(data, code, value, denied):
    policy = Policy().with_overrides(mount=[f"{data}:/data:rw"])
    result = evaluate(f"const fs = require('fs'); {code}", policy=policy, language="js", dry_run=True)
    assert result.value == value
    assert sorted(entry.target for entry in result.access if not entry.allowed) == denied
    assert sorted(os.listdir(data)) == ["file", "sub"]
