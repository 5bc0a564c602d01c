"""The reports of `check`. Names and messages come from the code that is checked, and stay text in each."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from secure_exec_cli.cli.inert import inert_text, json_line
from secure_exec_cli.compiler.frame import code_frame
from secure_exec_cli.compiler.text import Text
from secure_exec_cli.result import SCHEMA, Diagnostic

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_GITHUB_DATA = str.maketrans({"%": "%25", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def as_text(found: Diagnostic, source: Text) -> str:
    place = ":".join(str(part) for part in (found.file, found.line, found.column) if part is not None)
    heading = _one_line(f"{place}: {found.severity} {found.code}: {found.message}")
    frame = code_frame(source, found.line, found.column or 1) if found.line else ""
    return f"{heading}\n{inert_text(frame)}\n\n" if frame else f"{heading}\n\n"


def as_annotation(found: Diagnostic) -> str:
    properties = {"file": found.file, "line": found.line, "col": found.column, "title": found.code}
    listed = ",".join(
        f"{key}={inert_text(str(value)).translate(_GITHUB_PROPERTY)}"
        for key, value in properties.items()
        if value is not None
    )
    command = "notice" if found.severity == "note" else found.severity
    # The runner logs the message as decoded, where a newline would start a line of the snippet's choice.
    return f"::{command} {listed}::{_one_line(found.message).translate(_GITHUB_DATA)}\n"


def as_json(diagnostics: Sequence[Diagnostic], files: int) -> bytes:
    totals = {"schema": SCHEMA, "files": files, "findings": count_findings(diagnostics)}
    return json_line({**totals, "diagnostics": [found.to_dict() for found in diagnostics]})


def as_sarif(diagnostics: Sequence[Diagnostic]) -> bytes:
    rules = [{"id": code} for code in sorted({found.code for found in diagnostics})]
    run = {
        "tool": {"driver": {"name": "secure-exec", "rules": rules}},
        "columnKind": "utf16CodeUnits",
        "results": [_sarif_result(found) for found in diagnostics],
    }
    return json_line({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]})


def summary(diagnostics: Sequence[Diagnostic], files: int) -> str:
    findings = count_findings(diagnostics)
    notes = len(diagnostics) - findings
    totals = _counted(findings, "finding") + (f", {_counted(notes, 'note')}" if notes else "")
    return f"Checked {_counted(files, 'file')}: {totals}\n"


def count_findings(diagnostics: Sequence[Diagnostic]) -> int:
    return sum(found.severity != "note" for found in diagnostics)


def _sarif_result(found: Diagnostic) -> dict[str, Any]:
    uri = ("file://" if os.path.isabs(found.file) else "") + quote(os.fsencode(found.file))
    location: dict[str, Any] = {"artifactLocation": {"uri": uri}}
    if found.line:
        location["region"] = {"startLine": found.line, "startColumn": found.column or 1}
    # Even in SARIF's plain text, braces are placeholders (3.11.5) and `[a](b)` is a link (3.11.6).
    text = inert_text(found.message).replace("{", "{{").replace("}", "}}").replace("](", "]\\(")
    return {
        "ruleId": found.code,
        "level": found.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": location}],
    }


def _one_line(text: str) -> str:
    return inert_text(text.replace("\r", "\\r").replace("\n", "\\n"))


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
