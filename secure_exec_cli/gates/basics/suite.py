"""The tests of a run: what the guest is told of them, and the record of how each went."""

from typing import Literal, NamedTuple

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.basics.thrown import Thrown, describe_thrown
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import op
from secure_exec_cli.result import ErrorInfo
from secure_exec_cli.system.sizes import size_of_value

Framework = Literal["jest", "vitest"]
CaseStatus = Literal["passed", "failed", "skipped"]
# How tests fell short: one failed, something else threw, they were cut off, or none ran.
Shortfall = Literal["failed", "crashed", "unfinished", "empty"]

_CASE_BYTES = 512


class CaseEnding(NamedTuple):
    status: CaseStatus
    message: str | None
    duration_ms: float


class Suite(Capability):
    """Tests are declared before they run, so a run that is cut short still lists them all."""

    path = ""  # of the tests, among the run's sources
    framework: Framework = "jest"  # for tests that import neither
    pattern: str | None = None

    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self.titles: list[list[str]] = []  # of each test, after those of its groups
        self.endings: dict[int, CaseEnding] = {}
        self.failure: tuple[Shortfall, ErrorInfo] | None = None  # the first outside any test
        self.passed_assertions = 0
        self.has_ended = False


@op("suite.start")
def start(run: RunContext) -> str:
    """All that guest/testing/run.ts starts from, joined by NULs."""
    suite = run.get(Suite)
    program = run.get(Sources).get(suite.path)
    if program is None:
        raise OpError("ERR_INVALID_STATE", "This run has no tests")
    pattern = (suite.pattern or "").replace("\0", r"\x00")
    return "\0".join((suite.framework, program.format, suite.path, pattern, program.code))


@op("suite.declare")
def declare(run: RunContext, titles: list[list[str]]) -> None:
    """Tests are numbered from 0, in the order of their declaration."""
    run.budget.hold(size_of_value(titles) + len(titles) * _CASE_BYTES, "its tests")
    run.get(Suite).titles += titles


@op("suite.finish")
def finish(
    run: RunContext, number: int, status: CaseStatus, errors: list[list[Thrown]], duration_ms: float
) -> None:
    """A test that has failed stays so."""
    suite = run.get(Suite)
    if not 0 <= number < len(suite.titles):
        raise OpError("ERR_OUT_OF_RANGE", "There is no such test", name="RangeError")
    if number not in suite.endings or suite.endings[number].status != "failed":
        message = "\n\n".join(_message(run, chain) for chain in errors)
        run.budget.hold(message.__sizeof__(), "its tests")
        suite.endings[number] = CaseEnding(status, message or None, round(duration_ms, 3))


@op("suite.fail")
def fail(run: RunContext, thrown: list[Thrown], shortfall: Shortfall) -> None:
    suite = run.get(Suite)
    if suite.failure is None:
        suite.failure = shortfall, describe_thrown(thrown, run.get(Sources))


@op("suite.end")
def end(run: RunContext, passed_assertions: int) -> None:
    suite = run.get(Suite)
    suite.has_ended, suite.passed_assertions = True, passed_assertions


def _message(run: RunContext, chain: list[Thrown]) -> str:
    error = describe_thrown(chain, run.get(Sources))
    text = error.message if error.name == "Error" else f"{error.name}: {error.message}"
    return f"{text.rstrip()}\n{error.stack}".rstrip()
