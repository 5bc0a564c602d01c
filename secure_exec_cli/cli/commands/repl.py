"""`secure-exec repl`."""

import os
from typing import Any

import typer

from secure_exec_cli.cli.invocation import PolicyFlags
from secure_exec_cli.cli.options import given, policy_options, takes
from secure_exec_cli.cli.repl.history import history_path
from secure_exec_cli.cli.repl.loop import Repl
from secure_exec_cli.cli.runner import load_policy, make_sandbox
from secure_exec_cli.cli.streams import STDOUT
from secure_exec_cli.errors import UsageError

_EXAMPLES = """Examples:

secure-exec repl

secure-exec repl --with lodash --mount data.json --allow-net api.example.com
"""

app = typer.Typer()


@app.command(epilog=_EXAMPLES)
@takes(policy_options)
def repl(**options: Any) -> None:
    """Try code line by line in one VM, on the terminal."""
    if not (os.isatty(0) and os.isatty(STDOUT)):
        raise UsageError("repl needs a terminal as its stdin and stdout. To run piped code, use: run -")
    flags, history = PolicyFlags(**given(**options)), history_path()
    with make_sandbox(load_policy(flags, history), flags) as sandbox:
        sandbox.execute("", language="js")  # a missing secret should stop the start, not fail every entry
        raise typer.Exit(Repl(sandbox, history).run())
