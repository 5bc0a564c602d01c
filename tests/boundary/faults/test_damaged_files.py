"""A cache, a home folder or an installation that cannot be trusted."""

import shutil
import sys
from pathlib import Path

import pytest
from support.isolation import python_path
from support.wasi import build_tool

import secure_exec_cli

DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: bytes(len(data)),
}


@pytest.fixture
def run_tool(cli):
    """Tools are what the cache is used for."""
    tool = build_tool((Path(__file__).parent.parent / "tools/kit.c").read_text())

    def run(**options):
        done = cli("run", str(tool), "--", "args", "a", **options)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"[a]", b"")

    return run


@pytest.fixture
def built(cli, tmp_path):
    """The built files of a copy of the package, which `cli` then runs. They are links: replace them."""
    original, copy = Path(secure_exec_cli.__file__).parent, tmp_path / "secure_exec_cli"
    shutil.copytree(original, copy, ignore=shutil.ignore_patterns("_built"))
    (copy / "_built").mkdir()
    for path in (original / "_built").iterdir():
        (copy / "_built" / path.name).symlink_to(path)
    cli.env |= {"PYTHONPATH": python_path(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    return copy / "_built"


def replace(path, damage):
    data = damage(path.read_bytes())
    path.unlink()
    path.write_bytes(data)


def test_a_corrupt_cache_is_repaired(run_tool, tmp_path):
    env = {"XDG_CACHE_HOME": str(tmp_path)}
    run_tool(env=env)
    [entry] = (tmp_path / "secure-exec").iterdir()
    size = entry.stat().st_size
    for damage in DAMAGE.values():
        replace(entry, damage)
        run_tool(env=env)
        assert entry.stat().st_size == size and any(entry.read_bytes())


def test_a_cache_that_cannot_be_written_is_done_without(run_tool, tmp_path):
    (tmp_path / "secure-exec").mkdir(mode=0o500)
    run_tool(env={"XDG_CACHE_HOME": str(tmp_path)})
    (tmp_path / "file").touch()  # this stops root too
    run_tool(env={"XDG_CACHE_HOME": str(tmp_path / "file")})


def test_no_home_folder_is_needed(cli, run_tool, tmp_path):
    (tmp_path / "file").touch()
    env = {"HOME": str(tmp_path / "file/home"), "XDG_CACHE_HOME": "", "TMPDIR": str(tmp_path / "missing")}
    run_tool(env=env)
    assert cli("eval", "42 as number", env=env).stdout == b"42\n"


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_snapshot_asks_to_be_reinstalled(cli, built, problem, damage):
    replace(built / "runtime.cwasm", DAMAGE[damage])
    assert problem(cli("eval", "1")).endswith("The installed snapshot is damaged. Reinstall secure-exec")


@pytest.mark.parametrize("name", ["runtime.cwasm", "esbuild"])
def test_a_missing_file_is_named(cli, built, problem, name):
    (built / name).unlink()
    assert name in problem(cli("eval", "1 as number"))


@pytest.mark.isolation("process")
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has these files")
@pytest.mark.parametrize(("name", "named"), [("confine.so", "confine.so"), ("confined", "esbuild")])
def test_nothing_runs_unconfined_for_want_of_a_file(cli, built, problem, name, named):
    (built / name).unlink()
    assert named in problem(cli("eval", "1 as number"))
