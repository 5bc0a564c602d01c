"""Finds what would go wrong in a source, without running it."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from secure_exec_cli.advice.check.imports import Imports
from secure_exec_cli.advice.check.outline import Outline
from secure_exec_cli.advice.check.syntax import check_syntax
from secure_exec_cli.advice.check.types import TypeCheck
from secure_exec_cli.advice.check.urls import Requests
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.compiler.compile import compile_source
from secure_exec_cli.errors import RunStopped, SourceSyntaxError, UsageError
from secure_exec_cli.limits import Budget
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import Diagnostic
from secure_exec_cli.runtime.request import RunRequest, read_source

_MOST_DIAGNOSTICS = 200  # for one source


class Checked(NamedTuple):
    source: str  # empty if it could not be read
    diagnostics: list[Diagnostic]


def check_source(
    request: RunRequest, policy: Policy, *, types: bool, declarations: str = "", cancel: Cancel | None = None
) -> Checked:
    """A limit that is reached is a finding. A source that cannot be read raises `UsageError`."""
    budget = Budget(policy.limits)
    source = ""
    found: list[Diagnostic] = []
    try:
        source = read_source(request, budget)
        for diagnostic in _diagnose(source, request, policy, budget, types, declarations, cancel):
            found.append(diagnostic)
    except SourceSyntaxError as error:
        position = {"file": request.filename, "line": error.line, "column": error.column}
        found.append(Diagnostic(code=error.code, message=error.message, **position))
    except RunStopped as stop:
        found.append(Diagnostic(code=stop.code, message=stop.message, file=request.filename))
    return Checked(source, _shortlist(found, request.filename))


def _diagnose(
    source: str,
    request: RunRequest,
    policy: Policy,
    budget: Budget,
    types: bool,
    declarations: str,
    cancel: Cancel | None,
) -> Iterator[Diagnostic]:

    filename, language = request.filename, request.language
    host_path = os.fspath(request.source) if isinstance(request.source, os.PathLike) else None
    program = compile_source(source, filename, budget, language=language)
    with Imports(policy, budget, host_path) as imports:
        try:
            imports.add_entry(program)
        except UsageError as error:
            yield Diagnostic(code="ERR_INVALID_PACKAGE_CONFIG", message=str(error), file=filename)
            return
        builtins = check_syntax(program, policy.limits)
        outline = Outline(program, budget)
        yield from imports.check(outline, builtins)
    yield from Requests(outline, policy.network).check()
    if types:
        yield from TypeCheck(
            source, filename, policy, language=language, host_path=host_path, declarations=declarations
        ).find(cancel)


def _shortlist(found: list[Diagnostic], filename: str) -> list[Diagnostic]:
    """In the order of the source. Notes are the first to be left out."""
    found.sort(key=lambda each: (each.severity == "note", each.line or 0, each.column or 0))
    kept = sorted(found[:_MOST_DIAGNOSTICS], key=lambda each: (each.line or 0, each.column or 0))
    if left_out := len(found) - len(kept):
        message = f"{left_out} more are not shown"
        kept.append(Diagnostic(code="NOTE_TRUNCATED", message=message, severity="note", file=filename))
    return kept
