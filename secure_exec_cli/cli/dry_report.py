"""What a person gets after a dry run: a report on stderr, and perhaps a suggested policy."""

import contextlib
import os

from secure_exec_cli.advice.attempts import Attempts
from secure_exec_cli.advice.suggestion import write_suggestion
from secure_exec_cli.cli.inert import inert_text, inert_toml
from secure_exec_cli.cli.invocation import Invocation
from secure_exec_cli.cli.result_file import ResultFile
from secure_exec_cli.cli.streams import STDERR, write_all
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import Access, Result
from secure_exec_cli.wording import visible

_HEADINGS = ("VERDICT", "KIND", "ACTION", "COUNT", "TARGET", "RULE")
_WIDEST_PADDING = 60  # one long target must not push every rule off the screen
_PATIENCE_S = 0.25


def finish_dry_run(invocation: Invocation, policy: Policy, result: Result, file: ResultFile | None) -> bool:
    """Save the suggested policy in `file`, and report. False if it could not be saved."""
    if result.outcome in ("cancelled", "errored"):
        file = None
    is_saved = file is None or _save_suggestion(file, invocation, policy, result)
    if not (invocation.json or invocation.events):
        print_dry_run(result, file.path if file and is_saved else None)
    return is_saved


def _save_suggestion(file: ResultFile, invocation: Invocation, policy: Policy, result: Result) -> bool:
    folder = os.path.realpath(os.path.dirname(file.path))
    snippet_folder = os.path.dirname(os.path.abspath(invocation.source_file or "-"))
    text = write_suggestion(policy, Attempts.of(result._document()), folder, snippet_folder)
    return file.write([inert_toml(text).encode("ascii")])


def print_dry_run(result: Result, suggested_file: str | None) -> None:
    lines = ["", "Dry run: nothing was sent or changed.", ""]
    if result.access:
        lines += [*_table([_HEADINGS, *map(_row, result.access)]), ""]
    lines += [_summary(result), *caveats(result)]
    if suggested_file:
        lines.append(f"Wrote {_cell(suggested_file)}. Read it before you use it.")
    reset = "\x1b[0m" if os.isatty(STDERR) else ""  # the snippet's output may have left text invisible
    text = reset + inert_text("\n".join(lines)) + "\n"
    with contextlib.suppress(OSError):  # the exit code still gives the verdict
        write_all(STDERR, text.encode(), _PATIENCE_S if result.outcome == "cancelled" else None)


def caveats(result: Result) -> list[str]:
    """Why the list may be incomplete."""
    found = []
    if result.stopped_early:
        cause = result.error.code if result.error and not result.exited else "process.exit"
        found.append(f"The snippet stopped early ({cause}), so the list may be short.")
    if result.access_truncated:
        found.append("The list was capped: the snippet attempted more than it shows.")
    return found


def _summary(result: Result) -> str:
    if not result.access:
        return "The snippet attempted nothing outside the VM."
    verdicts = [_verdict(entry) for entry in result.access]
    summary = f"{verdicts.count('allowed')} allowed, {verdicts.count('DENIED')} denied"
    return f"{summary}, {verdicts.count('unset')} unset." if "unset" in verdicts else f"{summary}."


def _verdict(entry: Access) -> str:
    if entry.allowed:
        return "allowed"
    return "unset" if entry.kind == "env" else "DENIED"


def _row(entry: Access) -> tuple[str, ...]:
    cells = (_verdict(entry), entry.kind, entry.action, str(entry.count), entry.target, entry.rule or "-")
    return tuple(map(_cell, cells))


def _cell(text: str) -> str:
    return inert_text(visible(text))


def _table(rows: list[tuple[str, ...]]) -> list[str]:
    widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
