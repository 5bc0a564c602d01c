"""Python runs in the real workers of a real sandbox, as it would after an escape from the VM."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from boundary.worker import processes
from support.lacking import lacking

import secure_exec_cli
from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.isolation.worker import Worker
from secure_exec_cli.worker.confinement import has_landlock

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has seccomp and Landlock")

NOBODY = 65534
# It may still read any file, since this Python may be in root's home. That leaves the layers more to stop.
AS_NOBODY = [
    *("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"),
    *("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"),
]
CAN_BE_NOBODY = os.getuid() == 0 and shutil.which("setpriv")
IMPORT_ROOTS = [Path(secure_exec_cli.__file__).parent.parent, Path(__file__).parents[2]]


@pytest.fixture
def folders():
    """A temporary one, a working one, and one for `sys.path`. Anyone may change each, and its canary."""
    with tempfile.TemporaryDirectory() as top:
        os.chmod(top, 0o755)
        made = [Path(top, name) for name in ("temporary", "working", "importable")]
        for folder in made:
            folder.mkdir()
            folder.chmod(0o777)
            (folder / "canary.py").write_text("tweet")
            (folder / "canary.py").chmod(0o666)
        yield made


@pytest.mark.parametrize(
    "user",
    [
        pytest.param([], id="this user"),
        pytest.param(
            AS_NOBODY, id="nobody", marks=pytest.mark.skipif(not CAN_BE_NOBODY, reason="It needs root")
        ),
    ],
)
@pytest.mark.parametrize("absent", [(), ("landlock",)], ids=["both layers", "no Landlock"])
def test_code_that_has_escaped_reaches_nothing(folders, server, absent, user):
    temporary, working, importable = folders
    env = {
        **os.environ,
        "TOKEN": secrets.token_hex(16),
        "UNRELATED": secrets.token_hex(16),
        "TMPDIR": str(temporary),
        "PYTHONPATH": os.pathsep.join(map(str, [importable, *IMPORT_ROOTS])),
    }
    command = [*user, *lacking(*absent), sys.executable, "-m", "boundary.worker.escaping_caller"]
    arguments = [str(server.port), *(folder / "canary.py" for folder in folders)]
    done = subprocess.run([*command, *arguments], env=env, cwd=working, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()

    assert [request.header("authorization") for request in server.received] == [f"Bearer {env['TOKEN']}"]
    nothing = {"worked": [], "variables": [], "descriptors": []}
    assert json.loads(done.stdout) == {
        "layers": ["wasm", "process", "seccomp", *["landlock"] * (has_landlock() and not absent)],
        # That these are found shows that the search works.
        "worker": {**nothing, "in memory": ["kept in the VM", "kept in Python"]},
        "throwaway": {**nothing, "in memory": ["kept in Python"]},
        "esbuild": {"is confined": True, "variables": ["GOMAXPROCS"], "descriptors": []},
        "canaries": ["tweet"] * 3,
        "user": NOBODY if user else os.getuid(),
    }
    assert [path.name for folder in folders for path in folder.iterdir()] == ["canary.py"] * 3


def test_sandboxes_share_no_worker_and_no_esbuild():
    family = processes.Family()
    with Sandbox(isolation="process") as first, Sandbox(isolation="process") as second:
        for sandbox in (first, second, first, second):
            assert sandbox.evaluate("1 as number").value == 1
        assert sorted(map(processes.kind_of, family.all())) == ["esbuild", "esbuild", "worker", "worker"]
        assert all(processes.is_confined(each.pid) for each in family.all())


def test_the_code_cache_is_filled_by_a_confined_worker_in_which_no_snippet_has_run(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    compilers, runners, ask = [], set(), Worker.ask

    def watch(worker, services, request, *arguments):
        if "precompile" in arguments:
            worker.child.wait_until_ready(services.budget.check)
            compilers.append((worker.child.pid, processes.is_confined(worker.child.pid)))
        else:
            runners.add(worker.child.pid)
        return ask(worker, services, request, *arguments)

    monkeypatch.setattr(Worker, "ask", watch)
    (root := tmp_path / "root").mkdir()
    for number in range(2):
        (root / "long.mjs").write_text(f"export default {number};" + "(() => 1)();\n" * 30_000)
        with Sandbox(Policy().with_overrides(modules=[root]), isolation="process") as sandbox:
            assert sandbox.evaluate("(await import('./long.mjs')).default", language="js").value == number
    confined = {pid for pid, is_confined in compilers if is_confined}
    assert len(confined) == len(dict(compilers)) == 2
    assert confined.isdisjoint(runners)
