"""What a command line asks for, with every value still spelled as the user typed it."""

import os
import stat
from collections.abc import Sequence
from typing import Any, Literal

from secure_exec_cli.errors import UsageError
from secure_exec_cli.result import Record

POLICY_VARIABLE = "SECURE_EXEC_POLICY"


class PolicyFlags(Record):
    """The options of every command that needs a sandbox."""

    policy: str | None = None
    timeout: str | None = None
    memory: str | None = None
    isolation: str | None = None
    allow_net: Sequence[str] = ()
    modules: Sequence[str] = ()
    packages: Sequence[str] = ()
    mount: Sequence[str] = ()
    env: Sequence[str] = ()
    functions: Sequence[str] = ()


class DryRunFlags(Record):
    """The options of every command that can do a dry run."""

    dry_run: bool = False
    suggest_policy: str | None = None
    answers: Sequence[str] = ()
    live_reads: bool = False
    strict: bool = False

    @property
    def is_dry(self) -> bool:
        return self.dry_run or self.live_reads or bool(self.answers) or self.suggest_policy is not None

    def check_strict(self) -> None:
        if self.strict and not self.is_dry:
            raise UsageError("--strict judges a dry run: add --dry-run")


class Invocation(DryRunFlags):
    """A `run` or an `eval`."""

    command: Literal["run", "eval"]
    target: str  # the file or the code
    flags: PolicyFlags
    args: Sequence[str] = ()
    inputs: Sequence[str] = ()
    inputs_file: str | None = None
    seed: int | None = None
    each: str | None = None
    slurp: str | None = None
    raw: bool = False
    pretty: bool = False
    no_value: bool = False
    json: bool = False
    events: bool = False
    result_file: str | None = None
    record: str | None = None
    save_files: str | None = None
    ask: bool = False
    save_policy: str | None = None

    @property
    def source_file(self) -> str | None:
        return self.target if self.command == "run" else None

    @property
    def has_records(self) -> bool:
        return self.each is not None or self.slurp is not None

    @property
    def is_pipeline(self) -> bool:
        """Whether the VM prints the values itself."""
        return self.has_records or self.raw or self.pretty

    def check_stdin(self) -> None:
        if self.has_records and "-" in (self.source_file, self.inputs_file):
            rival = "The snippet" if self.source_file == "-" else "--inputs"
            raise UsageError(f"{rival} and the records cannot both come from stdin")
        # jq and awk read a file that is named after the code. Here that would be an answer about no input.
        if self.has_records and self.args and not self._may_read_args() and os.path.exists(self.args[0]):
            raise UsageError(f"Records come from stdin, not from an argument: write < {self.args[0]}")

    def _may_read_args(self) -> bool:
        if self.command == "eval":
            return "argv" in self.target or "parseArgs" in self.target
        return not stat.S_ISCHR(os.fstat(0).st_mode)  # a terminal or /dev/null: no records were sent


def to_invocation(command: Literal["run", "eval"], target: str, **options: Any) -> Invocation:
    flags = {name: options.pop(name) for name in PolicyFlags.__annotations__ if name in options}
    return Invocation(command=command, target=target, flags=PolicyFlags(**flags), **options)
