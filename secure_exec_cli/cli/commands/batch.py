"""`secure-exec batch`."""

from typing import Annotated, Any

import typer

from secure_exec_cli.cli.batch.runner import BatchOptions, run_batch
from secure_exec_cli.cli.invocation import PolicyFlags
from secure_exec_cli.cli.options import given, policy_options, takes

_EXAMPLES = """Examples:

secure-exec batch jobs.jsonl --timeout 2s > results.jsonl

secure-exec batch jobs.jsonl --output results.jsonl --resume --junit report.xml

Exit codes: 0 every job passed, 1 some did not, 2 bad usage or no jobs.
"""

app = typer.Typer()


@app.command(epilog=_EXAMPLES)
@takes(policy_options)
def batch(
    jobs: Annotated[
        str,
        typer.Argument(
            metavar="JOBS.jsonl",
            help='One job a line, such as {"id": "a", "code": "1 + 1", "expect": {"value": 2}}. - is stdin.',
        ),
    ],
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Seed Math.random, and use a clock that skips waits.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="How many jobs run at once. Default: one a core.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on the Dask scheduler at ADDRESS.")
    ] = None,
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the results to a new FILE, not to stdout.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the results in --output, and run only the other jobs.")
    ] = False,
    junit: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write a JUnit XML report to FILE, atomically.")
    ] = None,
    **options: Any,
) -> None:
    """Run many jobs, each in a fresh VM, and print one result a line in the same order."""
    flags = PolicyFlags(**given(**options))
    raise typer.Exit(run_batch(jobs, flags, BatchOptions(seed, workers, cluster, output, resume, junit)))
