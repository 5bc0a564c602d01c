"""One `batch`, from its parsed command line to its exit code."""

import os
from collections import Counter
from contextlib import ExitStack, closing
from typing import NamedTuple

from secure_exec_cli import Cancel
from secure_exec_cli.batch.cluster import connect
from secure_exec_cli.cli import signals
from secure_exec_cli.cli.batch.grades import to_grade
from secure_exec_cli.cli.batch.junit import JunitReport
from secure_exec_cli.cli.batch.lines import JobsFile
from secure_exec_cli.cli.batch.output import EXIT_OUTPUT_CLOSED, Document, OutputFile, StandardOutput
from secure_exec_cli.cli.batch.terminal import Terminal
from secure_exec_cli.cli.invocation import PolicyFlags
from secure_exec_cli.cli.report import print_host_errors
from secure_exec_cli.cli.runner import load_policy, make_sandbox
from secure_exec_cli.cli.streams import STDERR, STDOUT
from secure_exec_cli.cli.written_files import check_written_files
from secure_exec_cli.errors import UsageError
from secure_exec_cli.result import EXIT_CODES

_MOST_HOST_ERRORS = 10


class BatchOptions(NamedTuple):
    seed: int | None
    workers: int | None
    cluster: str | None
    output: str | None
    resume: bool
    junit: str | None


def run_batch(path: str, flags: PolicyFlags, options: BatchOptions) -> int:
    """Run the jobs in `path`. Bad usage raises `SecureExecError` before any of them runs."""
    cancel = Cancel()
    jobs = JobsFile(path, cancel)
    _check_options(options, jobs)
    # A job must rewrite neither the verdicts so far nor the expectations to come.
    policy = load_policy(flags, options.output, options.junit, None if path == "-" else path)
    written = {"--output": options.output, "--junit": options.junit}
    check_written_files(written, [(path, "the jobs file")], flags.functions, policy)
    junit = None if options.junit is None else JunitReport(options.junit, os.path.basename(jobs.name))
    tally = _Tally(_terminal(jobs, options), junit)
    lines = jobs.lines()
    host_errors: list[BaseException] = []

    with ExitStack() as stack:
        output: OutputFile | StandardOutput
        if options.output is None:
            output = StandardOutput(cancel)
        else:
            output = stack.enter_context(closing(OutputFile(options.output, resume=options.resume)))
            for document in output.earlier(lines):
                tally.add(document)
            lines = output.awaiting(lines)
        sandbox = stack.enter_context(make_sandbox(policy, flags))
        executor = None if options.cluster is None else stack.enter_context(connect(options.cluster))
        stack.enter_context(signals.CancelOnSignals(cancel))
        if tally.terminal:
            stack.enter_context(tally.terminal.progress)
        results = sandbox.map(
            lines,
            executor=executor,
            workers=options.workers,
            base=jobs.folder,
            seed=options.seed,
            cancel=cancel,
        )
        stack.callback(results.close)
        for result in results:
            if cancel.cancelled:  # whatever failed from here on may have failed because of that
                break
            document = result._document()
            try:
                output.write(document)
            except BrokenPipeError:
                cancel.cancel(exit_code=EXIT_OUTPUT_CLOSED)
                break
            tally.add(document)
            host_errors += result.host_errors[: _MOST_HOST_ERRORS - len(host_errors)]
        stopped_with = cancel._reason.exit_code if cancel._reason else None

    if not tally.counts and stopped_with is None:
        raise UsageError(f"There are no jobs in {jobs.name}")
    if tally.terminal and stopped_with != EXIT_OUTPUT_CLOSED:
        print_host_errors(host_errors)
        tally.terminal.print_summary(tally.counts, is_complete=stopped_with is None)
    if stopped_with is not None:
        return stopped_with
    if tally.junit and not tally.junit.save():
        return EXIT_CODES["errored"]
    return 0 if tally.counts.keys() == {"passed"} else 1


class _Tally:
    """Takes every result, of this batch and of the one that it resumes."""

    def __init__(self, terminal: Terminal | None, junit: JunitReport | None) -> None:
        self.terminal = terminal
        self.junit = junit
        self.counts: Counter[str] = Counter()

    def add(self, document: Document) -> None:
        grade = to_grade(document)
        self.counts[grade.kind] += 1
        if self.terminal:
            self.terminal.add(grade)
        if self.junit:
            self.junit.add(grade, document)


def _check_options(options: BatchOptions, jobs: JobsFile) -> None:
    if options.resume and options.output is None:
        raise UsageError("--resume needs --output FILE, which holds the results so far")
    if options.output in ("", "-"):
        raise UsageError("--output needs a file name")
    if jobs.is_regular and os.path.samestat(jobs.status, os.fstat(STDOUT)):
        raise UsageError("Stdout is the jobs file: send the results somewhere else")


def _terminal(jobs: JobsFile, options: BatchOptions) -> Terminal | None:
    if not os.isatty(STDERR):
        return None
    # Results that scroll past on the same screen would tear the bar.
    return Terminal(jobs.count(), has_bar=options.output is not None or not os.isatty(STDOUT))
