"""What the guest's event loop waits on."""

import math
from typing import Any

from secure_exec_cli.gates.basics.clock import Clock
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import op


@op("loop.wait")
def wait(run: RunContext, timeout_ms: float | None) -> int | None:
    """The ticket of the next task to finish, or null when the time is up."""
    return run.get(Clock).wait_for_task(
        timeout_ms if timeout_ms is not None and timeout_ms < math.inf else math.inf
    )


@op("loop.collect")
def collect(run: RunContext, ticket: int) -> Any:
    """The value of a finished task. Throws its error."""
    return run.tasks.collect(ticket)
