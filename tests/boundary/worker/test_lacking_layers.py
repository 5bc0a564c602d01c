"""Without Landlock a worker opens no file, and still does all its work. Without seccomp, commands say so."""

import ast
import json
import sys
from pathlib import Path

import pytest
from boundary.worker.processes import BOOT, ESCAPE, boot_after, escape
from conformance.corpus import CASES, Case
from support.lacking import lacking
from support.terminal import Screen

import secure_exec_cli
from secure_exec_cli import Sandbox
from secure_exec_cli.compute import text
from secure_exec_cli.isolation import process
from secure_exec_cli.worker.confinement import has_landlock

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has seccomp and Landlock"),
    pytest.mark.isolation(None),
]

PACKAGE = Path(secure_exec_cli.__file__).parent
SAMPLE = [
    *("crypto/ciphers.mjs", "crypto/hashes.mjs", "crypto/key-pairs.mjs", "crypto/subtle-secret.mjs"),
    *("crypto/zlib.mjs", "web/text-decoder.js", "web/text-decoder-malformed.js", "web/url.js"),
    *("web/url-punycode.js", "everyday/ts-decorators-memoize.ts", "everyday/ts-using-dispose.ts"),
]
# Imports in functions that a confined worker never calls.
NOT_NEEDED = {
    "secure_exec_cli.vm.portable",  # it has loaded every image before
    "tempfile",  # for the cache, which it cannot write
    *("gevent", "gevent.event", "gevent.select", "greenlet"),  # only where gevent has been loaded
}


@pytest.fixture
def without_landlock(monkeypatch, tmp_path):
    """The workers of this process start as if the kernel had none."""
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\nexec {" ".join(lacking("landlock"))} {sys.executable} "$@"\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(process, "python_path", lambda: str(launcher))


def test_without_landlock_every_kind_of_work_is_done(without_landlock, tmp_path):
    with Sandbox(isolation="process") as sandbox:
        for case in (Case(CASES / name) for name in SAMPLE):
            result = sandbox.execute(case.path)
            assert result.isolation == ("wasm", "process", "seccomp")
            assert (result.exit_code, result.stdout_bytes) == case.recorded(), (case.name, result.error)
        assert sandbox.evaluate("const a = 1 as number; if (a) { a, 2 }").value == 2
        assert sandbox.evaluate("require('crypto').pbkdf2Sync('a', 'b', 2e5, 4, 'sha1').length").value == 4
        assert [found.code for found in sandbox.check("let a: string = 1; a")] == ["TS2322"]


def test_without_landlock_the_test_command_works(cli):
    cli.command = [*lacking("landlock"), *cli.command]
    done = cli("test", "--isolation=process", cli.write("a.test.ts", "test('a', () => expect(1).toBe(1))"))
    assert done.returncode == 0, done.stderr


def lazy_imports(path):
    """The import statements inside its functions."""
    tree = ast.parse(path.read_text())
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    for node in (node for function in functions for node in ast.walk(function)):
        is_import = isinstance(node, ast.Import | ast.ImportFrom)
        if is_import and getattr(node, "module", node.names[0].name) not in NOT_NEEDED:
            yield ast.unparse(node)


def test_without_landlock_every_lazy_import_has_been_made_first(without_landlock, monkeypatch):
    """When this fails, have worker/loading.py import the module."""
    monkeypatch.setattr(BOOT, boot_after(ESCAPE))
    with Sandbox(isolation="process") as sandbox:
        files = escape(sandbox, "import sys; found = [vars(m).get('__file__') for m in sys.modules.values()]")
        ours = {path for path in map(Path, filter(None, files)) if path.is_relative_to(PACKAGE)}
        wanted = {
            path for name in ("compiler", "compute", "worker") for path in (PACKAGE / name).rglob("*.py")
        }
        assert wanted - ours == set()
        statements = {each for path in ours if path.parent.name != "worker" for each in lazy_imports(path)}
        statements |= {
            *lazy_imports(PACKAGE / "worker/guest.py"),
            *lazy_imports(PACKAGE / "worker/server.py"),
        }
        codecs = [text._CODECS.get(name, name) for name in text.Encoding.__args__]
        statements |= {f"''.encode({name!r})" for name in codecs}
        failures = f"""
found = []
for statement in {[*sorted(statements), "import colorsys"]!r}:
    try:
        exec(statement)
    except (ImportError, LookupError):
        found.append(statement)
"""
        assert escape(sandbox, failures) == ["import colorsys"]


COMMANDS = {
    "run": ["run", "a.test.js"],
    "eval": ["eval", "1"],
    "dry run": ["eval", "--dry-run", "1"],
    "batch": ["batch", "jobs.jsonl"],
    "test": ["test", "a.test.js"],
    "check": ["check", "a.test.js"],
    "mcp": ["mcp"],
}


@pytest.fixture
def without_seccomp(cli):
    cli.command = [*lacking("seccomp"), *cli.command]
    cli.write("a.test.js", "console.log('ran')")
    cli.write("jobs.jsonl", '{"code": "1"}\n' * 2)
    cli.write("policy.toml", '[runtime]\nisolation = "process"\n')
    return cli


@pytest.mark.parametrize("command", COMMANDS)
def test_without_seccomp_an_explicit_process_is_refused(without_seccomp, command):
    choice = "--isolation=process" if command in ("run", "batch") else "--policy=policy.toml"
    done = without_seccomp(*COMMANDS[command], choice)
    assert (done.returncode, done.stdout) == (2, b""), done.stderr
    [line] = done.stderr.decode().splitlines()
    assert 'isolation = "process" needs seccomp' in line


def test_without_seccomp_the_repl_refuses_before_its_first_prompt(without_seccomp):
    with Screen(without_seccomp, "repl", "--isolation=process") as screen:
        screen.wait_for("needs seccomp")
        assert screen.finish() == 2


@pytest.mark.parametrize("absent", [("seccomp",), ("seccomp", "landlock")])
def test_the_default_goes_on_and_reports_the_layers_in_force(cli, absent):
    cli.command = [*lacking(*absent), *cli.command]
    result = json.loads(cli("eval", "--json", "1 as number").stdout)
    layers = ["wasm", "process", *["landlock"] * (has_landlock() and "landlock" not in absent)]
    assert (result["value"], result["isolation"]) == (1, layers)
