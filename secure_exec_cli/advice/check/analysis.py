"""All but types. guest/analysis parses the source, and these ops judge what it reports.

Imports go to the ops that a run uses, and all else to the policy. No name is looked up.
"""

import os
import re
from contextlib import suppress

from secure_exec_cli.advice.check.inspection import Inspection, InspectionOps, Position
from secure_exec_cli.advice.check.shebang import shebang_fault
from secure_exec_cli.advice.check.silencing import find_directives, silenced_lines
from secure_exec_cli.advice.check.suites import is_test_file
from secure_exec_cli.advice.check.verdicts import (
    DENIED,
    Finding,
    PathUse,
    guest_path,
    has_literal_path,
    judge_path,
    judge_program,
    judge_request,
)
from secure_exec_cli.advice.check.workspace import WorkspaceUses
from secure_exec_cli.errors import SourceSyntaxError, UsageError
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.modules.gate import ModuleGate
from secure_exec_cli.gates.modules.resolver import is_path
from secure_exec_cli.gates.modules.tree import LONGEST_PATH
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.policy.urls import parse_url
from secure_exec_cli.result import Diagnostic
from secure_exec_cli.runtime.request import RunRequest, read_source
from secure_exec_cli.source.compile import compile_source, kind_of
from secure_exec_cli.system.sizes import utf8_size
from secure_exec_cli.wording import quote

# A finding's start and end, and the start of the call or import around it, in UTF-16 units of the code.
CodeSpan = tuple[int, int, int]

_CODE = re.compile(r"ERR_[A-Z_]{1,60}|NOTE_COMPUTED_IMPORT")
_LONGEST_MESSAGE = 1000
_ENTRY_BYTES = 256  # of a set or a dictionary here, besides its text
_QUOTES = str.maketrans("'`", '""')


