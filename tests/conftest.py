"""Fixtures that every suite may use."""

import contextlib
import os
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support.isolation import isolation, pytest_addoption, pytest_configure, python_path  # noqa: F401
from support.servers import Fence
from support.site import sitecustomize

import secure_exec_cli

# Only a hung test waits this long.
PATIENCE_S = 60


class Cli:
    """Runs the real command as a subprocess, in a folder of its own.

    It runs whichever copy of the package the tests import: the installed one, or a clone's.
    """

    def __init__(self, folder):
        self.folder = folder
        self.env = {**os.environ}
        for name in ("SECURE_EXEC_POLICY", "NO_COLOR", "FORCE_COLOR", "PY_COLORS", "GITHUB_ACTIONS"):
            self.env.pop(name, None)
        package_parent = Path(secure_exec_cli.__file__).resolve().parent.parent
        script = Path(sysconfig.get_path("scripts"), "secure-exec")
        if package_parent == Path(sysconfig.get_path("platlib")).resolve() and script.exists():
            self.command = [str(script)]
        else:
            self.command = [sys.executable, "-m", "secure_exec_cli"]
            self.env["PYTHONPATH"] = python_path(package_parent)
        self._started = []

    def __call__(self, *arguments, input=b"", **options):
        """Run to the end. Returns a `CompletedProcess` holding bytes."""
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(input if process.stdin else None, timeout=PATIENCE_S)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def start(self, *arguments, env=None, **options):
        """Start in a session of its own, with three pipes unless `options` say otherwise."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [*self.command, *arguments],
            env={**self.env, **(env or {})},
            **{"cwd": self.folder, "start_new_session": True, **pipes, **options},
        )
        self._started.append(process)
        return process

    def write(self, name, content):
        """Put a file in the folder, and return its name."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def start_with(self, code):
        """Have each Python that is started with `env` run `code` first."""
        ours = Path(sitecustomize.__file__).read_text()  # which this one hides
        folder = (self.folder / self.write("startup/sitecustomize.py", f"{ours}\n{code}")).parent
        self.env["PYTHONPATH"] = os.pathsep.join(filter(None, (str(folder), self.env.get("PYTHONPATH"))))

    def close(self):
        for process in self._started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            with contextlib.suppress(BrokenPipeError), process:
                pass


@pytest.fixture
def cli(tmp_path):
    runner = Cli(tmp_path)
    yield runner
    runner.close()


@pytest.fixture
def fence(monkeypatch, tmp_path):
    """DNS and routing for runs in this process, which then reach only the test's own servers."""
    fence = Fence(monkeypatch, tmp_path)
    yield fence
    fence.close()


@pytest.fixture
def server(fence):
    return fence.serve()
