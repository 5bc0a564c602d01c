"""The outcome of a job, and its line of output."""

import json
from typing import Any, Literal

from secure_exec_cli.batch.jobs import Labels, ParsedJob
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
    _titles: tuple[str, ...] = ()  # the parts of the name, each of which may hold a " > " of its own


class JobResult(Result):
    """What happened in a job's run, and whether that is what the job expected."""

    id: str | int
    passed: bool
    mismatches: tuple[Mismatch, ...] = ()
    tests: tuple[CaseResult, ...] = ()
    group: str | int | None = None
    meta: Any = None
    _thrown: ErrorInfo | None = None  # by a test file, outside any test

    def to_dict(self) -> dict[str, Any]:
        """The result line, ready for `json.dumps`."""
        return super().to_dict() | {"mismatches": [mismatch.to_dict() for mismatch in self.mismatches]}

    def _document(self) -> dict[str, Any]:
        mismatches = [{name: vars(each)[name] for name in Mismatch._names()} for each in self.mismatches]
        labels: dict[str, Any] = {name: vars(self)[name] for name in ("group", "meta") if name in vars(self)}
        document = {
            "id": self.id,
            "passed": self.passed,
            **labels,
            **super()._document(),
            "mismatches": mismatches,
        }
        return document | {"tests": [test.to_dict() for test in self.tests]} if self.tests else document

    def __getstate__(self) -> dict[str, Any]:
        """The value travels once, though a mismatch holds it too."""
        return super().__getstate__() | {"mismatches": _with_actual_value(self.mismatches, None)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        vars(self)["mismatches"] = _with_actual_value(self.mismatches, self.value)


def errored(job: ParsedJob, code: str, message: str, *, is_dry: bool) -> JobResult:
    """The result of a job that has none from a run."""
    result = JobResult(
        id=job.id,
        passed=False,
        outcome="errored",
        exit_code=EXIT_CODES["errored"],
        error=ErrorInfo(code=code, message=message),
        dry_run=is_dry,
        usage=Usage(wall_ms=0.0, cpu_ms=0.0, peak_memory_bytes=0),
    )
    return labelled(result, job.labels)


def labelled(result: JobResult, labels: Labels) -> JobResult:
    given = {} if labels.group is None else {"group": labels.group}
    if labels.meta_json is not None:
        given["meta"] = json.loads(labels.meta_json)
    return JobResult(**vars(result), **given) if given else result


def weight_of(result: JobResult) -> int:
    """Roughly the bytes that it holds."""
    errors = [error.to_dict() for error in (result.error, result._thrown) if error]
    rest = [result.value, errors, [m.expected for m in result.mismatches], [a.target for a in result.access]]
    rest += [result.notes, list(result._left_modes), [gap.target for gap in result.gaps]]
    rest += [result.meta, *(test.to_dict() for test in result.tests)]
    contents = (result.stdout_bytes, result.stderr_bytes, *result.files.values())
    return sum(map(len, contents)) + size_of_value(rest)


def _with_actual_value(mismatches: tuple[Mismatch, ...], value: object) -> tuple[Mismatch, ...]:
    return tuple(m._replace(actual=value) if m.field == "value" else m for m in mismatches)
