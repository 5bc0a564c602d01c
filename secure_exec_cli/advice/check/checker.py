"""Finds what would go wrong in a source, without running it."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from secure_exec_cli.advice.check.analysis import Analysis
from secure_exec_cli.advice.check.types import TypeCheck
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.limits import Budget, Limits
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import Diagnostic
from secure_exec_cli.runtime.request import RunRequest
from secure_exec_cli.runtime.supervisor import supervise

_MOST_DIAGNOSTICS = 200  # for one source


class Checked(NamedTuple):
    source: str  # empty if it could not be read
    diagnostics: list[Diagnostic]


def check_source(
    request: RunRequest, policy: Policy, *, types: bool, declarations: str = "", cancel: Cancel | None = None
) -> Checked:
    """A limit that is reached is a finding. A source that cannot be read raises `UsageError`."""
    analysis = Analysis(request, policy)
    found = analysis.inspect(cancel)
    if types and analysis.is_parsed:
        source, host_path = analysis.source, analysis.host_path
        found += TypeCheck(
            source, request.filename, policy, request.language, host_path, declarations
        ).inspect(cancel)
    return Checked(analysis.source, _shortlist(found, request.filename))


def declare_unless_cancelled(declare: Callable[[], str], cancel: Cancel | None) -> str:
    """Declaring may wait for a server to start. Empty once cancelled, which the check then reports."""
    if cancel is None:
        return declare()
    answer: Future[str] = Future()

    def work(announce_done: Callable[[], None]) -> None:
        try:
            answer.set_result("" if cancel.cancelled else declare())
        except BaseException as error:
            answer.set_exception(error)
        announce_done()

    supervise(work, Budget(Limits(timeout=None, cpu=None)), cancel)
    return answer.result() if answer.done() else ""


def _shortlist(found: list[Diagnostic], filename: str) -> list[Diagnostic]:
    """In the order of the source. Notes are the first to be left out."""
    found.sort(key=lambda each: (each.severity == "note", each.line or 0, each.column or 0))
    kept = sorted(found[:_MOST_DIAGNOSTICS], key=lambda each: (each.line or 0, each.column or 0))
    if left_out := len(found) - len(kept):
        message = f"{left_out} more are not shown"
        kept.append(Diagnostic(code="NOTE_TRUNCATED", message=message, severity="note", file=filename))
    return kept
