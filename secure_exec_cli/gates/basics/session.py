"""What the guest asks when its run is one call of a session."""

from secure_exec_cli.gates.basics.lifecycle import CallPurpose, Ending, FailureCode, Lifecycle
from secure_exec_cli.gates.basics.thrown import Thrown
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import op


class CallFacts(Capability):
    purpose: CallPurpose = "value"
    name = ""  # what the engine knows the call's code by
    is_strict = False
    is_new_fork = False


@op("session.start")
def start(run: RunContext) -> tuple[str, bool, bool, CallPurpose]:
    facts = run.get(CallFacts)
    return facts.name, facts.is_strict, facts.is_new_fork, facts.purpose


@op("session.fail")
def fail(run: RunContext, code: FailureCode, thrown: list[Thrown]) -> None:
    """As `process.fail`, but the guest goes on to return, which leaves its engine fit for another call."""
    run.get(Lifecycle).end(Ending(1, failure_code=code, thrown=thrown))
