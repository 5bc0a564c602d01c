"""Showing a user's own text in a message."""

from collections.abc import Callable, Collection, Iterable
from itertools import islice

_LONGEST_QUOTE = 80
_MOST_NAMED = 3


def quote(text: str) -> str:
    """`text` for a message: short, and with nothing invisible in it."""
    if len(text) > _LONGEST_QUOTE:
        text = text[:_LONGEST_QUOTE] + "..."
    return f'"{visible(text)}"'


def visible(text: str) -> str:
    """`text` with an escape for each invisible character."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def first_few(names: Collection[str], show: Callable[[str], str] = quote) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(map(show, islice(names, _MOST_NAMED))) + more


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.55) -> str | None:
    """The choice that `word` may be a slip for."""
    import difflib

    matches = difflib.get_close_matches(word[:_LONGEST_QUOTE].lower(), list(choices), n=1, cutoff=cutoff)
    return matches[0] if matches else None
