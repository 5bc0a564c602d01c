"""The reports of `check`. Names and messages come from the code that is checked, and stay text in each."""

from collections.abc import Sequence

from secure_exec_cli.advice.check.checker import count_findings
from secure_exec_cli.cli.inert import inert_text, json_line
from secure_exec_cli.cli.repository import repository_path
from secure_exec_cli.result import SCHEMA, Diagnostic
from secure_exec_cli.source.frame import code_frame
from secure_exec_cli.source.text import Text

_GITHUB_DATA = str.maketrans({"%": "%25", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def as_text(found: Diagnostic, source: Text) -> str:
    place = ":".join(str(part) for part in (found.file, found.line, found.column) if part is not None)
    heading = _one_line(f"{place}: {found.severity} {found.code}: {found.message}")
    frame = code_frame(source, found.line, found.column or 1) if found.line else ""
    return f"{heading}\n{inert_text(frame)}\n\n" if frame else f"{heading}\n\n"


def as_annotation(found: Diagnostic) -> str:
    file = repository_path(found.file)
    properties = {"file": file, "line": found.line, "col": found.column, "title": found.code}
    listed = ",".join(
        f"{key}={inert_text(str(value)).translate(_GITHUB_PROPERTY)}"
        for key, value in properties.items()
        if value is not None
    )
    command = "notice" if found.severity == "note" else found.severity
    # The runner logs the message as decoded, where a newline would start a line of the snippet's choice.
    return f"::{command} {listed}::{_one_line(found.message).translate(_GITHUB_DATA)}\n"


def as_json(diagnostics: Sequence[Diagnostic], files: int, silenced: int) -> bytes:
    totals = {"schema": SCHEMA, "files": files, "findings": count_findings(diagnostics), "silenced": silenced}
    return json_line({**totals, "diagnostics": [found.to_dict() for found in diagnostics]})


def summary(diagnostics: Sequence[Diagnostic], files: int, silenced: int) -> str:
    findings = count_findings(diagnostics)
    totals = [_counted(findings, "finding")]
    if notes := len(diagnostics) - findings:
        totals.append(_counted(notes, "note"))
    if silenced:
        totals.append(f"{silenced} silenced by {'a comment' if silenced == 1 else 'comments'}")
    return f"Checked {_counted(files, 'file')}: {', '.join(totals)}\n"


def _one_line(text: str) -> str:
    return inert_text(text.replace("\r", "\\r").replace("\n", "\\n"))


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
