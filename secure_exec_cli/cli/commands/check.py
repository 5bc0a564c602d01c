"""`secure-exec check`."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from secure_exec_cli.advice.check.checker import Checked, check_source
from secure_exec_cli.advice.check.files import find_sources
from secure_exec_cli.cli import check_formats
from secure_exec_cli.cli.invocation import PolicyFlags
from secure_exec_cli.cli.options import given, policy_options, takes
from secure_exec_cli.cli.runner import load_policy, make_sandbox
from secure_exec_cli.cli.streams import STDERR, STDOUT, write_all
from secure_exec_cli.compiler.text import Text
from secure_exec_cli.errors import UsageError
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import EXIT_OUTPUT_CLOSED, Diagnostic
from secure_exec_cli.runner import to_request

_EXAMPLES = """Examples:

secure-exec check jobs/ --policy policy.toml

secure-exec check job.ts --types --allow-net api.example.com

secure-exec check . --format sarif > check.sarif
"""

app = typer.Typer()


@app.command(epilog=_EXAMPLES)
@takes(policy_options)
def check(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files and folders. - is stdin.")],
    types: Annotated[bool, typer.Option("--types", help="Also check types, with TypeScript.")] = False,
    format: Annotated[
        Literal["text", "json", "github", "sarif"], typer.Option(help="The form of the report.")
    ] = "text",
    **options: Any,
) -> None:
    """Find syntax errors, and imports and URLs that would be refused, without running anything."""
    flags = PolicyFlags(**given(**options))
    policy = load_policy(flags)
    with make_sandbox(policy, flags) as sandbox:
        declarations = sandbox.declarations() if types else ""
    files = find_sources(paths)
    diagnostics: list[Diagnostic] = []
    lines: list[str] = []
    for file in _with_progress(files):
        source, found = _check_file(file, policy, types, declarations)
        diagnostics += found
        if format == "text":
            text = Text(source)
            lines += (check_formats.as_text(each, text) for each in found)
        elif format == "github":
            lines += map(check_formats.as_annotation, found)

    if format == "json":
        report = check_formats.as_json(diagnostics, len(files))
    elif format == "sarif":
        report = check_formats.as_sarif(diagnostics)
    else:
        report = "".join([*lines, check_formats.summary(diagnostics, len(files))]).encode()
    try:
        write_all(STDOUT, report)
    except BrokenPipeError:
        raise typer.Exit(EXIT_OUTPUT_CLOSED) from None
    raise typer.Exit(1 if check_formats.count_findings(diagnostics) else 0)


def _check_file(file: str, policy: Policy, types: bool, declarations: str) -> Checked:
    if file != "-":
        request = to_request(Path(file), "none", {"filename": file})
    elif sys.stdin:
        request = to_request(sys.stdin.buffer, "none", {})
    else:
        raise UsageError("Cannot read the snippet from stdin: it is closed")
    try:
        return check_source(request, policy, types=types, declarations=declarations)
    except UsageError as error:
        return Checked("", [Diagnostic(code="ERR_UNREADABLE", message=str(error), file=file)])


def _with_progress(files: list[str]) -> Iterator[str]:
    if len(files) < 2 or not os.isatty(STDERR):
        yield from files
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield from progress.track(files, description="Checking")
