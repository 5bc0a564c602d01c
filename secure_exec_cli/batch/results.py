"""The outcome of a job, and its line of output."""

from collections.abc import Sequence
from typing import Any, Literal

from secure_exec_cli.gates.basics.suite import CaseStatus
from secure_exec_cli.result import EXIT_CODES, ErrorInfo, Portable, Record, Result, Usage, as_text
from secure_exec_cli.system.sizes import size_of_value


class Mismatch(Portable):
    """An expectation that a job did not meet. `actual` is None too when there was no value."""

    field: Literal["value", "stdout", "stderr", "exited", "test"]
    expected: Any
    actual: Any
    difference: str  # one short line, which starts with the path to the first difference

    def __getattribute__(self, name: str) -> Any:
        """Long output stays bytes until it is asked for."""
        return as_text(super().__getattribute__(name))


class CaseResult(Record):
    """How one test went. Its name starts with those of its groups, each followed by " > "."""

    name: str
    status: CaseStatus
    message: str | None  # why it failed
    duration_ms: float

    def __init__(self, titles: Sequence[str], **fields: object) -> None:
        super().__init__(name=" > ".join(titles), _titles=tuple(titles), **fields)

    @property
    def _path(self) -> tuple[str, ...]:
        """The parts of the name, for a tree."""
        return tuple(vars(self)["_titles"])


class JobResult(Result):
    """What happened in a job's run, and whether that is what the job expected."""

    id: str | int
    passed: bool
    mismatches: tuple[Mismatch, ...] = ()
    tests: tuple[CaseResult, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The result line, ready for `json.dumps`."""
        return super().to_dict() | {"mismatches": [mismatch.to_dict() for mismatch in self.mismatches]}

    def _document(self) -> dict[str, Any]:
        mismatches = [{name: vars(each)[name] for name in Mismatch._names()} for each in self.mismatches]
        document = {"id": self.id, "passed": self.passed, **super()._document(), "mismatches": mismatches}
        return document | {"tests": [test.to_dict() for test in self.tests]} if self.tests else document

    def __getstate__(self) -> dict[str, Any]:
        """The value travels once, though a mismatch holds it too."""
        return super().__getstate__() | {"mismatches": _with_actual_value(self.mismatches, None)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        vars(self)["mismatches"] = _with_actual_value(self.mismatches, self.value)


def errored(id: str | int, code: str, message: str) -> JobResult:
    """The result of a job that has none from a run."""
    return JobResult(
        id=id,
        passed=False,
        outcome="errored",
        exit_code=EXIT_CODES["errored"],
        error=ErrorInfo(code=code, message=message),
        usage=Usage(wall_ms=0.0, cpu_ms=0.0, peak_memory_bytes=0),
    )


def weight_of(result: JobResult) -> int:
    """Roughly the bytes that it holds."""
    error = result.error.to_dict() if result.error else None
    rest = [result.value, error, [m.expected for m in result.mismatches], [a.target for a in result.access]]
    rest += [test.to_dict() for test in result.tests]
    return len(result.stdout_bytes) + len(result.stderr_bytes) + size_of_value(rest)


def _with_actual_value(mismatches: tuple[Mismatch, ...], value: object) -> tuple[Mismatch, ...]:
    return tuple(Mismatch(**vars(m) | {"actual": value}) if m.field == "value" else m for m in mismatches)
