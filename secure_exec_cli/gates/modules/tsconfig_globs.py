"""The patterns of `include` and `exclude`. They come from a hostile file, so none becomes a regex."""

from collections.abc import Callable, Sequence


def is_included_by(pattern: str, path: str) -> bool:
    """Both are whole and normalised. As in tsc, a last name with no dot or wildcard is a folder's."""
    names = pattern.split("/")
    is_folder = {*names[-1]}.isdisjoint(".*?")
    return _fits([*names, "**"] if is_folder else names, path.split("/"), "**", _fits_name)


def is_excluded_by(pattern: str, path: str) -> bool:
    """Whether the pattern matches the file or any folder above it."""
    return _fits([*pattern.split("/"), "**"], path.split("/"), "**", _fits_name)


def _fits_name(pattern: str, name: str) -> bool:
    return _fits(pattern, name, "*", lambda wanted, letter: wanted in ("?", letter))


def _fits(
    pattern: Sequence[str], items: Sequence[str], star: str, fits_one: Callable[[str, str], bool]
) -> bool:
    """On a mismatch only the latest star takes one more item, which is enough to find any match."""
    at = item = 0
    retry = None
    while item < len(items):
        if at < len(pattern) and pattern[at] == star:
            at += 1
            retry = at, item + 1
        elif at < len(pattern) and fits_one(pattern[at], items[item]):
            at, item = at + 1, item + 1
        elif retry:
            at, item = retry
            retry = at, item + 1
        else:
            return False
    return all(each == star for each in pattern[at:])
