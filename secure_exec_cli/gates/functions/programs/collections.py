"""Host functions that other programs answer: the policy's `[functions]` and `[mcp]`."""

from collections.abc import Iterator

from secure_exec_cli.gates.functions.interface import Collection, FixedCollection
from secure_exec_cli.gates.functions.programs.command import CommandCall
from secure_exec_cli.policy.policy import Policy


def program_collections(policy: Policy) -> Iterator[tuple[str, Collection]]:
    """No process starts until a snippet uses one."""
    for name in dict.fromkeys(function.collection for function in policy.functions):
        members = {each.name: CommandCall(each) for each in policy.functions if each.collection == name}
        yield name, FixedCollection(members)
    for server in policy.mcp:
        from secure_exec_cli.gates.functions.programs.mcp import McpCollection

        yield server.name, McpCollection(server, policy)
