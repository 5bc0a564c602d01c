"""`secure-exec batch`."""

import os
from contextlib import ExitStack, closing
from typing import Annotated, Any

import typer

from secure_exec_cli import Cancel
from secure_exec_cli.batch.cluster import connect
from secure_exec_cli.batch.problems import Problems, read_problems
from secure_exec_cli.cli import optional, signals
from secure_exec_cli.cli.batch.junit import JunitReport
from secure_exec_cli.cli.batch.lines import JobsFile
from secure_exec_cli.cli.batch.output import Document, OutputFile, StandardOutput
from secure_exec_cli.cli.batch.running import check_secrets, stop_code, until_stopped
from secure_exec_cli.cli.batch.summary import failure_lines, to_summary, total_lines
from secure_exec_cli.cli.batch.tally import Tally
from secure_exec_cli.cli.batch.terminal import Terminal
from secure_exec_cli.cli.inert import json_pieces
from secure_exec_cli.cli.invocation import DryRunFlags, PolicyFlags
from secure_exec_cli.cli.options import dry_run_options, given, policy_options, takes
from secure_exec_cli.cli.report import print_host_errors, print_lines, print_problem
from secure_exec_cli.cli.result_file import ResultFile
from secure_exec_cli.cli.runner import load_policy, make_sandbox
from secure_exec_cli.cli.streams import STDERR, STDOUT
from secure_exec_cli.cli.written_files import check_written_files
from secure_exec_cli.errors import UsageError
from secure_exec_cli.result import EXIT_CODES, EXIT_OUTPUT_CLOSED

_EXAMPLES = """Examples:

secure-exec batch jobs.jsonl --timeout 2s > results.jsonl

secure-exec batch jobs.jsonl --output results.jsonl --resume --junit report.xml

secure-exec batch samples.jsonl --problems humaneval_js.jsonl.gz --summary summary.json

secure-exec batch jobs.jsonl --suggest-policy draft.toml > /dev/null

Exit codes: 0 every job passed, 1 some did not, 2 bad usage or no jobs.
Of a dry run: 3 something would be denied, 4 not complete, with --strict.
"""
_MOST_FAULTS = 10

app = typer.Typer()


