"""Apply the edits of QuickJS that the TOML files of engine/ describe. See docs/internals/engine.md.

An edit finds its place by a short anchor inside a named function, so none of QuickJS is copied here, and an
upgrade that moves an anchor fails the build.
"""

import re
import textwrap
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from builder.cache import BuildError

_INDENT = "    "


class _Change(NamedTuple):
    """`text` takes the place of the source from `start` to `end`."""

    start: int
    end: int
    text: str
    origin: str


def apply_edits(source: str, subjects: Iterable[Path]) -> str:
    """Every anchor is looked for in the unedited source, so no edit depends on another."""
    changes = [change for subject in subjects for change in _read_subject(source, subject)]
    pieces, last = [], _Change(0, 0, "", "")
    for change in sorted(changes, key=lambda change: (change.start, change.end)):
        if change.start < last.end:
            raise BuildError(f"{change.origin} overlaps {last.origin}")
        pieces += [source[last.end : change.start], change.text]
        last = change
    return "".join(pieces) + source[last.end :]


def _read_subject(source: str, subject: Path) -> Iterator[_Change]:
    for edit in tomllib.loads(subject.read_text(encoding="utf-8"))["edit"]:
        names = edit.pop("in")
        for name in [names] if isinstance(names, str) else names:
            origin = f"{subject.parent.name}/{subject.name}: the edit of {name}"
            yield from _Function(source, name, origin, edit.get("times", 1)).changes(edit)


class _Function:
    """The definition of a function or a struct. An anchor must be in it exactly `times` times."""

    def __init__(self, source: str, name: str, origin: str, times: int) -> None:
        self._source, self._origin, self._times = source, origin, times
        is_struct = name.startswith("struct ")
        for head in re.finditer(rf"{name} \{{" if is_struct else rf"{name}\([^;{{]*\{{", source):
            self._start = self._start_of_line(head.start())
            if is_struct or re.fullmatch(r"\w.*[ *]", source[self._start : head.start()]):
                self._brace, self._end = head.end() - 1, source.index("\n}", head.end()) + 2
                return
        raise BuildError(f"{origin} finds no such function in QuickJS")

    def changes(self, edit: dict[str, Any]) -> list[_Change]:
        match edit:
            case {"at_start": code}:
                return [self._insert(code, self._end_of_line(self._brace), _INDENT)]
            case {"before": anchor, "insert": code}:
                return [
                    self._insert(code, self._start_of_line(found.start()), self._indent_at(found.start()))
                    for found in self._find(anchor)
                ]
            case {"after": anchor, "insert": code}:
                return [
                    self._insert(code, self._end_of_line(found.end()), self._indent_at(found.start()))
                    for found in self._find(anchor)
                ]
            case {"replace": anchor, "with": code}:
                return [_Change(*found.span(), code, self._origin) for found in self._find(anchor)]
            case {"delete_from": first, "through": last}:
                return [self._delete(found, last, edit.get("insert", "")) for found in self._find(first)]
            case {"replace_function": True}:  # this leaves its declaration, and our C defines it
                return [_Change(self._source.rindex(")", 0, self._brace) + 1, self._end, ";", self._origin)]
        raise BuildError(f"{self._origin} is no known operation: {', '.join(edit)}")

    def _insert(self, code: str, position: int, indent: str) -> _Change:
        lines = textwrap.indent(code.strip() + "\n", indent) if code else ""
        return _Change(position, position, lines, self._origin)

    def _delete(self, first: re.Match[str], last: str, code: str) -> _Change:
        """Whole lines, up to the next `last`."""
        found = _pattern(last).search(self._source, first.start(), self._end)
        if found is None:
            raise BuildError(f"{self._origin} finds no {last!r} after {first.group()!r}")
        change = self._insert(code, self._start_of_line(first.start()), self._indent_at(first.start()))
        return change._replace(end=self._end_of_line(found.end()))

    def _find(self, anchor: str | list[str]) -> list[re.Match[str]]:
        if isinstance(anchor, list):
            return [found for each in anchor for found in self._find(each)]
        found = list(_pattern(anchor).finditer(self._source, self._start, self._end))
        if len(found) != self._times:
            raise BuildError(f"{self._origin} finds {anchor!r} {len(found)} times, not {self._times}")
        return found

    def _start_of_line(self, position: int) -> int:
        return self._source.rfind("\n", 0, position) + 1

    def _end_of_line(self, position: int) -> int:
        return self._source.index("\n", position) + 1

    def _indent_at(self, position: int) -> str:
        line = self._source[self._start_of_line(position) : self._end_of_line(position)]
        return line[: len(line) - len(line.lstrip())]


def _pattern(anchor: str) -> re.Pattern[str]:
    """A space in an anchor stands for any white space, so that it may cross the end of a line."""
    return re.compile(r"\s+".join(map(re.escape, anchor.split())))
