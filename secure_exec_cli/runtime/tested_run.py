"""A run with tests: those of a candidate, which runs first, or a test file by itself."""

import posixpath
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.basics.suite import CaseStatus, Framework, Shortfall, Suite
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import ErrorInfo, Result
from secure_exec_cli.runtime.request import RunRequest, read_source
from secure_exec_cli.runtime.run import Run
from secure_exec_cli.source.compile import compile_source
from secure_exec_cli.source.program import NO_OPTIONS, Language, Program

if TYPE_CHECKING:
    from secure_exec_cli.gates.functions.interface import Collection

ASSERTION_FAILED = "an assertion failed"  # starts the reason of a failure that is no declared test's


class SuiteRequest(NamedTuple):
    source: str | bytes | None  # None if the run's own source is the tests, and there is no candidate
    filename: str = ""
    language: Language | None = None
    source_path: str | None = None  # its imports start there
    framework: Framework = "jest"  # for tests that import neither
    pattern: str | None = None  # a regular expression for the names of the tests to run


class Case(NamedTuple):
    titles: Sequence[str]  # those of its groups, then its own
    status: CaseStatus
    message: str | None
    duration_ms: float


class SuiteReport(NamedTuple):
    cases: list[Case]
    shortfall: Shortfall | None
    reason: str  # one line
    error: ErrorInfo | None = None  # what was thrown outside any test


class TestedRun(Run):
    _image = "testing"

    def __init__(
        self,
        policy: Policy,
        request: RunRequest,
        backend: Backend,
        collections: "Mapping[str, Collection]",
        tests: SuiteRequest,
    ) -> None:
        super().__init__(policy, request, backend, collections)
        self._tests = tests
        self._suite = suite = self._context.get(Suite)
        suite.framework, suite.pattern = tests.framework, tests.pattern

    def report(self, result: Result) -> SuiteReport:
        """How the tests went, in the run that gave `result`."""
        suite = self._suite
        stopped = f": {_headline(result.error)}" if result.error else ""
        if not stopped and result.exited:
            stopped = ": process.exit was called"
        cases = [self._case(number, stopped) for number in range(len(suite.titles))]
        if suite.failure:
            shortfall, error = suite.failure
            if shortfall == "failed":
                return failed_assertion(cases, error)
            reason = f"the tests did not run to their end: {_headline(error)}"
            return SuiteReport(cases, shortfall, reason, error)
        failed = [cases[number] for number, ending in suite.endings.items() if ending.status == "failed"]
        if not suite.has_ended or len(suite.endings) < len(cases):
            return SuiteReport(cases, "unfinished", f"the tests did not run to their end{stopped}")
        if failed:
            first = failed[0].titles[-1][:100]
            return SuiteReport(cases, "failed", f"{len(failed)} of {len(cases)} tests failed, first: {first}")
        # A file of its own may skip every test, as in Jest. A candidate must have been tried.
        counted = ("passed", "skipped") if self._tests.source is None else ("passed",)
        if not suite.passed_assertions and not any(case.status in counted for case in cases):
            return SuiteReport(cases, "empty", "no assertion or test ran")
        return SuiteReport(cases, None, "")

    def _failure_text(self, error: ErrorInfo | None) -> str | None:
        suite = self._suite
        errors = filter(None, (error, suite.failure[1] if suite.failure else None))
        texts = [each.message for each in errors]
        texts += [ending.message or "" for ending in suite.endings.values() if ending.status == "failed"]
        return "\n".join(texts) if texts else None

    def _case(self, number: int, stopped: str) -> Case:
        titles = self._suite.titles[number]
        if (ending := self._suite.endings.get(number)) is None:
            return Case(titles, "failed", f"The test did not finish{stopped}", 0.0)
        return Case(titles, *ending)

    def _add_entry(self, program: Program) -> None:
        super()._add_entry(program)
        tests, programs = self._tests, self._context.get(Sources)
        if tests.source is None:
            self._suite.path = programs.entry_path
            return
        request = self._request._replace(source=tests.source, filename=tests.filename)
        source = read_source(request, self._budget)
        path, options = None, NO_OPTIONS
        if modules := self._modules:
            path = modules.layout.to_guest(tests.source_path) if tests.source_path else None
            options = modules.projects.options_for_entry(tests.filename, tests.language, path)
        program = compile_source(
            source,
            tests.filename,
            self._budget,
            self._context.backend,
            language=tests.language,
            options=options,
        )
        path = path or posixpath.join(
            posixpath.dirname(programs.entry_path), posixpath.basename(tests.filename)
        )
        self._suite.path = path + "?tests" * (path == programs.entry_path)
        programs.add(self._suite.path, program)


def failed_assertion(cases: list[Case], error: ErrorInfo) -> SuiteReport:
    place = f" at {error.file}:{error.line}" if error.file else ""
    return SuiteReport(cases, "failed", f"{ASSERTION_FAILED}{place}: {_headline(error)}", error)


def _headline(error: ErrorInfo) -> str:
    text = " ".join(error.message[:400].split())[:200]
    return text if error.name == "Error" else f"{error.name}: {text}"
