"""What a snippet is started with, and how it ends."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, NoReturn, TypedDict

from secure_exec_cli.boundary.guest_threads import WASM_STACK_BYTES
from secure_exec_cli.errors import OpError, RunStopped
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.basics.thrown import Thrown, describe_thrown
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import op
from secure_exec_cli.result import ErrorInfo
from secure_exec_cli.system.scarcity import is_system_tighter, system_limits
from secure_exec_cli.system.sizes import utf8_size

ADDRESS_SPACE_BYTES = 1 << 32
CRASH_HEADING = "The guest runtime failed: "  # a snippet can choose all that follows it

_UTC_NAMES = ("", "UTC", "UTC0", "UCT", "GMT", "GMT0", "Universal", "Zulu")

ValueMode = Literal["none", "declared", "last_expression", "last_expression_if_json"]
# What a session's call does with its value. All but the first serve the REPL.
CallPurpose = Literal["value", "entry", "colored_entry", "names"]
FailureCode = Literal[
    "ERR_SYNTAX",
    "ERR_UNCAUGHT",
    "ERR_ACCESS_DENIED",
    "ERR_UNSUPPORTED",
    "ERR_UNSETTLED",
    "ERR_RESULT_NOT_JSON",
    "ERR_BAD_RECORD",
]
EachFormat = Literal["json", "line", "csv"]
SlurpFormat = Literal["json", "line", "csv", "text"]


class Pipeline(TypedDict):
    """How a run reads records and prints its own values. guest/records/ does the work."""

    each: EachFormat | None
    slurp: SlurpFormat | None
    raw: bool
    pretty: bool
    color: bool
    inert: bool
    prints: bool
    keeps_value: bool


class Ending(NamedTuple):
    """The guest's own account of how it ended. It cannot claim a limit or any other stop of the host's."""

    exit_code: int
    exited: bool = False
    value_json: str | None = None
    failure_code: FailureCode | None = None
    thrown: Sequence[Thrown] = ()  # the error, then its causes


class Ended(BaseException):
    """Unwinds the VM, so that no `catch` or `finally` of the snippet runs after it has ended."""


class Lifecycle(Capability):
    def __init__(self, run: RunContext, args: Sequence[str], inputs_json: str, value_mode: ValueMode) -> None:
        super().__init__(run)
        self.args = args
        self.inputs_json = inputs_json
        self.value_mode = value_mode
        self.collections: Sequence[str] = ()  # of host functions
        self.is_in_session = False
        self.is_eval = False
        self.pipeline: Pipeline | None = None
        self.failed_assertion: ErrorInfo | None = None
        self.ending: Ending | None = None

    def end(self, ending: Ending) -> None:
        self.ending = self.ending or ending


@op("process.start")
def start(run: RunContext) -> str:
    """All that guest/node/run.ts starts from, joined by NULs: no JSON. It is sent ahead of the call."""
    variables = run.policy.environment()
    if refusal := time_zone_refusal(variables.get("TZ", "")):
        fail(run, 1, "ERR_UNSUPPORTED", [Thrown(name="Error", message=refusal, frames=[])])
    programs = run.get(Sources)
    program = programs.get(programs.entry_path)
    assert program is not None
    process = run.get(Lifecycle)
    collections = " ".join(process.collections)
    format = "call" if process.is_in_session else program.format
    manner = (process.value_mode, "eval" if process.is_eval else "", "pipeline" if process.pipeline else "")
    return "\0".join((*manner, collections, str(len(variables)), format, programs.entry_path, program.code))


@op("process.pipeline")
def pipeline(run: RunContext) -> Pipeline | None:
    return run.get(Lifecycle).pipeline


@op("process.args")
def args(run: RunContext) -> list[str]:
    return list(run.get(Lifecycle).args)


@op("process.inputs")
def inputs(run: RunContext) -> str:
    return run.get(Lifecycle).inputs_json


@op("process.check_time_zone")
def check_time_zone(run: RunContext, name: str) -> None:
    if refusal := time_zone_refusal(name):
        raise OpError("ERR_UNSUPPORTED", refusal)


@op("process.cpu_ms")
def cpu_ms(run: RunContext) -> float:
    run.budget.charge_thread_cpu()
    return run.budget.cpu_s * 1000


@op("process.memory_limit")
def memory_limit(run: RunContext) -> int:
    """With no limit, all that a 32-bit VM can address."""
    return min(run.budget.limits.memory or ADDRESS_SPACE_BYTES, ADDRESS_SPACE_BYTES)


@op("process.assertion_failed")
def assertion_failed(run: RunContext, thrown: list[Thrown]) -> None:
    process = run.get(Lifecycle)
    process.failed_assertion = process.failed_assertion or describe_thrown(thrown, run.get(Sources))


@op("process.finish")
def finish(run: RunContext, exit_code: int, value_json: str | None) -> None:
    """The event loop has run dry."""
    if value_json is not None:
        run.budget.charge("output", utf8_size(value_json))
    run.get(Lifecycle).end(Ending(exit_code & 0xFF, value_json=value_json))


@op("process.exit")
def exit_now(run: RunContext, exit_code: int) -> NoReturn:
    run.get(Lifecycle).end(Ending(exit_code & 0xFF, exited=True))
    raise Ended


@op("process.fail")
def fail(run: RunContext, exit_code: int, code: FailureCode, thrown: list[Thrown]) -> NoReturn:
    run.get(Lifecycle).end(Ending(exit_code & 0xFF or 1, failure_code=code, thrown=thrown))
    raise Ended


@op("process.out_of_memory")
def out_of_memory(run: RunContext) -> NoReturn:
    if is_system_tighter(run.budget.limits.memory, WASM_STACK_BYTES):
        message = f"The run needed more memory than the system allows this process{system_limits()}"
        raise run.budget.stop(RunStopped("ERR_MEMORY_LIMIT", message))
    run.budget.exceed("memory")


@op("process.crash")
def crash(run: RunContext, message: str, stack: str) -> NoReturn:
    """An error escaped the guest runtime itself."""
    raise run.budget.stop(RunStopped("ERR_INTERNAL", f"{CRASH_HEADING}{message[:500]}\n{stack[:2000]}"))


def time_zone_refusal(name: str) -> str | None:
    """Local time is always UTC, so any other `TZ` would give wrong dates without a word."""
    if name.removeprefix(":").removeprefix("Etc/") in _UTC_NAMES:
        return None
    return f"TZ={name[:80]} is not supported by secure-exec: local time is UTC. Pass a timeZone to Intl"
