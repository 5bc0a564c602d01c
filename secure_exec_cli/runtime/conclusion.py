"""From the way that a run ended to the fields of its result."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NoReturn, NotRequired, TypedDict

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import RunStopped, SourceSyntaxError, Trap
from secure_exec_cli.gates.basics.lifecycle import Ending
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.basics.thrown import (
    GuestFrame,
    describe_stop,
    describe_syntax_error,
    describe_thrown,
)
from secure_exec_cli.isolation.vm import Vm
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.work import check_can_parse
from secure_exec_cli.result import EXIT_CODES, EXIT_DENIED, STOP_OUTCOMES, AccessKind, ErrorInfo, Outcome
from secure_exec_cli.runtime.request import RunRequest
from secure_exec_cli.system.sizes import SHORT_JSON
from secure_exec_cli.system.strict_json import is_deeper, read_json

_DEEPEST_VALUE = 512  # a little more than our guest sends, and well within Python's recursion limit

# The other limits may be noticed after the snippet has moved on from the line that passed them.
PLACED_STOPS = ("ERR_TIME_LIMIT", "ERR_CPU_LIMIT", "ERR_MEMORY_LIMIT")
_READING_CPU_S = 0.003
_MOST_FRAMES = 30
_LONGEST_NAME = 200

_FOR_LONG_STREAMS = {
    "ERR_TIME_LIMIT": "add --timeout none",
    "ERR_OUTPUT_LIMIT": 'give --policy a file that has, for example, limits.output = "100GB"',
}
_UNDEFINED_RECORD = ("it is not defined", "index is not defined")
# Not one in a string, a BigInt or a fraction, nor one in arithmetic or after `<`, where no digit need match.
_LONG_INTEGER = r"""(?<![\w"'`./*%<>])(?<![/*%<>] )(?<![<>]=)(?<![<>]= )\d{16,40}(?![\w"'`.])"""
_LONGEST_ONE_LINER = 1 << 16


class Conclusion(TypedDict):
    outcome: Outcome
    exit_code: int
    exited: NotRequired[bool]
    error: NotRequired[ErrorInfo]
    has_value: NotRequired[bool]
    value: NotRequired[Any]
    dry_run: NotRequired[bool]


class StoppedStack:
    """The calls that a limit cut short, as the engine's `where` tells them.

    This is all the host that the VM has by then: it answers no op, and takes no output.
    """

    def __init__(self, vm: Vm, run: RunContext) -> None:
        self.programs = run.get(Sources)
        self.frames: list[GuestFrame] = []
        with suppress(Exception):  # the innermost calls come first, so those so far still hold
            vm.report_calls(self, run.budget, _READING_CPU_S)

    def call_op(self, name: str, arguments: list[Any]) -> None:
        match arguments:
            case [str(path), int(line), int(column)] if line > 0 and len(self.frames) < _MOST_FRAMES:
                self.frames.append((name[:_LONGEST_NAME], path, line, max(column, 1)))
            case _:
                raise Trap("No more frames are wanted")

    def check_room(self, size: int) -> NoReturn:
        raise Trap("No frame is that large")

    def print(self, fd: int, data: str | bytes) -> NoReturn:
        raise Trap("The run is over")

    def on_interrupt(self) -> NoReturn:
        raise Trap("The run is over")


def of_stop(reason: RunStopped, stack: StoppedStack | None = None) -> Conclusion:
    outcome = STOP_OUTCOMES[reason.code]
    error = ErrorInfo(code=reason.code, message=reason.message)
    if stack:
        with suppress(Exception):  # a limit is reported as one, whatever the VM said
            error = describe_stop(reason, stack.frames, stack.programs)
    return {"outcome": outcome, "exit_code": reason.exit_code or EXIT_CODES[outcome], "error": error}


def of_syntax_error(error: SourceSyntaxError) -> Conclusion:
    return _failure(describe_syntax_error(error))


def of_crash(name: str, message: str, code: str = "ERR_UNCAUGHT") -> Conclusion:
    """A failure that the guest could not report, and that has no position."""
    return _failure(ErrorInfo(code=code, name=name, message=message))


def of_exit(guest: str, exit_code: int) -> Conclusion:
    if exit_code == 0:
        return {"outcome": "succeeded", "exit_code": 0}
    return _failure(ErrorInfo(code="ERR_EXIT", message=f"{guest} exited with code {exit_code}"), exit_code)


def of_ending(ending: Ending, run: RunContext) -> Conclusion:
    if code := ending.failure_code:
        if code == "ERR_ACCESS_DENIED" and not run.access.denied_kinds:
            code = "ERR_UNCAUGHT"  # only the host's log can say that something was denied
        return _failure(describe_thrown(ending.thrown, run.get(Sources), code), ending.exit_code)
    conclusion = of_exit("The snippet", ending.exit_code)
    conclusion["exited"] = ending.exited
    if ending.value_json is not None:
        try:
            conclusion["value"] = _read_value(ending.value_json, run.budget)
        except ValueError as error:
            return of_crash("Error", f"The value cannot be read: {error}", "ERR_RESULT_NOT_JSON")
        conclusion["has_value"] = True
    return conclusion


def _read_value(value_json: str, budget: Budget) -> object:
    """Only what a result document can hold."""
    if len(value_json) > SHORT_JSON:
        budget.hold(value_json.__sizeof__(), "the size of its value")
        check_can_parse(budget, value_json, "the size of its value")
    value = read_json(value_json)
    may_be_deep = value_json.count("[") + value_json.count("{") > _DEEPEST_VALUE  # spares a walk in Python
    if may_be_deep and is_deeper(value, _DEEPEST_VALUE):
        raise ValueError(f"it is nested more than {_DEEPEST_VALUE} deep")
    return value


def _failure(error: ErrorInfo, exit_code: int = 1) -> Conclusion:
    return {"outcome": "failed", "exit_code": exit_code, "error": error}


def of_dry_run(ending: Conclusion, denied_kinds: set[AccessKind]) -> Conclusion:
    """The exit code is never the snippet's own. A variable that is not granted only reads as undefined."""
    outcome = ending["outcome"]
    is_denied = denied_kinds - {"env"} and outcome not in ("cancelled", "errored")
    exit_code = ending["exit_code"] if outcome == "cancelled" else EXIT_CODES[outcome]
    return {**ending, "exit_code": EXIT_DENIED if is_denied else exit_code, "dry_run": True}


def advise_on_records(request: RunRequest, error: ErrorInfo | None) -> Iterator[str]:
    """Notes on what surprises people about `each` and `slurp`."""
    assert request.pipeline
    each, slurp = request.pipeline["each"], request.pipeline["slurp"]
    if each and error and (cure := _FOR_LONG_STREAMS.get(error.code)):
        yield f"The limit covers all the records together. For a long stream, {cure}."
    if slurp and error and error.code == "ERR_MEMORY_LIMIT":
        yield "--slurp holds all of stdin at once. Use --each, or raise --memory."
    if error and not request.is_eval and error.message.startswith(_UNDEFINED_RECORD):
        yield "A file gets its input as arguments. Write: export default (it, index) => ..."
    if "json" not in (each, slurp):
        return
    if error and error.name == "TypeError" and "BigInt" in error.message:
        yield "An integer past 2^53 in the input is a BigInt. Convert it with Number() or String()."
    elif request.is_eval and isinstance(code := request.source, str | bytes):
        integers = re.findall(_LONG_INTEGER, os.fsdecode(code[:_LONGEST_ONE_LINER]))
        if rounded := next((digits for digits in integers if int(digits) >= 2**53), None):
            yield f"An integer past 2^53 in the input is a BigInt. To match {rounded}, write {rounded}n."
