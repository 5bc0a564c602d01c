"""The report of `check` as SARIF 2.1.0, with all that GitHub's code scanning requires."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from secure_exec_cli.advice.check.rules import CheckRule, rule_of
from secure_exec_cli.cli.inert import inert_text, json_line
from secure_exec_cli.cli.repository import repository_path
from secure_exec_cli.result import Diagnostic
from secure_exec_cli.system.version import installed_version

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_OTHER = CheckRule("A run would fail here", "A run would throw this error of Node's.", "See the message.")


def as_sarif(diagnostics: Sequence[Diagnostic], silenced: int) -> bytes:
    levels = dict(sorted({found.code: found.severity for found in diagnostics}.items()))
    indexes = {code: index for index, code in enumerate(levels)}
    rules = [_rule(code, level) for code, level in levels.items()]
    run = {
        "tool": {"driver": {"name": "secure-exec", "version": installed_version(), "rules": rules}},
        "columnKind": "utf16CodeUnits",
        "results": [_result(found, indexes[found.code]) for found in diagnostics],
        "properties": {"silenced": silenced},
    }
    return json_line({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(code: str, level: str) -> dict[str, Any]:
    rule = rule_of(code) or _OTHER
    silence = f" To accept it, put `// secure-exec-ignore {code}` on the line above."
    return {
        "id": code,
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": rule.meaning},
        "help": {"text": rule.cure + silence * rule.can_be_silenced},
        "defaultConfiguration": {"level": level},
    }


def _result(found: Diagnostic, rule_index: int) -> dict[str, Any]:
    path = repository_path(found.file)
    uri = ("file://" if os.path.isabs(path) else "") + quote(os.fsencode(path))
    # GitHub needs a region even for what concerns a whole file.
    line, column = found.line or 1, found.column or 1
    end = {"endLine": found.end_line or line, "endColumn": found.end_column or column}
    location = {"artifactLocation": {"uri": uri}, "region": {"startLine": line, "startColumn": column, **end}}
    # Even in SARIF's plain text, braces are placeholders (3.11.5) and `[a](b)` is a link (3.11.6).
    text = inert_text(found.message).replace("{", "{{").replace("}", "}}").replace("](", "]\\(")
    return {
        "ruleId": found.code,
        "ruleIndex": rule_index,
        "level": found.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": location}],
    }
