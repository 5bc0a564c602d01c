"""The command line, as Typer knows it."""

import importlib
import os
from collections.abc import Container
from typing import Annotated

import typer

from secure_exec_cli.system.version import installed_version

# Each command's module and first line. The modules are slow to import, and a list of them needs none.
COMMANDS = {
    "run": ("run", "Run a file in a fresh VM, and stream its output."),
    "eval": ("run", "Evaluate code in a fresh VM, and print its value as one line of JSON."),
    "repl": ("repl", "Try code line by line in one VM, on the terminal."),
    "batch": ("batch", "Run many jobs, each in a fresh VM, and print one result a line in the same order."),
    "test": ("test", "Run Jest, Vitest and node:test files, each in a fresh VM."),
    "check": (
        "check",
        "Find syntax errors, and what a run would be refused or would not find, without running anything.",
    ),
    "install": ("install", "Fetch a policy's npm packages, and write a lock file beside it."),
    "mcp": ("mcp", "Serve tools that run and check code to an MCP client, on stdin and stdout."),
    "policy": ("policy", "Write a policy, see what it allows, test it and compare it."),
}


def make_app(words: Container[str] = COMMANDS) -> typer.Typer:
    """A command that is not among `words` is only listed."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
        # Under NO_COLOR, Rich would still send escapes for bold and dim text.
        rich_markup_mode=None if os.environ.get("NO_COLOR") else "rich",
        epilog=(
            "Exit codes: 0 succeeded, 1 failed (or the snippet's own code), 2 bad usage, "
            "3 denied in a dry run, 124 timed out, "
            "125 internal error, 130 cancelled, 137 limit exceeded."
        ),
    )
    wanted = {module for name, (module, _) in COMMANDS.items() if name in words}
    is_completing = "_SECURE_EXEC_COMPLETE" in os.environ  # the shell then passes its words another way
    for name, (module, summary) in COMMANDS.items():
        if module in wanted or is_completing:
            app.add_typer(importlib.import_module(f"{__package__}.commands.{module}").app)
        else:
            app.add_typer(typer.Typer(name=name, help=summary))
    return app


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"secure-exec {installed_version()}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", "-V", callback=_print_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    """Run untrusted JavaScript and TypeScript under a policy, in a throwaway WebAssembly VM."""
