"""--suggest-policy: checked before the run, and created after it."""

import os

from secure_exec_cli import Policy, Result, UsageError
from secure_exec_cli.advice.suggestion import suggest_policy
from secure_exec_cli.cli.dry_report import caveats
from secure_exec_cli.cli.invocation import Invocation
from secure_exec_cli.cli.report import print_problem


class SuggestionFile:
    def __init__(self, path: str, invocation: Invocation) -> None:
        """Raise `UsageError` unless `path` is new and can be created."""
        if path in ("", "-"):
            raise UsageError("--suggest-policy needs a file name")
        if invocation.result_file and os.path.realpath(invocation.result_file) == os.path.realpath(path):
            raise UsageError("--suggest-policy and --result-file name the same file")
        self.path = path
        self._snippet_folder = os.path.dirname(os.path.abspath(invocation.source_file or "-"))
        try:
            open(path, "xb").close()
            os.unlink(path)
        except OSError as error:
            raise UsageError(self._describe(error)) from None

    def save(self, policy: Policy, result: Result) -> bool:
        """Write the suggestion, or say why that failed."""
        folder = os.path.realpath(os.path.dirname(self.path))
        text = suggest_policy(policy, result.access, folder, self._snippet_folder, caveats(result))
        try:
            with open(self.path, "x", encoding="ascii") as file:
                file.write(text)
        except OSError as error:
            print_problem(self._describe(error))
            return False
        return True

    def _describe(self, error: OSError) -> str:
        if isinstance(error, FileExistsError):
            return f"--suggest-policy never overwrites a file, and {self.path} exists"
        return f"Cannot write --suggest-policy {self.path}: {error.strerror}"
