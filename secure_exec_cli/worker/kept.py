"""What lasts from one request to the next, by the numbers that the caller chose."""

from typing import Any

kept: dict[int, Any] = {}  # each can be closed


def drop(number: int) -> None:
    if found := kept.pop(number, None):
        found.close()
