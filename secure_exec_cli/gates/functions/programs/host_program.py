"""A program that the policy names, in a process group of its own that never outlives us."""

import atexit
import contextlib
import os
import signal
import subprocess
import threading

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.functions.call import Call
from secure_exec_cli.limits import format_duration
from secure_exec_cli.policy.commands import Command
from secure_exec_cli.policy.secrets import Secrets

_STDERR_TAIL_BYTES = 8192
CHUNK_BYTES = 1 << 16

_live: set["HostProgram"] = set()


class ProgramError(Exception):
    """A program failed. The snippet may see `problem`; `detail`, such as its stderr, is for the caller."""

    def __init__(self, problem: str, detail: str = "") -> None:
        super().__init__(f"{problem}: {detail}" if detail else problem)
        self.problem = problem
        self.detail = detail

    def reject(self, call: Call, subject: str) -> None:
        message = f"{call.name} failed: {subject} {self.problem}"
        hidden = RuntimeError(f"{message}\n{self.detail}".rstrip())
        call.fail_with(OpError("ERR_FUNCTION_FAILED", message), hidden)


class Stuck(ProgramError):
    """A server was found to hang before this request was sent, so another may be given it."""


def too_slow(timeout_s: float) -> str:
    return f"did not answer within {format_duration(timeout_s)}"


class HostProgram:
    """Its three pipes never block. One thread owns them, and any thread may call `kill`."""

    def __init__(self, command: Command, secrets: Secrets) -> None:
        try:
            self._process = subprocess.Popen(
                command.argv,
                bufsize=0,
                cwd=command.cwd,
                env=command.environment(secrets),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise ProgramError("could not be started", f"{error.filename}: {error.strerror}") from None
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self.stdin, self.stdout, self.stderr = self._process.stdin, self._process.stdout, self._process.stderr
        self._stderr_tail = b""
        self._is_killed = False
        self._lock = threading.Lock()
        _live.add(self)
        for pipe in (self.stdin, self.stdout, self.stderr):
            os.set_blocking(pipe.fileno(), False)

    @property
    def status(self) -> int | None:
        return self._process.poll()

    def read_stderr(self) -> bool:
        """Keep the end of what it says. False once the pipe is at its end."""
        chunk: bytes | None = self.stderr.read(CHUNK_BYTES)
        self._stderr_tail = (self._stderr_tail + (chunk or b""))[-_STDERR_TAIL_BYTES:]
        return chunk != b""

    def failure(self, problem: str) -> ProgramError:
        return ProgramError(problem, self._stderr_tail.decode(errors="replace").strip())

    def describe_exit(self) -> str:
        status = self._process.returncode
        return f"was killed by signal {-status}" if status < 0 else f"exited with code {status}"

    def wait(self, seconds: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)

    def kill(self) -> None:
        """Only once, since the group's number may later be another's."""
        with self._lock:
            if not self._is_killed:
                self._is_killed = True
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self._process.wait()
        _live.discard(self)
        if not self.stderr.closed:
            self.read_stderr()
        for pipe in (self.stdin, self.stdout, self.stderr):
            pipe.close()

    def disown(self) -> None:
        """After a fork. A copy of its stdin here would keep it from noticing that its parent is gone."""
        self._lock, self._is_killed = threading.Lock(), True
        for pipe in (self.stdin, self.stdout, self.stderr):
            pipe.close()


@atexit.register
def _kill_all() -> None:
    for child in list(_live):
        child.kill()


def _disown_all() -> None:
    while _live:
        _live.pop().disown()


os.register_at_fork(after_in_child=_disown_all)
