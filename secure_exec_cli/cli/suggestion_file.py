"""--suggest-policy: checked before the run, and created after it."""

import os

from secure_exec_cli import Policy, Result
from secure_exec_cli.advice.suggestion import suggest_policy
from secure_exec_cli.cli.dry_report import caveats
from secure_exec_cli.cli.inert import inert_toml
from secure_exec_cli.cli.invocation import Invocation
from secure_exec_cli.cli.result_file import ResultFile


class SuggestionFile:
    def __init__(self, path: str, invocation: Invocation) -> None:
        """Raise `UsageError` unless `path` is new and can be created."""
        self._file = ResultFile(path, flag="--suggest-policy", is_new=True)
        self.path = path
        self._snippet_folder = os.path.dirname(os.path.abspath(invocation.source_file or "-"))

    def save(self, policy: Policy, result: Result) -> bool:
        """Write the suggestion, or say why that failed."""
        folder = os.path.realpath(os.path.dirname(self.path))
        text = suggest_policy(policy, result.access, folder, self._snippet_folder, caveats(result))
        return self._file.write([inert_toml(text).encode("ascii")])
