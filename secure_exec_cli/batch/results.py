"""The outcome of a job, and its line of output."""

import json
import pickle
from typing import Any, Literal

from secure_exec_cli.result import EXIT_CODES, ErrorInfo, Record, Result, Usage


class _Portable(Record):
    """Its JSON fields are pickled as text: a value may nest deeper than pickle can follow."""

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        state["json"] = json.dumps({key: state.pop(key) for key in _JSON_FIELDS if key in state})
        if errors := state.get("host_errors"):
            state["host_errors"] = tuple(map(_picklable, errors))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(json.loads(state.pop("json")), **state)


_JSON_FIELDS = ("value", "expected", "actual")


class Mismatch(_Portable):
    """An expectation that a job did not meet. `actual` is None too when there was no value."""

    field: Literal["value", "stdout", "exited"]
    expected: Any
    actual: Any
    difference: str  # one short line, which starts with the path to the first difference


class JobResult(_Portable, Result):
    """What happened in a job's run, and whether that is what the job expected."""

    id: str | int
    passed: bool
    mismatches: tuple[Mismatch, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The result line, ready for `json.dumps`."""
        mismatches = [mismatch.to_dict() for mismatch in self.mismatches]
        return {"id": self.id, "passed": self.passed, **Result.to_dict(self), "mismatches": mismatches}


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
    return len(result.stdout_bytes) + len(result.stderr_bytes) + len(json.dumps(rest))


def _picklable(error: BaseException) -> BaseException:
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
    return error
