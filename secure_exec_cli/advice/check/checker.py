"""Finds what would go wrong in a source, without running it."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from secure_exec_cli.advice.check.analysis import Analysis
from secure_exec_cli.advice.check.types import TypeCheck
from secure_exec_cli.budget import Budget
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.limits import Limits
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import Diagnostic
from secure_exec_cli.runtime.request import RunRequest
from secure_exec_cli.runtime.supervisor import supervise

_MOST_DIAGNOSTICS = 200  # for one source
# How TypeScript says that a module, or one of its exports, is not found.
_FAILED_IMPORT = {f"TS{code}" for code in (1192, 2305, 2307, 2459, 2460, 2591, 2613, 2614, 2724, 2882)}


class Checked(NamedTuple):
    source: str  # empty if it could not be read
    diagnostics: list[Diagnostic]
    silenced: int = 0  # the findings that its comments kept out of `diagnostics`


def check_source(
    request: RunRequest,
    policy: Policy,
    backend: Backend,
    *,
    types: bool,
    declarations: str = "",
    type_roots: Sequence[str] = (),
    cancel: Cancel | None = None,
) -> Checked:
    """A limit that is reached is a finding. A source that cannot be read raises `UsageError`.

    Types may come from the folders in `type_roots`, though a run may import nothing from them.
    """
    analysis = Analysis(request, policy, backend)
    found = analysis.inspect(cancel)
    if types and analysis.is_parsed:
        source, host_path = analysis.source, analysis.host_path
        widened = policy.with_overrides(modules=type_roots)
        typed = TypeCheck(
            source, request.filename, widened, backend, request.language, host_path, declarations
        )
        found += (each for each in typed.inspect(cancel) if not _is_settled(each, analysis))
    kept = [each for each in found if not analysis.is_silenced(each)]
    return Checked(
        analysis.source, _shortlist(kept, request.filename), count_findings(found) - count_findings(kept)
    )


def count_findings(diagnostics: Sequence[Diagnostic]) -> int:
    return sum(found.severity != "note" for found in diagnostics)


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


def _is_settled(found: Diagnostic, analysis: Analysis) -> bool:
    if found.code == "NOTE_TSCONFIG":
        return found.message in analysis.notes
    return found.code in _FAILED_IMPORT and (found.line, found.column) in analysis.settled_imports


def _shortlist(found: list[Diagnostic], filename: str) -> list[Diagnostic]:
    """In the order of the source. Notes are the first to be left out."""
    found.sort(key=lambda each: (each.severity == "note", each.line or 0, each.column or 0))
    kept = sorted(found[:_MOST_DIAGNOSTICS], key=lambda each: (each.line or 0, each.column or 0))
    if left_out := len(found) - len(kept):
        message = f"{left_out} more are not shown"
        kept.append(Diagnostic(code="NOTE_TRUNCATED", message=message, severity="note", file=filename))
    return kept