@app.command(epilog=_EXAMPLES)
@takes(policy_options, dry_run_options)
def batch(
    path: Annotated[
        str,
        typer.Argument(
            metavar="JOBS.jsonl",
            help='One job a line, such as {"id": "a", "code": "1 + 1", "expect": {"value": 2}}. - is stdin.',
        ),
    ],
    problems_path: Annotated[
        str | None,
        typer.Option(
            "--problems",
            metavar="FILE",
            help="The problems of HumanEval-X, MultiPL-E or MBXP. JOBS then holds a model's samples.",
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Seed Math.random, and use a clock that skips waits.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="How many jobs run at once. Default: one a core.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on the Dask scheduler at ADDRESS.")
    ] = None,
    output_path: Annotated[
        str | None,
        typer.Option("--output", metavar="FILE", help="Write the results to a new FILE, not to stdout."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the results in --output, and run only the other jobs.")
    ] = False,
    junit_path: Annotated[
        str | None,
        typer.Option("--junit", metavar="FILE", help="Also write a JUnit XML report to FILE, atomically."),
    ] = None,
    summary_path: Annotated[
        str | None,
        typer.Option("--summary", metavar="FILE", help="Also write the totals and pass@k to FILE, as JSON."),
    ] = None,
    **options: Any,
) -> None:
    """Run many jobs, each in a fresh VM, and print one result a line in the same order."""
    dry = DryRunFlags(**given(**{name: options.pop(name) for name in DryRunFlags.__annotations__}))
    dry.check_strict()
    flags = PolicyFlags(**given(**options))
    cancel = Cancel()
    jobs = JobsFile(path, cancel)
    if resume and output_path is None:
        raise UsageError("--resume needs --output FILE, which holds the results so far")
    if output_path in ("", "-"):
        raise UsageError("--output needs a file name")
    if jobs.is_regular and os.path.samestat(jobs.status, os.fstat(STDOUT)):
        raise UsageError("Stdout is the jobs file: send the results somewhere else")
    # A job must rewrite neither the verdicts so far nor the expectations to come.
    written = {"--output": output_path, "--junit": junit_path, "--summary": summary_path}
    protected = (*written.values(), problems_path, None if path == "-" else path)
    policy = load_policy(flags, *protected, allow_missing=dry.is_dry)
    draft = dry.suggest_policy
    suggestion = None if draft is None else ResultFile(draft, flag="--suggest-policy", is_new=True)
    report = optional.DryReport(dry, flags, suggestion) if dry.is_dry else None
    read = [(path, "the jobs file"), (problems_path, "the problems file")]
    read += [(answers, "a file of --answers") for answers in dry.answers]
    check_written_files({**written, "--suggest-policy": draft}, read, flags.functions, policy)
    problems = None if problems_path is None else _read_problems(problems_path)
    if cluster is None and not dry.is_dry:  # a cluster's workers read their own
        check_secrets(policy)
    junit = None if junit_path is None else JunitReport(junit_path, os.path.basename(jobs.name))
    summary = None if summary_path is None else ResultFile(summary_path, flag="--summary")
    has_bar = output_path is not None or not os.isatty(STDOUT)  # results that scroll past would tear it
    terminal = Terminal(jobs.count(problems), has_bar=has_bar) if os.isatty(STDERR) else None
    tally = Tally(junit)
    entries = jobs.entries(problems)
    host_errors: list[BaseException] = []

    def count(document: Document) -> None:
        tally.add(document)
        if report:
            report.add(document)
        if terminal:
            terminal.advance()

    with ExitStack() as stack:
        output: OutputFile | StandardOutput
        if output_path is None:
            output = StandardOutput(cancel)
        else:
            output = stack.enter_context(closing(OutputFile(output_path, resume=resume, flags=dry)))
            for document in output.earlier(entries):
                count(document)
            entries = output.awaiting(entries)
        sandbox = stack.enter_context(make_sandbox(policy, flags))
        executor = None if cluster is None else stack.enter_context(connect(cluster))
        stack.enter_context(signals.cancel_on_signals(cancel))
        if terminal:
            stack.enter_context(terminal.progress)
        results = sandbox.map(
            entries,
            executor=executor,
            workers=workers,
            base=jobs.folder,
            seed=seed,
            dry_run=dry.is_dry,
            answers=dry.answers or None,
            live_reads=dry.live_reads,
            cancel=cancel,
        )
        stack.callback(results.close)
        for result in until_stopped(results, cancel, host_errors):
            document = result._document()
            try:
                output.write(document)
            except BrokenPipeError:
                cancel.cancel(exit_code=EXIT_OUTPUT_CLOSED)
                break
            count(document)
        stopped_with = stop_code(cancel)

    if not tally.verdicts and stopped_with is None:
        raise UsageError(f"There are no jobs in {jobs.name}")
    if stopped_with != EXIT_OUTPUT_CLOSED:
        if terminal:
            print_host_errors(host_errors)
            terminal.print_summary(tally, is_complete=stopped_with is None)
        else:
            print_lines(failure_lines(tally) + total_lines(tally, is_complete=stopped_with is None))
    if stopped_with is not None:
        raise typer.Exit(stopped_with)
    if problems and (untried := problems.count_untried(tally.groups.attempts)):
        print_lines([f"Problems with no sample, which pass@k leaves out: {untried}"])
    is_summary_saved = summary is None or summary.write(json_pieces(to_summary(tally)))
    is_policy_saved = report is None or report.finish_batch(policy, jobs.folder)
    if not (tally.save() and is_summary_saved and is_policy_saved):
        raise typer.Exit(EXIT_CODES["errored"])
    raise typer.Exit((report and report.exit_code) or (1 if tally.failed else 0))


def _read_problems(path: str) -> Problems:
    problems = read_problems(path)
    if os.path.isfile(path) and os.path.samestat(os.stat(path), os.fstat(STDOUT)):
        raise UsageError("Stdout is the problems file: send the results somewhere else")
    for fault in problems.faults[:_MOST_FAULTS]:
        print_problem(fault)
    if (more := len(problems.faults) - _MOST_FAULTS) > 0:
        print_problem(f"{path}: {more} more lines cannot be used")
    return problems
