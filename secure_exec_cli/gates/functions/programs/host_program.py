"""A program that the policy names, and what its failures tell the snippet and the caller."""

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.functions.call import Call
from secure_exec_cli.limits import format_duration
from secure_exec_cli.policy.commands import Command
from secure_exec_cli.policy.secrets import Secrets
from secure_exec_cli.system.children import Child


class ProgramError(Exception):
    """A program failed. The snippet may see `problem`; `detail`, such as its stderr, is for the caller."""

    def __init__(self, problem: str, detail: str = "") -> None:
        super().__init__(f"{problem}: {detail}" if detail else problem)
        self.problem = problem
        self.detail = detail

    def reject(self, call: Call, subject: str) -> None:
        message = f"{call.name} failed: {subject} {self.problem}"
        hidden = RuntimeError(f"{message}\n{self.detail}".rstrip())
        call.settle(OpError("ERR_FUNCTION_FAILED", message), hidden)


class Stuck(ProgramError):
    """A server was found to hang before this request was sent, so another may be given it."""


def too_slow(timeout_s: float) -> str:
    return f"did not answer within {format_duration(timeout_s)}"


class HostProgram(Child):
    def __init__(self, command: Command, secrets: Secrets) -> None:
        try:
            super().__init__(command.argv, command.environment(secrets), cwd=command.cwd)
        except OSError as error:
            raise ProgramError("could not be started", f"{error.filename}: {error.strerror}") from None

    def failure(self, problem: str) -> ProgramError:
        return ProgramError(problem, self.stderr_tail.decode(errors="replace").strip())
