"""What the guest's event loop waits on."""

import math
from typing import Any

from secure_exec_cli.gates.basics.clock import Clock
from secure_exec_cli.gates.basics.stdio import Stdio
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import op


@op("loop.wait")
def wait(run: RunContext, timeout_ms: float | None) -> int | None:
    """The ticket of the next task to finish, or null when the time is up."""
    timeout_ms = timeout_ms if timeout_ms is not None and timeout_ms < math.inf else math.inf
    ticket = run.get(Clock).wait_for_task(timeout_ms)
    if timeout_ms > 0 and (reason := run.budget.poll()) and reason.code == "ERR_TIME_LIMIT":
        run.notes.append(f"When time ran out, the snippet was waiting for {_awaited(run, timeout_ms)}.")
    return ticket


@op("loop.collect")
def collect(run: RunContext, ticket: int) -> Any:
    """The value of a finished task. Throws its error."""
    return run.tasks.collect(ticket)


def _awaited(run: RunContext, timeout_ms: float) -> str:
    """No function is running, so this is all that is known of where the snippet was."""
    is_reading = run.get(Stdio).is_reading
    candidates = {
        "standard input": is_reading,
        "an answer from a server, a host function or a tool": run.tasks.open_count > is_reading,
        "a timer": timeout_ms < math.inf,
    }
    return ", or for ".join(name for name, is_awaited in candidates.items() if is_awaited) or "nothing"
