"""Paths that differ only by an id become one pattern, with `*` in its place.

A pattern that is too narrow only makes the file longer, while one that is too wide grants what was never
asked for. So in doubt, paths stay apart.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from secure_exec_cli.policy.url_paths import is_plain

Segments = tuple[str, ...]

ANY = "*"

# Names such as "alice" look like any word. Only how many stand in one place tells them from endpoints.
_FEWEST_MEMBERS = 5  # under a plural, such as /users
_FEWEST_NAMES = 25  # anywhere else
_DEEPEST = 16  # later segments stay as they are

_VERSION = re.compile(
    r"(?:.*[-_.]|api|ip)?(?:v|version|oauth|sha|http|tls)[-_]?\d+(?:[._p]\d+)*(?:-?(?:alpha|beta|rc|preview)\d*)?"
    r"|\d+\.\d+",
    re.IGNORECASE,
)
_ID = re.compile(
    r"-?\d[\d,:_TZ-]*(?:\.[a-z]+)?"  # 42, 2024-01-31, 42.json
    r"|[A-Z][A-Z0-9]+-\d+"  # PROJ-12
    r"|[A-Z](?=[A-Z]*\d)[A-Z0-9]{8,}"  # C01ABCDEF
    r"|[a-z]{2,8}_(?![a-z]+(?:[A-Z][a-z]{2,})+$)"  # cus_9s6XKz, but not get_userInfo
    r"(?=[a-z]*[A-Z]|\d|[a-z]+\d+[a-z])[A-Za-z0-9]+"
    r"|[^@]+(?:@|%40)[\w-]+(?:\.[\w-]+)*\.[a-z]+"
)
_NUMBERED_WORD = re.compile(r"(?![a-f]+\d)[a-z]{4,}\d+")  # report2024, but not a hash
# The kind of an id, and what is done to it, as in cus_9s6XKz and 12345678:cancel.
_AROUND_ID = re.compile(r"([a-z]+_)?.*?(:[A-Za-z]+)?", re.DOTALL)
_NOT_COLLECTIONS = re.compile(
    r".*(?:ss|us|ics)|settings|preferences|options|stats|actions|tools|utils|ops|apis"
)


def merge(paths: Iterable[Segments]) -> dict[Segments, list[Segments]]:
    """Each pattern, with the paths that it stands for. A path with no sibling is its own pattern."""
    groups = defaultdict[Segments, list[Segments]](list)
    for path in sorted(set(paths)):
        groups[_shape(path)].append(path)
    for position in range(_DEEPEST):
        for shape, siblings in _crowds(groups, position).items():
            groups[shape] = [path for sibling in siblings for path in groups.pop(sibling)]
    return {_pattern(members): members for members in groups.values()}


def is_id(segment: str) -> bool:
    if _VERSION.fullmatch(segment):
        return False
    return bool(_ID.fullmatch(segment)) or any(map(_is_random, re.split(r"[^A-Za-z0-9]+", segment)))


def _is_random(word: str) -> bool:
    """Such as a hash, or a part of a UUID. "oauth2client" and "listS3Buckets" are not."""
    numbers = re.findall(r"\d+", word)
    if re.fullmatch(r"[0-9a-fA-F]{7,}", word):
        return bool(numbers) or len(word) >= 12
    if len(word) >= 6 and (len(numbers) > 1 or any(len(number) > 2 for number in numbers)):
        return True
    has_capitals = len(re.findall(r"[A-Z]", word)) > 2
    return len(word) >= 10 and has_capitals and bool(numbers) and not re.search(r"[a-z]{4}", word)


def _shape(path: Segments) -> Segments:
    """What siblings share. Numbered words keep their stem: "user1" goes with "user2", "s3" not with "ec2"."""
    return tuple(
        segment if _is_fixed(path, position) else _mask(segment) for position, segment in enumerate(path)
    )


def _mask(segment: str) -> str:
    if is_id(segment) and not _NUMBERED_WORD.fullmatch(segment) and (parts := _AROUND_ID.fullmatch(segment)):
        return parts.expand(rf"\1{ANY}\2")
    return re.sub(r"\d+", "{n}", segment)


def _is_fixed(path: Segments, position: int) -> bool:
    """A `*` does not match a segment that is empty, or that some server would split."""
    return position >= _DEEPEST or _is_version(path, position) or not is_plain(path[position])


def _is_version(path: Segments, position: int) -> bool:
    is_after_api = 0 < position < len(path) - 1 and path[position - 1] == "api"
    return bool(_VERSION.fullmatch(path[position]) or (is_after_api and re.fullmatch(r"\d", path[position])))


def _crowds(shapes: Iterable[Segments], position: int) -> dict[Segments, list[Segments]]:
    """The shapes that differ only at `position`, where there are enough of them to be names."""
    siblings = defaultdict[Segments, list[Segments]](list)
    for shape in shapes:
        if position < len(shape) and not _is_fixed(shape, position):
            siblings[(*shape[:position], ANY, *shape[position + 1 :])].append(shape)
    return {shape: found for shape, found in siblings.items() if _are_names(shape, position, len(found))}


def _are_names(shape: Segments, position: int, count: int) -> bool:
    if position and (shape[position - 1].lower() == "api" or _is_version(shape, position - 1)):
        return False  # an API's endpoints stand here, however many it has
    return count >= (_FEWEST_MEMBERS if _ends_in_collection(shape[:position]) else _FEWEST_NAMES)


def _ends_in_collection(path: Segments) -> bool:
    """A member's name may look like a plural too, as in /users/james and /repos/acme/docs."""
    if not path or not _is_plural(path[-1]):
        return False
    return not (any(map(_is_plural, path[-2:-1])) or path[-3:-2] == ("repos",))


def _is_plural(segment: str) -> bool:
    word = segment.lower()
    return bool(re.fullmatch(r"[a-z_-]+s", word)) and not _NOT_COLLECTIONS.fullmatch(word)


def _pattern(paths: list[Segments]) -> Segments:
    return tuple(column[0] if len(set(column)) == 1 else ANY for column in zip(*paths, strict=True))
