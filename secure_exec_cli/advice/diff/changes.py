"""What a comparison of two policies finds."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from secure_exec_cli.advice.verdicts import Gates
from secure_exec_cli.policy.expectations import Probe
from secure_exec_cli.policy.mounts import is_within
from secure_exec_cli.result import Record


class PolicyChange(Record):
    """One difference in meaning. `example` is written as in `[[tests]]`, and only one policy allows it."""

    key: str
    summary: str  # fixed words, with none of a policy's text
    detail: str  # the rule, path or name. Never a value of `set`
    example: str | None = None
    address: str | None = None  # what the example's host must resolve to, if that matters


class PolicyDiff(Record):
    """How a new policy differs from an old one. With no `widenings`, it allows nothing more."""

    widenings: tuple[PolicyChange, ...]
    narrowings: tuple[PolicyChange, ...]
    notes: tuple[PolicyChange, ...]

    @property
    def widens(self) -> bool:
        return bool(self.widenings)

    def to_dict(self) -> dict[str, Any]:
        """As `--format json` prints it."""
        lists = {name: [change.to_dict() for change in changes] for name, changes in self._fields().items()}
        return {"widens": self.widens, **lists}


class Gain(NamedTuple):
    """Something that the second of two policies allows. With the two swapped, it is a loss."""

    key: str
    as_gain: str
    as_loss: str | None  # None if one thing replaces another, which is a gain both ways
    detail: str
    example: Probe | None = None
    address: str | None = None
    is_step: bool = False  # whether `detail` is "LOW -> HIGH", which a loss reads backwards

    def as_widening(self) -> PolicyChange:
        return self._as_change(self.as_gain, self.detail)

    def as_narrowing(self) -> PolicyChange | None:
        detail = " -> ".join(reversed(self.detail.split(" -> "))) if self.is_step else self.detail
        return self._as_change(self.as_loss, detail) if self.as_loss else None

    def _as_change(self, summary: str, detail: str) -> PolicyChange:
        example = self.example.text if self.example else None
        return PolicyChange(
            key=self.key, summary=summary, detail=detail, example=example, address=self.address
        )


def first_example(before: Gates, after: Gates, probes: Iterable[Probe]) -> Probe | None:
    """The first that the gates allow `after` and deny `before`."""
    gained = (each for each in probes if after.explain(each).allowed and not before.explain(each).allowed)
    return next(gained, None)


def shown_path(path: str) -> str:
    """A checkout's own place on a CI runner is only noise."""
    here = os.getcwd()
    if here == "/" or not is_within(path, here):
        return path
    return "." + path.removeprefix(here)


def place_of(path: str) -> str:
    """One spelling for a file's path. A link in its last part stays, since a program may act by its name."""
    folder, name = os.path.split(path)
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))
