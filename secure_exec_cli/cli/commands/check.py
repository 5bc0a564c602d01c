"""`secure-exec check`."""

from typing import Annotated, Any, Literal

import typer

from secure_exec_cli.cli.check_runner import check_and_report
from secure_exec_cli.cli.invocation import PolicyFlags
from secure_exec_cli.cli.options import given, policy_options, takes
from secure_exec_cli.cli.runner import load_policy, make_sandbox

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
    raise typer.Exit(check_and_report(paths, policy, types=types, declarations=declarations, format=format))
