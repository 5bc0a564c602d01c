"""Keeping the parsing of JSON within a run's limits."""

from secure_exec_cli.budget import Budget
from secure_exec_cli.system.sizes import MOST_BYTES_PER_JSON_CHARACTER, parsed_size

_PARSE_S_PER_ITEM, _PARSE_S_PER_CHARACTER = 150e-9, 2e-9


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
