"""Syntax, imports and URLs. guest/analysis parses the source, and these ops judge what it reports.

Imports go to the ops that a run uses, and URLs to the network policy. No name is looked up.
"""

import os
import re
from typing import Literal

from secure_exec_cli.advice.check.inspection import Findings, Inspection, op_table
from secure_exec_cli.compiler.compile import compile_source
from secure_exec_cli.errors import SourceSyntaxError, UsageError
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.modules.gate import ModuleGate
from secure_exec_cli.gates.modules.tree import LONGEST_PATH
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.policy.network import NetworkPolicy
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.policy.urls import Url, parse_url
from secure_exec_cli.runtime.request import RunRequest, read_source

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_HTTP = re.compile(r"[\0- ]*https?:", re.IGNORECASE)
_CODE = re.compile(r"ERR_[A-Z_]{1,60}")
_LONGEST_URL = 1 << 16
_LONGEST_METHOD = 64
_LONGEST_MESSAGE = 1000


class Analysis(Inspection):
    source = ""  # empty until it has been read
    _is_compiled = False

    def __init__(self, request: RunRequest, policy: Policy) -> None:
        self.host_path = os.fspath(request.source) if isinstance(request.source, os.PathLike) else None
        super().__init__(OPS, policy, request.filename, self.host_path)
        self._request = request

    @property
    def is_parsed(self) -> bool:
        """Whether it has no syntax error, and no limit was reached."""
        is_wrong = any(found.code == "ERR_SYNTAX" for found in self._findings.diagnostics)
        return self._is_compiled and not is_wrong and not self._budget.stopped

    def _perform(self) -> None:
        request, context = self._request, self._context
        self._budget.check()
        self.source = read_source(request, self._budget)
        try:
            program = compile_source(self.source, request.filename, self._budget, language=request.language)
            context.get(ModuleGate).add_entry(program)
        except SourceSyntaxError as error:
            self._findings.add(error.code, error.message, error.line, error.column)
        except UsageError as error:
            self._findings.add("ERR_INVALID_PACKAGE_CONFIG", str(error))
        else:
            self._is_compiled = True
            self._inspect_in("runtime")


class CheckedEntry(Capability):
    """The program that is checked."""

    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self.path = run.get(Sources).entry_path
        program = run.get(Sources).get(self.path)
        assert program is not None
        self.program = program

    def report(
        self, offset: int, code: str, message: str, severity: Literal["error", "note"] = "error"
    ) -> None:
        """`offset` counts UTF-16 units of the compiled code."""
        text = self.program.code_text
        line, column = text.position(text.offset_of_unit(offset))
        position = self.program.original_position(line, column, self.run.budget.check_progress)
        self.run.get(Findings).add(code, message[:_LONGEST_MESSAGE], *position, severity=severity)


def _start(run: RunContext) -> str:
    return "check"


def _entry(run: RunContext) -> tuple[str, str]:
    return run.get(CheckedEntry).path, run.get(CheckedEntry).program.format


def _syntax_error(run: RunContext, message: str, line: int, byte_column: int) -> None:
    position = run.get(Sources).original_position(
        run.get(CheckedEntry).path, max(line, 1), max(byte_column, 1)
    )
    run.get(Findings).add("ERR_SYNTAX", message[:_LONGEST_MESSAGE], *position)


def _importable(run: RunContext, path: str) -> None:
    run.get(ModuleGate).check_importable(path[-LONGEST_PATH:], "import")


def _finding(run: RunContext, offset: int, code: str, message: str) -> None:
    run.get(CheckedEntry).report(offset, code if _CODE.fullmatch(code) else "ERR_UNSUPPORTED", message)


def _computed_import(run: RunContext, offset: int) -> None:
    message = "This import is computed: use run --dry-run to see what it loads"
    run.get(CheckedEntry).report(offset, "NOTE_COMPUTED_IMPORT", message, "note")


def _request(run: RunContext, offset: int, url: str | None, method: str | None, is_sent: bool) -> None:
    """`None` is what only a run can tell. With no method, every method must be denied to make a finding."""
    entry, network = run.get(CheckedEntry), run.policy.network
    if url is None or len(url) > _LONGEST_URL:
        return _note_computed(entry, offset, "URL") if is_sent else None
    if not _HTTP.match(url):
        return None
    try:
        parsed = parse_url(url)
    except ValueError as error:
        message = f"No request can be sent to this URL: {error}"
        return entry.report(offset, "ERR_INVALID_URL", message) if is_sent else None
    named = (each for rule in network.allow for each in rule.methods or ())
    methods = [method[:_LONGEST_METHOD].upper()] if method else [*_METHODS, *named]
    denials = [_denial(network, each, parsed) for each in methods]
    if all(denials):
        return entry.report(offset, "ERR_ACCESS_DENIED", denials[0])
    return _note_computed(entry, offset, "method") if is_sent and any(denials) else None


def _denial(network: NetworkPolicy, method: str, url: Url) -> str:
    try:
        checked = network.check_url(method, url)
        if url.is_address:
            network.check_addresses(checked, [url.host])
    except NetworkDenied as denied:
        return denied.message
    return ""


def _note_computed(entry: CheckedEntry, offset: int, what: str) -> None:
    message = f"This request's {what} is computed: use run --dry-run to see if the policy allows it"
    entry.report(offset, "NOTE_COMPUTED_URL", message, "note")


OPS = op_table(
    {
        "process.start": _start,
        "check.entry": _entry,
        "check.syntax_error": _syntax_error,
        "check.importable": _importable,
        "check.finding": _finding,
        "check.computed_import": _computed_import,
        "check.request": _request,
    },
    shared=(
        "module.code",
        "module.resolve",
        "url.parse",
        "url.update",
        "url.idna_to_ascii",
        "url.idna_to_unicode",
    ),
)