class Analysis(Inspection):
    image = "runtime"
    opening = "check"
    ops = InspectionOps("module.code", "module.load", "module.resolve")
    source = ""  # empty until it has been read
    _is_compiled = False
    _has_given_up = False

    def __init__(self, request: RunRequest, policy: Policy, backend: Backend) -> None:
        host_path = os.fspath(request.source) if isinstance(request.source, os.PathLike) else None
        super().__init__(policy, backend, request.filename, host_path)
        self.literal_urls: set[str] = set()
        self.settled_imports: set[Position] = set()  # the type checker need not say that these fail
        self._request = request
        self._reported: set[tuple[int, str, str]] = set()
        self._workspace = WorkspaceUses[CodeSpan](policy.mounts)
        self._silenced_lines: dict[int, set[str]] = {}
        self._lines_around: dict[Position, int] = {}

    @property
    def is_parsed(self) -> bool:
        """Whether it has no syntax error, and no limit was reached."""
        is_wrong = any(each.code == "ERR_SYNTAX" for each in self.found)
        return self._is_compiled and not is_wrong and not self.budget.stopped

    def is_silenced(self, found: Diagnostic) -> bool:
        """Nothing is, in a file that could not be read to its end."""
        if found.line is None or found.file != self.filename or self._has_given_up:
            return False
        lines = found.line, self._lines_around.get((found.line, found.column or 1), found.line)
        return found.code != "ERR_SYNTAX" and any(
            found.code in self._silenced_lines.get(n, ()) for n in lines
        )

    def prepare(self) -> bool:
        self.source = read_source(self._request, self.budget)
        if fault := shebang_fault(self.source):
            self.add("WARN_SHEBANG", fault, (1, 1), (1, 3))
        modules, language = self.get(ModuleGate), self._request.language
        options = modules.projects.options_for_entry(self.filename, language, modules.layout.entry_path)
        try:
            self._program = compile_source(
                self.source, self.filename, self.budget, self.backend, language=language, options=options
            )
            modules.add_entry(self._program)
            self._is_compiled = True
        except SourceSyntaxError as error:
            self.add(error.code, error.message, (error.line, error.column))
        except UsageError as error:
            self.add("ERR_INVALID_PACKAGE_CONFIG", str(error))
        return self._is_compiled

    def finish(self) -> None:
        if self.is_parsed:
            for place, note in self._workspace.notes(self.get(Sources).entry_path):
                self._report(place, note)
            self._read_comments()

    @ops.op("check.entry")
    def _entry(self) -> tuple[str, str, bool]:
        return self.get(Sources).entry_path, self._program.format, is_test_file(self.filename, self.source)

    @ops.op("check.syntax_error")
    def _syntax_error(self, message: str, line: int, byte_column: int) -> None:
        sources = self.get(Sources)
        position = sources.original_position(sources.entry_path, max(line, 1), max(byte_column, 1))
        self.add("ERR_SYNTAX", message[:_LONGEST_MESSAGE], position)

    @ops.op("check.gave_up")
    def _give_up(self, offset: int, reason: str) -> None:
        self._has_given_up = True
        message = f"No import or URL in this file was checked, since its analysis stopped here: {reason}"
        self._report((offset, offset, offset), Finding("ERR_UNSUPPORTED", message))

    @ops.op("check.finding")
    def _finding(self, place: CodeSpan, code: str, message: str) -> None:
        self._report(place, Finding(code if _CODE.fullmatch(code) else "ERR_UNSUPPORTED", message))

    @ops.op("check.importable")
    def _importable(self, path: str) -> None:
        self.get(ModuleGate).check_importable(path[-LONGEST_PATH:], "import")

    @ops.op("check.optional")
    def _settle_import(self, place: CodeSpan) -> None:
        self._hold("")
        self.settled_imports.add(self._position(place[0]))

    @ops.op("check.failed_import")
    def _failed_import(self, place: CodeSpan, specifier: str, code: str, message: str) -> None:
        self._settle_import(place)
        if code == "ERR_MODULE_NOT_FOUND" and self._may_be_in_absent_root(specifier[:LONGEST_PATH]):
            message = f"{quote(specifier)} was not checked: it may be in a module root that is absent here"
            self._report(place, Finding("NOTE_ABSENT_ROOT", message))
        else:
            self._finding(place, code, message)

    @ops.op("check.request")
    def _judge_request(self, place: CodeSpan, url: str, is_whole: bool, method: str | None) -> None:
        origin = ""
        with suppress(ValueError):
            parsed = parse_url(url)
            origin = parsed.origin
            if has_literal_path(url, is_whole) and origin + parsed.path not in self.literal_urls:
                self.literal_urls.add(self._hold(origin + parsed.path))
        if finding := judge_request(self.policy.network, url, is_whole, method):
            self._report(place, finding, origin if finding.code == DENIED else "")

    @ops.op("check.path")
    def _judge_path(self, place: CodeSpan, text: str | None, use: PathUse, probed: list[str]) -> None:
        """A probe outside every mount says no, and so the code behind it never runs."""
        path = None if text is None else guest_path(text)
        needed = filter(None, map(guest_path, probed))
        if path is None and text is not None:
            return
        if all(self.policy.mounts.decide(each, "read").allowed for each in needed):
            self._workspace.add(path and self._hold(path), use, place, is_probed=bool(probed))
            if finding := judge_path(self.policy, path, use):
                self._report(place, finding, path or "")

    @ops.op("check.program")
    def _judge_program(self, place: CodeSpan, name: str | None) -> None:
        if finding := judge_program(self.policy, name):
            self._report(place, finding, finding.message)

    def _report(self, place: CodeSpan, finding: Finding, subject: str = "") -> None:
        """Once for each `subject`, however many callers or elements of a list lead to this place."""
        if (key := (place[0], finding.code, subject)) in self._reported:
            return
        self._reported.add(key)
        self._hold(subject)
        start = self._position(place[0])
        self._lines_around[start] = self._position(place[2])[0]
        self.add(finding.code, finding.message[:_LONGEST_MESSAGE], start, self._end(place, start))

    def _position(self, offset: int) -> Position:
        text = self._program.code_text
        line, column = text.position(text.offset_of_unit(max(offset, 0)))
        return self._program.original_position(line, column, self.budget.check_progress)

    def _end(self, place: CodeSpan, start: Position) -> Position:
        """A source map has only starts. So what the compiler has rewritten ends with its first line."""
        code, source = self._program.code_text, self._program.source_text
        compiled = code.value[slice(*(code.offset_of_unit(max(each, 0)) for each in place[:2]))]
        offset = source.offset(*start)
        written = source.value[offset : offset + len(compiled)]
        is_same = written.translate(_QUOTES) == compiled.translate(_QUOTES)
        return source.position(offset + len(written) if is_same else source.line_span(start[0])[1])

    def _may_be_in_absent_root(self, specifier: str) -> bool:
        modules = self.get(ModuleGate)
        absent = [root.path for root in self.policy.module_roots if not os.path.isdir(root.path)]
        if not absent or not is_path(specifier):
            return bool(absent) and not specifier.startswith("#")
        target = modules.layout.join(os.path.dirname(self.get(Sources).entry_path), specifier)
        folders = filter(None, map(modules.layout.to_guest, absent))
        return any(f"{target}/".startswith(f"{folder}/") for folder in folders)

    def _read_comments(self) -> None:
        text = self._program.source_text
        has_jsx = (self._request.language or kind_of(self.filename)[0]).endswith("x")
        directives = []
        for directive in find_directives(text.value, self, has_jsx=has_jsx):
            self.budget.hold(_ENTRY_BYTES * (1 + len(directive.codes)), "its comments")
            directives.append(directive)
            for fault in directive.faults():
                self.budget.check_progress()
                self.add("NOTE_BAD_IGNORE", fault, *map(text.position, directive[:2]))
        self._silenced_lines = silenced_lines(directives, text)

    def _hold(self, text: str) -> str:
        self.budget.hold(_ENTRY_BYTES + utf8_size(text), "its targets")
        return text
