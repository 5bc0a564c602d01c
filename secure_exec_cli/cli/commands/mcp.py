"""`secure-exec mcp`."""

from typing import Any

import typer

from secure_exec_cli.cli.invocation import PolicyFlags
from secure_exec_cli.cli.options import given, policy_options, takes
from secure_exec_cli.cli.report import print_host_errors
from secure_exec_cli.cli.runner import load_policy, make_sandbox
from secure_exec_cli.errors import UsageError

_EXAMPLES = """Examples:

secure-exec mcp --policy policy.toml

secure-exec mcp --functions orders.py --timeout 10s
"""

_INSTALL = "pip install 'mcp>=2.4,<3'"

app = typer.Typer()


@app.command(epilog=_EXAMPLES)
@takes(policy_options)
def mcp(**options: Any) -> None:
    """Serve tools that run and check code to an MCP client, on stdin and stdout."""
    try:  # it is an extra, which the list of commands must not need
        from secure_exec_cli.mcp import server, stdio
    except ImportError as error:
        raise UsageError(f"The mcp command needs the MCP SDK: {_INSTALL} ({error})") from None

    wire = stdio.take_wire()
    flags = PolicyFlags(**given(**options))
    with make_sandbox(load_policy(flags), flags) as sandbox:
        sandbox.execute("", language="js")  # a missing secret should stop the start, not fail every call
        raise typer.Exit(stdio.serve(server.create_server(sandbox, print_host_errors), wire))
