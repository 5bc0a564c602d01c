"""The ops of host functions. `gate.py` decides."""

from secure_exec_cli.gates.functions.gate import FunctionGate, no_such
from secure_exec_cli.gates.functions.interface import OpenFunctions
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import op
from secure_exec_cli.ops.tasks import Task


@op("function.names")
def names(run: RunContext, collection: str) -> list[str]:
    return list(_gate(run).members(collection))


@op("function.is_open")
def is_open(run: RunContext, collection: str) -> bool:
    """Whether a name that is not listed may be called all the same."""
    return isinstance(_gate(run).members(collection), OpenFunctions)


@op("function.concurrency")
def concurrency(run: RunContext) -> int:
    """How many calls may be under way. The guest queues the rest, in its own memory."""
    return _gate(run).concurrency


@op("function.call")
def call_function(run: RunContext, collection: str, name: str, input_json: str) -> Task[str]:
    """The answer is in the form of `ops.values`."""
    return _gate(run).start(collection, name, input_json)


def _gate(run: RunContext) -> FunctionGate:
    gate = run.find(FunctionGate)
    if gate is None:
        raise no_such("in this run")
    return gate
