"""`secure-exec run` and `secure-exec eval`."""

from typing import Annotated, Any

import typer

from secure_exec_cli.cli.invocation import to_invocation
from secure_exec_cli.cli.launcher import perform
from secure_exec_cli.cli.options import (
    ask_options,
    dry_run_options,
    given,
    input_options,
    output_options,
    pipeline_options,
    policy_options,
    record_options,
    takes,
)

_RUN_EXAMPLES = """Examples:

secure-exec run job.ts --policy policy.toml

secure-exec run job.ts --allow-net api.example.com --timeout 5s --json

cat data.csv | secure-exec run filter.js -- --column 2
"""
_EVAL_EXAMPLES = """Examples:

secure-exec eval '2 ** 10'

secure-exec eval 'inputs.price * 1.2' --input price=40

cat log.jsonl | secure-exec eval --each json 'if (it.ms > 500) it.path' --raw

secure-exec eval -- '-1 >>> 0'
"""
_OPTIONS = (
    policy_options,
    ask_options,
    input_options,
    pipeline_options,
    output_options,
    record_options,
    dry_run_options,
)

app = typer.Typer()

SnippetArguments = Annotated[
    list[str] | None,
    typer.Argument(metavar="[-- ARG...]", help="The snippet's own arguments, as process.argv.slice(2)."),
]


@app.command(epilog=_RUN_EXAMPLES)
@takes(*_OPTIONS)
def run(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="A .ts .mts .cts .tsx .js .mjs .cjs .jsx or .wasm file. Any other, or -, is TypeScript.",
        ),
    ],
    args: SnippetArguments = None,
    **options: Any,
) -> None:
    """Run a file in a fresh VM, and stream its output."""
    raise typer.Exit(perform(to_invocation("run", file, **given(args=args, **options))))


@app.command("eval", epilog=_EVAL_EXAMPLES)
@takes(*_OPTIONS)
def evaluate(
    code: Annotated[
        str,
        typer.Argument(metavar="CODE", help="TypeScript. Its last expression, once awaited, is the value."),
    ],
    args: SnippetArguments = None,
    **options: Any,
) -> None:
    """Evaluate code in a fresh VM, and print its value as one line of JSON."""
    raise typer.Exit(perform(to_invocation("eval", code, **given(args=args, **options))))
