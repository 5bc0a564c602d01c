"""Ways to keep an op's computing within the run's limits."""

from collections.abc import Iterator

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import OpError
from secure_exec_cli.limits import MIB
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.system.sizes import MOST_BYTES_PER_JSON_CHARACTER, parsed_size

_PARSE_S_PER_ITEM, _PARSE_S_PER_CHARACTER = 150e-9, 2e-9


def slices(run: RunContext, data: bytes) -> Iterator[memoryview]:
    """`data` in pieces, with the limits checked between them."""
    view = memoryview(data)
    for start in range(0, len(data), MIB):
        if start:
            run.budget.check_progress()
        yield view[start : start + MIB]


def check_can_parse(budget: Budget, text: str, what: str) -> None:
    """Stop the run unless it has the memory and the time to parse the JSON `text`."""
    may_not_fit = len(text) * MOST_BYTES_PER_JSON_CHARACTER > budget.ledger.room_for_host()
    if may_not_fit or len(text) * _PARSE_S_PER_ITEM > budget.remaining_s():
        size, _ = hold_parsed(budget, text, what)
        budget.release(size)


def hold_parsed(budget: Budget, text: str, what: str) -> tuple[int, int]:
    """Enter in the ledger what parsing the JSON `text` will take. Returns that size, and its count of items.

    A parser cannot be interrupted, so the run also stops now if it lacks the time.
    """
    size, items = parsed_size(text, budget.check)
    # In two parts: no one thing may be larger than `memory`, but this size can be a third too high.
    budget.hold(size // 4, what)
    budget.hold(size - size // 4, what)
    budget.check_time_for(items * _PARSE_S_PER_ITEM + len(text) * _PARSE_S_PER_CHARACTER)
    return size, items


def check_range(what: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise OpError(
            "ERR_OUT_OF_RANGE", f"{what} must be from {least} to {most}, not {value}", name="RangeError"
        )
