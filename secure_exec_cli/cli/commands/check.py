"""`secure-exec check`."""

import os
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from secure_exec_cli.advice.check.checker import Checked, check_source, count_findings
from secure_exec_cli.advice.check.files import find_sources, has_sources
from secure_exec_cli.cli import check_formats
from secure_exec_cli.cli.invocation import PolicyFlags
from secure_exec_cli.cli.options import given, policy_options, takes
from secure_exec_cli.cli.report import print_lines
from secure_exec_cli.cli.runner import load_policy, make_sandbox
from secure_exec_cli.cli.sarif import as_sarif
from secure_exec_cli.cli.streams import STDERR, STDOUT, write_all
from secure_exec_cli.errors import UsageError
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import EXIT_OUTPUT_CLOSED, Diagnostic
from secure_exec_cli.runner import to_request
from secure_exec_cli.runtime.run import with_packages
from secure_exec_cli.source.text import Text

_EXAMPLES = """Examples:

secure-exec check jobs/ --policy policy.toml

secure-exec check job.ts --types --allow-net api.example.com

secure-exec check . --format sarif > check.sarif
"""

_NO_SOURCES = "This folder holds no JavaScript or TypeScript file, outside node_modules and dot folders"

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
    """Find syntax errors, and what a run would be refused or would not find, without running anything."""
    flags = PolicyFlags(**given(**options))
    policy = load_policy(flags, allow_missing=True)
    with make_sandbox(policy, flags) as sandbox:
        declarations, backend = sandbox.declarations() if types else "", sandbox._backend
    policy = with_packages(policy)
    files = find_sources(paths)
    folders = [path for path in dict.fromkeys(paths) if path != "-" and os.path.isdir(path)]
    if policy._missing:
        print_lines([f"Checking without it: {message}" for message in policy._missing])

    empty = (_unchecked("ERR_NO_SOURCES", _NO_SOURCES, each) for each in folders if not has_sources(each))
    checked = (
        _check_file(file, policy, backend, types, declarations, folders) for file in _with_progress(files)
    )
    diagnostics: list[Diagnostic] = []
    lines: list[str] = []
    silenced = 0
    for source, found, count in chain(empty, checked):
        diagnostics += found
        silenced += count
        if format == "text":
            text = Text(source)
            lines += (check_formats.as_text(each, text) for each in found)
        elif format == "github":
            lines += map(check_formats.as_annotation, found)

    if format == "json":
        report = check_formats.as_json(diagnostics, len(files), silenced)
    elif format == "sarif":
        report = as_sarif(diagnostics, silenced)
    else:
        report = "".join([*lines, check_formats.summary(diagnostics, len(files), silenced)]).encode()
    try:
        write_all(STDOUT, report)
    except BrokenPipeError:
        raise typer.Exit(EXIT_OUTPUT_CLOSED) from None
    raise typer.Exit(1 if count_findings(diagnostics) else 0)


def _check_file(
    file: str, policy: Policy, backend: Backend, types: bool, declarations: str, folders: list[str]
) -> Checked:
    if file != "-":
        request = to_request(Path(file), "none", {"filename": file})
    elif sys.stdin:
        request = to_request(sys.stdin.buffer, "none", {})
    else:
        raise UsageError("Cannot read the snippet from stdin: it is closed")
    try:
        return check_source(
            request, policy, backend, types=types, declarations=declarations, type_roots=folders
        )
    except UsageError as error:
        return _unchecked("ERR_UNREADABLE", str(error), file)


def _unchecked(code: str, message: str, path: str) -> Checked:
    return Checked("", [Diagnostic(code=code, message=message, file=path)])


def _with_progress(files: list[str]) -> Iterator[str]:
    if len(files) < 2 or not os.isatty(STDERR):
        yield from files
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield from progress.track(files, description="Checking")
