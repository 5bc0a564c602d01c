"""Work that may be long and cannot be interrupted. It goes to a worker of its own, which can be killed."""

from collections.abc import Callable, Sequence
from typing import TypeVar, cast

from secure_exec_cli.boundary.caller import Caller, find_request
from secure_exec_cli.compute.computing import Computing

T = TypeVar("T", bytes, None)

_COPIES_OF_ARGUMENTS = 5  # two here, two in the other worker, and one between


def in_child(run: Computing, function: Callable[..., T], *arguments: object) -> T:
    """`function(*arguments)`, for an op, which checks the memory that it will need."""
    size = sum(len(each) for each in arguments if isinstance(each, bytes))
    run.caller.check_room(size * _COPIES_OF_ARGUMENTS, "the size of a key, password or salt")
    name = f"{function.__module__.partition('.')[2]}:{function.__name__}"
    return cast(T, run.caller.offload(name, *arguments))


def perform(caller: Caller, name: str, *arguments: object) -> Sequence[object]:
    """The other worker's side."""
    return [find_request(name)(*arguments)]
