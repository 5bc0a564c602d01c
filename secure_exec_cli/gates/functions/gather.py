"""The one place where a sandbox's collections come together."""

from collections.abc import Iterator, Mapping

from secure_exec_cli.errors import UsageError
from secure_exec_cli.gates.functions.interface import Collection, FixedCollection
from secure_exec_cli.gates.functions.names import name_problem
from secure_exec_cli.gates.functions.programs.command import CommandCall
from secure_exec_cli.gates.functions.programs.mcp import McpCollection
from secure_exec_cli.policy.policy import Policy


def gather(policy: Policy, given: Mapping[str, object] | None) -> dict[str, Collection]:
    """By the name of their global. Nothing is started."""
    collections: dict[str, Collection] = {}
    for name, collection in _sources(policy, given):
        if problem := name_problem(name):
            raise UsageError(f"A collection of functions cannot be named {name!r}: {problem}")
        if name in collections:
            raise UsageError(f"Two collections of functions are named {name!r}")
        collections[name] = collection
    return collections


def _sources(policy: Policy, given: Mapping[str, object] | None) -> Iterator[tuple[str, Collection]]:
    for name in dict.fromkeys(function.collection for function in policy.functions):
        members = {each.name: CommandCall(each) for each in policy.functions if each.collection == name}
        yield name, FixedCollection(members)
    for server in policy.mcp:
        yield server.name, McpCollection(server, policy)
    if given is not None:
        from secure_exec_cli.gates.functions.python import python_collections

        yield from python_collections(given)
