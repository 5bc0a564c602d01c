"""What a person at a terminal sees of a batch: a progress bar, and then a summary."""

import os

from secure_exec_cli.cli.batch.grades import in_words, shorten
from secure_exec_cli.cli.batch.summary import total_lines
from secure_exec_cli.cli.batch.tally import Tally
from secure_exec_cli.cli.inert import inert_text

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

    def advance(self) -> None:
        self.progress.advance(self._task)

    def print_summary(self, tally: Tally, *, is_complete: bool) -> None:
        from rich.table import Table
        from rich.text import Text

        if tally.first_failures:
            table = Table("Job", "Verdict", "Why")
            for column in table.columns:
                column.overflow = "fold"
            for name, verdict, reason in tally.first_failures:
                cells = (
                    _cell(name, _MOST_NAME_CHARACTERS),
                    in_words(verdict),
                    _cell(reason, _MOST_REASON_CHARACTERS),
                )
                table.add_row(*map(Text, cells))  # Rich would read markup in a string
            if more := tally.failed - len(tally.first_failures):
                table.caption = f"and {more} more"
            self._console.print(table)
        totals, *notes = total_lines(tally, is_complete=is_complete)
        self._console.print(Text(totals, "green" if is_complete and not tally.failed else "red"))
        for note in notes:
            self._console.print(Text(note))


def _cell(text: str, length: int) -> str:
    length = min(length, len("\n".join(text.split("\n", _MOST_REASON_LINES)[:_MOST_REASON_LINES])))
    return inert_text(shorten(text, length))
