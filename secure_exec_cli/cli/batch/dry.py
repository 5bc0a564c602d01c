"""What `batch --dry-run` adds: one report, one suggested policy and one exit code for all the jobs."""

import os

from secure_exec_cli.advice.attempts import Attempts
from secure_exec_cli.advice.suggestion import write_suggestion
from secure_exec_cli.cli.batch.output import Document
from secure_exec_cli.cli.dry_report import print_dry_run
from secure_exec_cli.cli.inert import inert_toml
from secure_exec_cli.cli.invocation import DryRunFlags
from secure_exec_cli.cli.result_file import ResultFile
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import EXIT_DENIED, EXIT_INCOMPLETE


class DryReport:
    """Takes every result, those of a resumed batch too."""

    def __init__(self, flags: DryRunFlags) -> None:
        path = flags.suggest_policy
        self._file = None if path is None else ResultFile(path, flag="--suggest-policy", is_new=True)
        self._flags = flags
        self._attempts = Attempts()
        self._has_denial = False  # known even when the list is capped

    def add(self, document: Document) -> None:
        self._attempts.add(document)
        self._has_denial |= document["exit_code"] == EXIT_DENIED

    @property
    def exit_code(self) -> int | None:
        """The one that comes before the jobs' own verdicts, if any."""
        if self._has_denial:
            return EXIT_DENIED
        return EXIT_INCOMPLETE if self._flags.strict and not self._attempts.is_complete else None

    def finish(self, policy: Policy, jobs_folder: str) -> bool:
        """Save the suggested policy, and report. False if it could not be saved."""
        saved = None
        if file := self._file:
            folder = os.path.realpath(os.path.dirname(file.path))
            text = write_suggestion(policy, self._attempts, folder, jobs_folder)
            saved = file.path if file.write([inert_toml(text).encode("ascii")]) else None
        print_dry_run(self._attempts, live_reads=self._flags.live_reads, suggested_file=saved)
        return file is None or saved is not None
