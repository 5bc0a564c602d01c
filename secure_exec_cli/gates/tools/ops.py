"""What `node:child_process` is made of. It starts the policy's WASI tools, and never a host process."""

import time
from typing import Literal

from secure_exec_cli.gates.tools.gate import ToolGate
from secure_exec_cli.gates.tools.started import State
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import check_range, op
from secure_exec_cli.ops.tasks import Task
from secure_exec_cli.system.waiting import TICK_S


@op("tool.start")
def start(run: RunContext, name: str, argv: list[str], env: list[str], cwd: str) -> int:
    """The new child's id. Each of `env` is `NAME=value`."""
    return run.get(ToolGate).start(name, argv, env, cwd)


@op("tool.poll")
def poll(run: RunContext, pid: int) -> State:
    """What happens after this is news."""
    return run.get(ToolGate).find(pid).poll()


@op("tool.wait")
def wait(run: RunContext, pid: int, timeout_ms: float) -> float:
    """Block until there is news or the time is up. Gives the real milliseconds that passed."""
    child, began = run.get(ToolGate).find(pid), time.monotonic()
    while (left_s := began + timeout_ms / 1000 - time.monotonic()) > 0:
        run.budget.check()
        if child.wait_for_news(min(left_s, TICK_S)):
            break
    return (time.monotonic() - began) * 1000


@op("tool.wait_later")
def wait_later(run: RunContext, pid: int) -> Task[None]:
    child = run.get(ToolGate).find(pid)
    task: Task[None] = run.tasks.create()
    child.listen(task)
    return task


@op("tool.write")
def write(run: RunContext, pid: int, data: bytes) -> int:
    """How much of `data` the child's stdin had room for."""
    return run.get(ToolGate).find(pid).give(data)


@op("tool.read")
def read(run: RunContext, pid: int, fd: Literal[1, 2]) -> bytes:
    """All that is in the pipe now."""
    return run.get(ToolGate).find(pid).take(fd)


@op("tool.close")
def close(run: RunContext, pid: int, fd: Literal[0, 1, 2]) -> None:
    run.get(ToolGate).find(pid).close(fd)


@op("tool.kill")
def kill(run: RunContext, pid: int, signal: int) -> None:
    check_range("A signal", signal, 1, 64)
    run.get(ToolGate).find(pid).kill(signal)


@op("tool.release")
def release(run: RunContext, pid: int) -> None:
    """Kill it if it still runs, and free its place."""
    run.get(ToolGate).release(pid)
