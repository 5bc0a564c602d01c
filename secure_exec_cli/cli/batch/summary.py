"""How a batch went, for a log and for --summary."""

from typing import get_args

from secure_exec_cli.cli.batch.grades import NOT_JUDGED, Grade, Verdict, in_words, shorten
from secure_exec_cli.cli.batch.output import Document
from secure_exec_cli.cli.batch.tally import Tally
from secure_exec_cli.result import SCHEMA

_MOST_NAME_CHARACTERS = 60
_MOST_REASON_CHARACTERS = 300


def to_summary(tally: Tally) -> Document:
    groups = len(tally.groups.attempts)
    return {
        "schema": SCHEMA,
        "jobs": tally.verdicts.total(),
        "passed": tally.verdicts["passed"],
        "outcomes": {verdict: tally.verdicts[verdict] for verdict in get_args(Verdict)},
        "groups": groups,
        **({"ungrouped": tally.ungrouped} if groups and tally.ungrouped else {}),
        "pass_at_k": {str(k): chance for k, chance in tally.groups.pass_at_k().items()},
    }


def failure_lines(tally: Tally) -> list[str]:
    """They hold the jobs' own text, so make them inert."""
    lines = list(map(_failure_line, tally.first_failures))
    more = tally.failed - len(lines)
    return [*lines, f"and {more} more"] if more else lines


def total_lines(tally: Tally, *, is_complete: bool) -> list[str]:
    if not is_complete:
        return [f"Stopped early: {tally.totals()}"]  # and no pass@k, which would be taken for the whole's
    if not (attempts := tally.groups.attempts):
        return [tally.totals()]
    chances = ", ".join(f"pass@{k} {chance:.4f}" for k, chance in tally.groups.pass_at_k().items())
    fewest, most = min(attempts.values()), max(attempts.values())
    sizes = f"{fewest}" if fewest == most else f"{fewest} to {most}"
    lines = [tally.totals(), f"{chances} (groups: {len(attempts)}, jobs in each: {sizes})"]
    if tally.ungrouped:
        lines.append(f"Left out of pass@k, for lack of a group: {tally.ungrouped}")
    if unjudged := sum(tally.grouped_verdicts[verdict] for verdict in NOT_JUDGED):
        lines.append(f"Failed in pass@k, for a bad job or an internal error: {unjudged}")
    return lines


def _failure_line(grade: Grade) -> str:
    name, reason = shorten(grade.name, _MOST_NAME_CHARACTERS), shorten(grade.reason, _MOST_REASON_CHARACTERS)
    return " | ".join(f"{name}: {in_words(grade.verdict)}: {reason}".splitlines())
