"""--ask and --save-policy: put a run's questions to the user, and keep what was granted for good."""

import contextlib
import os

import tomli_w

from secure_exec_cli import AccessQuestion, Cancel, Policy
from secure_exec_cli.advice import risks
from secure_exec_cli.advice.describe import effective_document
from secure_exec_cli.cli.inert import inert_toml
from secure_exec_cli.cli.invocation import Invocation
from secure_exec_cli.cli.printers import Printer
from secure_exec_cli.cli.prompt import Prompt
from secure_exec_cli.cli.report import print_lines, print_problem
from secure_exec_cli.cli.result_file import ResultFile
from secure_exec_cli.cli.written_files import check_files_of_run
from secure_exec_cli.errors import PolicyError, UsageError
from secure_exec_cli.gates.basics.vault import read_secret
from secure_exec_cli.result import Decision

_HEADING = "# Saved by secure-exec --ask. Review it with: secure-exec policy show FILE\n"


class Interview:
    """Enter it for as long as the run lasts."""

    def __init__(self, invocation: Invocation, policy: Policy, printer: Printer, cancel: Cancel) -> None:
        """Raises `UsageError` unless it can ask, and save."""
        if not invocation.ask:
            raise UsageError(
                "--save-policy saves what --ask was granted: add --ask. For a dry run, use --suggest-policy"
            )
        if invocation.is_dry:
            raise UsageError("--ask needs a real run: a dry run goes on after a denial, and lists it")
        self._policy = policy
        self._allowed_once = 0
        self._file = None if invocation.save_policy is None else _PolicyFile(invocation, policy)
        self._prompt = Prompt(cancel)
        printer.write_live = self._prompt.write_output

    def __enter__(self) -> None:
        self._prompt.announce()

    def __exit__(self, *error: object) -> None:
        self._prompt.close()

    def ask(self, question: AccessQuestion) -> Decision:
        wider, known = self._policy._granting(question.grant), risks.policy_warnings(self._policy)
        decision = self._prompt.ask(
            question, [each for each in risks.policy_warnings(wider) if each not in known]
        )
        if decision == "always":
            self._policy = wider
        self._allowed_once += decision == "once"
        return decision

    def save(self) -> bool:
        """If the policy is wanted and cannot be saved, say why."""
        if self._file is None:
            return True
        if is_saved := self._file.write(self._policy):
            left_out = " What you allowed only once is not in it." * bool(self._allowed_once)
            unlocked = " To lock its packages, run secure-exec install -p on it." * bool(
                self._policy.packages
            )
            unconfined = f' Its isolation = "none" {risks.UNCONFINED_RISK}.' * (
                self._policy.isolation == "none"
            )
            print_lines(
                [f"secure-exec: saved the policy to {self._file.path}.{left_out}{unlocked}{unconfined}"]
            )
        return is_saved


class _PolicyFile:
    """A new file. Or the run's own policy, if that holds nothing but what saving it would write again."""

    def __init__(self, invocation: Invocation, policy: Policy) -> None:
        assert invocation.save_policy is not None
        self.path = path = invocation.save_policy
        _check_can_be_saved(policy)
        self._is_update = os.path.realpath(path) in policy.files[:1] and _is_as_saved(path)
        if os.path.lexists(path) and not self._is_update:
            raise UsageError(
                f"--save-policy {path} exists. It replaces only the run's own --policy, and only if that was "
                "saved this way and not edited since. Name a new file, and compare the two with policy diff"
            )
        self._file = ResultFile(path, flag="--save-policy", is_new=not self._is_update)
        self._first_text = _read(path)
        if not self._is_update:
            check_files_of_run(invocation, policy, new_policy=path)

    def write(self, policy: Policy) -> bool:
        if self._is_update and _read(self.path) != self._first_text:
            print_problem(f"Cannot write --save-policy {self.path}: it was changed during the run")
            return False
        return self._file.write([_to_toml(policy)])


def _check_can_be_saved(policy: Policy) -> None:
    _to_toml(policy)
    for name, value in effective_document(policy).get("env", {}).get("set", {}).items():
        for secret in policy.secrets:
            if read_secret(secret) in value:
                raise UsageError(
                    f"--save-policy would write the secret {secret.name}, since {name} is set to it"
                )


def _is_as_saved(path: str) -> bool:
    with contextlib.suppress(PolicyError):
        return os.path.isfile(path) and _read(path) == _to_toml(Policy.load(path))
    return False


def _read(path: str) -> bytes | None:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read()
    return None


def _to_toml(policy: Policy) -> bytes:
    try:
        return inert_toml(_HEADING + tomli_w.dumps(effective_document(policy))).encode()
    except UnicodeEncodeError:
        raise UsageError("--save-policy: a path or a value is not UTF-8, which TOML cannot hold") from None
