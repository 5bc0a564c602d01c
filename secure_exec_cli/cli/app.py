"""The command line, as Typer knows it."""

import importlib
import os
from typing import Annotated

import typer

from secure_exec_cli.system.version import installed_version

_MODULES = {"run": "run", "eval": "run", "batch": "batch", "check": "check", "mcp": "mcp", "policy": "policy"}


def make_app(arguments: list[str]) -> typer.Typer:
    """With only the command that `arguments` name, if they do, since each is slow to import."""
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
    named = [_MODULES[word] for word in arguments[:1] if word in _MODULES]
    for module in named or dict.fromkeys(_MODULES.values()):
        app.add_typer(importlib.import_module(f"{__package__}.commands.{module}").app)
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
