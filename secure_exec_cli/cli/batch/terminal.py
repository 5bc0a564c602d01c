"""What a person at a terminal sees of a batch: a progress bar, and then a summary."""

import os
from collections import Counter

from secure_exec_cli.cli.batch.grades import Grade, shorten
from secure_exec_cli.cli.inert import inert_text

_MOST_FAILURES = 10
_MOST_NAME_CHARACTERS = 60
_MOST_REASON_CHARACTERS = 600
_MOST_REASON_LINES = 12


class Terminal:
    def __init__(self, total: int | None, *, has_bar: bool) -> None:
        from rich.console import Console  # slow, and of no use without a terminal
        from rich.progress import MofNCompleteColumn, Progress

        self._console = Console(stderr=True, color_system=None if os.environ.get("NO_COLOR") else "auto")
        self.progress = Progress(
            *Progress.get_default_columns(),
            MofNCompleteColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not has_bar,
        )
        self._task = self.progress.add_task("Running", total=total)
        self._failures: list[Grade] = []

    def add(self, grade: Grade) -> None:
        self.progress.advance(self._task)
        if grade.kind != "passed" and len(self._failures) < _MOST_FAILURES:
            self._failures.append(grade)

    def print_summary(self, counts: Counter[str], *, is_complete: bool) -> None:
        from rich.table import Table
        from rich.text import Text

        total, passed = counts.total(), counts["passed"]
        if self._failures:
            table = Table("Job", "Verdict", "Why")
            for column in table.columns:
                column.overflow = "fold"
            for name, kind, reason in self._failures:
                cells = (_cell(name, _MOST_NAME_CHARACTERS), kind, _cell(reason, _MOST_REASON_CHARACTERS))
                table.add_row(*map(Text, cells))  # Rich would read markup in a string
            if more := total - passed - len(self._failures):
                table.caption = f"and {more} more"
            self._console.print(table)
        others = "".join(f", {count} {kind}" for kind, count in counts.most_common() if kind != "passed")
        summary = f"{'' if is_complete else 'Stopped early: '}{passed} of {total} passed{others}"
        self._console.print(Text(summary, "green" if is_complete and passed == total else "red"))


def _cell(text: str, length: int) -> str:
    length = min(length, len("\n".join(text.split("\n", _MOST_REASON_LINES)[:_MOST_REASON_LINES])))
    return inert_text(shorten(text, length))
