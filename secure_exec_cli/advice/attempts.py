"""What one run or many attempted, as one list: the source of a dry run's report and of a suggested policy."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from secure_exec_cli.result import AccessKind, Gap

MOST_KEPT = 20_000  # of each list, however many jobs a batch has

# The causes of an early stop that have no error code.
CAUGHT_ERROR, EXIT_CALL = "an error that it caught and printed", "process.exit"

# What JavaScript makes of a value that is not there. The short ones are also in words and ids by chance.
_HOLE = re.compile(
    r"undefined|\[object(?: |%20)Object\]|(?<![A-Za-z0-9])NaN(?![A-Za-z0-9])|(?:^|[/=.])null(?:$|[/&.:])"
)


class Attempt(NamedTuple):
    """An entry of an access list, without its count."""

    kind: AccessKind
    action: str
    target: str
    allowed: bool
    rule: str | None

    @property
    def has_hole(self) -> bool:
        """Whether a missing value went into the target. A query does not count, since no rule reads it."""
        return self.kind in ("net", "file") and bool(_HOLE.search(self.target.partition("?")[0]))


class Attempts:
    """It reads result documents, so that the results which a batch saved earlier count too."""

    def __init__(self) -> None:
        self.counts = Counter[Attempt]()  # in the order of first sight
        self.gaps: dict[Gap, None] = {}
        self.notes: dict[str, None] = {}
        self.stops = Counter[str]()  # how many runs stopped early, by the cause
        self.runs = 0
        self.is_cut = False
        self._certain: set[Attempt] = set()

    @classmethod
    def of(cls, document: Mapping[str, Any]) -> "Attempts":
        attempts = cls()
        attempts.add(document)
        return attempts

    @property
    def is_complete(self) -> bool:
        return not (self.gaps or self.stops or self.is_cut)

    def follows_guess(self, attempt: Attempt) -> bool:
        """Whether it was only ever made after a snippet had looked at a made-up answer."""
        return attempt not in self._certain

    def add(self, document: Mapping[str, Any]) -> None:
        self.runs += 1
        self.is_cut |= document.get("access_truncated", False)
        before_guess = document.get("access_before_guess")
        for index, entry in enumerate(document["access"]):
            attempt = Attempt(*(entry[name] for name in Attempt._fields))
            if self._has_room(self.counts, attempt):
                self.counts[attempt] += entry["count"]
                if before_guess is None or index < before_guess:
                    self._certain.add(attempt)
        for fields in document.get("gaps", ()):
            if self._has_room(self.gaps, gap := Gap(**fields)):
                self.gaps[gap] = None
        for note in document.get("notes", ()):
            if self._has_room(self.notes, note):
                self.notes[note] = None
        code = document["error"]["code"] if document["error"] else "ERR_EXIT"
        if code != "ERR_EXIT":
            self.stops[code] += 1
        elif document.get("printed_error"):
            self.stops[CAUGHT_ERROR] += 1
        elif document["exited"]:
            self.stops[EXIT_CALL] += 1

    def _has_room(self, kept: Mapping[Any, object], item: object) -> bool:
        has_room = item in kept or len(kept) < MOST_KEPT
        self.is_cut |= not has_room
        return has_room
