"""`secure-exec test`."""

import os
import time
from contextlib import closing, suppress
from typing import Annotated, Any

import typer

from secure_exec_cli import Cancel, JobResult
from secure_exec_cli.batch.test_files import SuitePlan, plan_tests
from secure_exec_cli.cli import signals
from secure_exec_cli.cli.batch.junit import JunitReport
from secure_exec_cli.cli.batch.output import StandardOutput
from secure_exec_cli.cli.batch.running import check_secrets, stop_code, until_stopped
from secure_exec_cli.cli.batch.tally import Tally
from secure_exec_cli.cli.invocation import PolicyFlags
from secure_exec_cli.cli.options import given, policy_options, takes
from secure_exec_cli.cli.report import Painter, print_host_errors
from secure_exec_cli.cli.runner import load_policy, make_sandbox
from secure_exec_cli.cli.streams import STDERR, STDOUT, write_all
from secure_exec_cli.cli.test_tree import SuiteTree
from secure_exec_cli.cli.written_files import check_written_files
from secure_exec_cli.errors import UsageError
from secure_exec_cli.result import EXIT_CODES, EXIT_OUTPUT_CLOSED
from secure_exec_cli.wording import quote

_EXAMPLES = """Examples:

secure-exec test

secure-exec test src/sum.test.ts -t "adds negative"

secure-exec test tests --modules . --timeout 5s --junit report.xml

Exit codes: 0 no test failed, 1 a test or a file failed, 2 bad usage or no tests.
"""

app = typer.Typer()


@app.command(epilog=_EXAMPLES)
@takes(policy_options)
def test(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH...",
            help="Test files, and folders to search. Each folder is a module root. Default: the working one.",
        ),
    ] = None,
    pattern: Annotated[
        str | None,
        typer.Option(
            "--test-name-pattern",
            "-t",
            metavar="PATTERN",
            help="Run only the tests whose names match this JavaScript regular expression.",
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="How many files run at once. Default: one a core.")
    ] = None,
    json: Annotated[
        bool, typer.Option("--json", help="Print one result a line, as batch does, for each file.")
    ] = False,
    junit_path: Annotated[
        str | None,
        typer.Option("--junit", metavar="FILE", help="Also write a JUnit XML report to FILE, atomically."),
    ] = None,
    **options: Any,
) -> None:
    """Run Jest, Vitest and node:test files, each in a fresh VM."""
    flags = PolicyFlags(**given(**options))
    plan = plan_tests(load_policy(flags, junit_path), paths or [os.curdir], pattern)
    junit = None
    if junit_path is not None:
        read = [(job.path, "a test file") for job in plan.jobs]
        check_written_files({"--junit": junit_path}, read, flags.functions, plan.policy)
        junit = JunitReport(junit_path, "test files", "test")
    check_secrets(plan.policy)

    cancel, tally = Cancel(), Tally(junit)
    report = _Report(plan, tally, cancel, is_json=json)
    host_errors: list[BaseException] = []
    with (
        make_sandbox(plan.policy, flags) as sandbox,
        signals.cancel_on_signals(cancel),
        closing(sandbox.map(plan.jobs, workers=workers, cancel=cancel)) as results,
    ):
        try:
            for result in until_stopped(results, cancel, host_errors):
                report.add(result)
            stopped_with = report.finish(host_errors)
        except BrokenPipeError:
            stopped_with = EXIT_OUTPUT_CLOSED

    if stopped_with is not None:
        raise typer.Exit(stopped_with)
    if not tally.save():
        raise typer.Exit(EXIT_CODES["errored"])
    if tally.verdicts.keys() == {"no_tests"}:
        raise UsageError("No test ran: the files hold none")
    if pattern and not tally.failed and not tally.tests["passed"]:
        raise UsageError(f"No test ran: {quote(pattern)} matches none that is not skipped")
    raise typer.Exit(1 if tally.failed else 0)


class _Report:
    """Stdout gets the tree and the totals. With --json it gets the results, and stderr the totals."""

    def __init__(self, plan: SuitePlan, tally: Tally, cancel: Cancel, *, is_json: bool) -> None:
        self._tree = SuiteTree(plan, Painter(STDERR if is_json else STDOUT))
        self._output = StandardOutput(cancel)
        self._tally = tally
        self._cancel = cancel
        self._is_json = is_json
        self._started = time.monotonic()

    def add(self, result: JobResult) -> None:
        grade = self._tally.add(document := result._document())
        if self._is_json:
            self._output.write(document)
        else:
            self._output.write_bytes(self._tree.add(result, grade).encode())

    def finish(self, host_errors: list[BaseException]) -> int | None:
        """The exit code, if the run or its report was cut short."""
        if not self._is_json:
            self._output.write_bytes(self._tree.take_failures().encode())
        print_host_errors(host_errors)
        stopped_with = stop_code(self._cancel)
        totals = self._tree.totals(self._tally, time.monotonic() - self._started)
        if not self._is_json:
            self._output.write_bytes(totals.encode())
        elif stopped_with != EXIT_OUTPUT_CLOSED:
            with suppress(OSError):
                write_all(STDERR, totals.lstrip().encode())
        # A reader that leaves once it has everything has cut nothing short.
        latest = stop_code(self._cancel)
        return stopped_with if latest == EXIT_OUTPUT_CLOSED else latest
