"""One run of a tool: its instance, and the answers to its imports."""

import threading
from collections.abc import Callable, Sequence

from secure_exec_cli.boundary.preview1 import PARAMETERS
from secure_exec_cli.boundary.tool import ToolMemory
from secure_exec_cli.errors import AccessDenied, OpError
from secure_exec_cli.gates.tools.wasi import abi
from secure_exec_cli.gates.tools.wasi.descriptors import Table
from secure_exec_cli.gates.tools.wasi.files import FileCalls
from secure_exec_cli.gates.tools.wasi.process import Exited, ProcessCalls
from secure_exec_cli.gates.tools.wasi.tool import RunningTool, Streams
from secure_exec_cli.isolation.tool import ToolModule
from secure_exec_cli.ops.context import RunContext

_BYTES_PER_STRING = 128  # two Python objects, and their places in lists


def run_tool(
    run: RunContext,
    module: ToolModule,
    argv: list[str],
    env: dict[str, str],
    cwd: str,
    streams: Streams,
    stop: threading.Event,
) -> int:
    """Run a tool to its end on the calling guest thread, and give its exit code.

    Raises `Trap`, `RunStopped` or `WorkerLost`. To kill it, set `stop` and call `interrupt_all`.
    """
    if "PWD" in env:  # Go believes it
        env = {**env, "PWD": cwd}
    tool = RunningTool(run, streams, stop)
    table = Table(tool, cwd)
    host = _Host(tool, FileCalls(tool, table), ProcessCalls(tool, table, argv, env))
    string_bytes = sum(_BYTES_PER_STRING + 2 * len(text) for text in (*argv, *env, *env.values()))
    other_bytes = module.table_bytes + string_bytes
    guests = run.budget.ledger.guests
    guests[tool] = lambda: tool.instance.memory_bytes + other_bytes
    try:
        tool.instance.run(module, host)
    except Exited as exited:
        return exited.code
    finally:
        table.close_all()
        tool.charge_cpu()
        try:
            run.budget.check_guests()
        finally:
            del guests[tool]
    return 0


class _Host:
    def __init__(self, tool: RunningTool, files: FileCalls, process: ProcessCalls) -> None:
        self._tool = tool
        self.why_killed = tool.why_killed
        self._calls: dict[str, Callable[..., None]] = {
            name: getattr(files, name, None) or getattr(process, name) for name in PARAMETERS
        }

    def call_import(self, name: str, arguments: Sequence[int], memory: ToolMemory) -> int:
        self._tool.check()
        try:
            self._calls[name](abi.Memory(memory), *arguments)
        except OSError as error:
            return abi.errno_of(error)
        except AccessDenied:
            return abi.ERRNO_BY_NAME["EACCES"]
        except OpError as error:
            return abi.ERRNO_BY_NAME.get(error.code, abi.ERRNO_BY_NAME["EIO"])
        finally:
            self._tool.check()
        return 0

    def on_interrupt(self) -> None:
        self._tool.account()
        self._tool.check()
