"""How servers may read the path of a URL, and whether that fits the path of a rule.

Servers and their proxies decode more than once, take a backslash for a slash, merge slashes, drop
`;parameters`, stop at a decoded `?` and ignore case. So a rule of `allow` must fit however a server reads
the path, and a rule of `deny` fits if any server might read it so.
"""

import re
from collections.abc import Iterable
from functools import cached_property

from secure_exec_cli.policy.urls import Url

ANY_SEGMENT = None
Pattern = tuple[str | None, ...]  # decoded segments, and `ANY_SEGMENT` for each `*`

_MAX_DECODINGS = 4
_SEPARATOR = r"[/\\]"
_END_MARK = r"[;?#\0]"


class RequestPath:
    """A request's path, decoded at most once however many rules ask, since a long one is slow."""

    def __init__(self, url: Url) -> None:
        self._text = url.path
        self._segments = url.path.removesuffix("/").split("/")[1:]

    @cached_property
    def lenient(self) -> tuple[str, ...] | None:
        return lenient_segments(self._text)

    def surely_fits(self, pattern: Pattern, *, exact: bool) -> bool:
        count = len(self._segments)
        if count < len(pattern) or (exact and count > len(pattern)):
            return False
        for at, wanted in enumerate(pattern):
            if not (self._are_plain[at] if wanted is ANY_SEGMENT else wanted == self._literal[at]):
                return False
        return self.lenient is not None

    def may_fit(self, pattern: Pattern, *, exact: bool) -> bool:
        return self.lenient is None or self._readings.fit(pattern, exact)

    @cached_property
    def _literal(self) -> list[str]:
        return [_percent_decode(segment) for segment in self._segments]

    @cached_property
    def _are_plain(self) -> list[bool]:
        return [is_plain(segment) for segment in self._segments]

    @cached_property
    def _readings(self) -> "_Readings":
        return _Readings(self._segments)


class _Readings:
    """Every way to read a path at once. The path is cut into pieces wherever some server sees a slash.

    A set of places is a number, in which bit N is the place before piece N. A match then takes a few
    steps for each segment of the rule, however many readings there are.
    """

    def __init__(self, segments: Iterable[str]) -> None:
        self._pieces_named: dict[str, list[int]] = {}
        self._places: dict[str, int] = {}  # kept, since every rule asks and one name may fill a long path
        droppable: list[bool] = []  # by piece: an empty one, or a part of a parameter
        joinable: list[bool] = []  # by piece: whether it may be one with the piece before
        ends = [False]  # by place
        for segment in segments:
            is_parameter = False
            for at, piece in enumerate(re.split(_SEPARATOR, _decode_fully(segment) or "")):
                name, has_mark = _name_of(piece), re.search(_END_MARK, piece) is not None
                self._pieces_named.setdefault(name, []).append(len(droppable))
                droppable.append(is_parameter or not name)
                joinable.append(at > 0)
                ends.append(has_mark)
                is_parameter |= has_mark
        ends[-1] = True
        self._droppable, self._joinable, self._ends = map(_bits, (droppable, joinable, ends))
        self._every_piece = (1 << len(droppable)) - 1

    def fit(self, pattern: Pattern, exact: bool) -> bool:
        places = _pass_over(1, self._droppable)
        for wanted in pattern:
            if wanted is ANY_SEGMENT:
                places = _pass_over((places & self._every_piece) << 1, self._joinable)
            else:
                places = (places & self._places_of(wanted)) << 1
            if not places:
                return False
            places = _pass_over(places, self._droppable)
        return not exact or bool(places & self._ends)

    def _places_of(self, name: str) -> int:
        if name not in self._places:
            self._places[name] = sum(1 << at for at in self._pieces_named.get(name, ()))
        return self._places[name]


def read_pattern(path: str, *, deny: bool) -> Pattern:
    """Only a bare `*` is a wildcard: `%2A` is the character itself."""
    pattern: list[str | None] = []
    for segment in path.split("/")[1:]:
        if segment == "*":
            pattern.append(ANY_SEGMENT)
        else:
            pattern += (lenient_segments(segment) or ()) if deny else [_percent_decode(segment)]
    return tuple(pattern)


def escape_wildcards(path: str) -> str:
    """A request's path as a rule must spell it, to mean that path alone."""
    return path.replace("*", "%2A")


def is_plain(segment: str) -> bool:
    """Whether every server reads `segment` as one segment, and reads on after it."""
    decoded = _decode_fully(segment) or ""
    has_mark = re.search(rf"{_SEPARATOR}|{_END_MARK}|[\x01-\x1f]", decoded)
    return not has_mark and bool(decoded.replace(".", "").strip())


def lenient_segments(path: str) -> tuple[str, ...] | None:
    """The segments that the most forgiving server might see, or `None` if one might step up a level.

    The URL parser has already resolved every honest `..`.
    """
    if (decoded := _decode_fully(path)) is None:
        return None
    names = tuple(filter(None, map(_name_of, re.split(_SEPARATOR, decoded))))
    return None if ".." in names else names


def _name_of(piece: str) -> str:
    """Empty for a piece that a server may drop."""
    name = re.split(_END_MARK, piece.lower(), maxsplit=1)[0].strip()
    return "" if name == "." else name


def _decode_fully(text: str) -> str | None:
    for _ in range(_MAX_DECODINGS):
        text, encoded = _percent_decode(text), text
        if text == encoded:
            return text
    return None


def _percent_decode(text: str) -> str:
    """One character for each byte, so that bytes which are not UTF-8 stay distinct."""
    if "%" not in text:
        return text
    return re.sub(r"%([0-9A-Fa-f]{2})", lambda match: chr(int(match[1], 16)), text)


def _bits(flags: list[bool]) -> int:
    return int("0" + "".join("01"[flag] for flag in reversed(flags)), 2)


def _pass_over(places: int, pieces: int) -> int:
    """`places`, and all that follow one across a run of `pieces`. The sum's carry travels along the run."""
    return places | (((places & pieces) + pieces) ^ pieces)
