"""Work that may be long and cannot be interrupted. It goes to a child process, which can be killed."""

from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import OpError
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.system.python_child import ChildDied, PythonChild

T = TypeVar("T")

_COPIES_OF_ARGUMENTS = 5  # ours, their pickle, the pipe's queue, and two in the child


def in_child(run: RunContext, function: Callable[..., T], *arguments: object) -> T:
    """`function(*arguments)`, for an op. The caller checks the memory that it will need."""
    size = sum(len(each) for each in arguments if isinstance(each, bytes))
    run.budget.check_room(size * _COPIES_OF_ARGUMENTS, "the size of a key, password or salt")
    try:
        return call_in_child(run.budget, None, function, *arguments)
    except ChildDied:
        message = "The process that did the work ended without an answer"
        raise OpError("ERR_CRYPTO_OPERATION_FAILED", message) from None


def call_in_child(
    budget: Budget, most_bytes: int | None, function: Callable[..., T], *arguments: object
) -> T:
    """Raises `ChildDied` if it needs more memory. However many cores it uses, it is charged for one."""

    def check() -> None:
        budget.charge_cpu(child.take_cpu_s())
        budget.check()

    with closing(PythonChild(is_isolated=True)) as child:
        child.cap_memory(most_bytes)
        return child.call(check, function, *arguments)
