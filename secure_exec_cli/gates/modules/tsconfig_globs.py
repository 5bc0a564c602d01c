"""The patterns of `include` and `exclude`. They come from a hostile file, so none becomes a regex."""

from collections.abc import Callable, Sequence

from secure_exec_cli.system.waiting import Check


def is_included_by(pattern: str, path: str, check: Check) -> bool:
    """Both are whole and normalised. As in tsc, a last name with no dot or wildcard is a folder's."""
    is_folder = {*pattern.rpartition("/")[2]}.isdisjoint(".*?")
    return _fits_path(f"{pattern}/**" if is_folder else pattern, path, check)


def is_excluded_by(pattern: str, path: str, check: Check) -> bool:
    """Whether the pattern matches the file or any folder above it."""
    return _fits_path(f"{pattern}/**", path, check)


def _fits_path(pattern: str, path: str, check: Check) -> bool:
    def fits_name(wanted: str, name: str) -> bool:
        if "*" not in wanted and "?" not in wanted:
            return wanted == name
        start, star, ending = wanted.partition("*")
        if star and "*" not in ending and "?" not in wanted:  # as nearly all are, and far quicker
            return name.startswith(start) and name[len(start) :].endswith(ending)
        return _fits(wanted, name, "*", lambda sign, letter: sign in ("?", letter), check)

    return _fits(pattern.split("/"), path.split("/"), "**", fits_name, check)


def _fits(
    pattern: Sequence[str],
    items: Sequence[str],
    star: str,
    fits_one: Callable[[str, str], bool],
    check: Check,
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
            check()
            at, item = retry
            retry = at, item + 1
        else:
            return False
    return all(each == star for each in pattern[at:])
