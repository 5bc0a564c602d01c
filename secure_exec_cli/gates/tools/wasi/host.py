"""One run of a tool: its instance, and the answers to its imports."""

import contextlib
import threading
from collections.abc import Callable

from secure_exec_cli.errors import AccessDenied, OpError
from secure_exec_cli.gates.tools.wasi import abi
from secure_exec_cli.gates.tools.wasi.descriptors import Table
from secure_exec_cli.gates.tools.wasi.files import FileCalls
from secure_exec_cli.gates.tools.wasi.process import Exited, ProcessCalls
from secure_exec_cli.gates.tools.wasi.tool import RunningTool, Streams
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.vm.wasi.instance import WasiInstance
from secure_exec_cli.vm.wasi.module import WasiModule

_BYTES_PER_STRING = 128  # two Python objects, and their places in lists


def run_tool(
    run: RunContext,
    module: WasiModule,
    argv: list[str],
    env: dict[str, str],
    cwd: str,
    streams: Streams,
    stop: threading.Event,
) -> int:
    """Run a tool to its end on the calling guest thread, and give its exit code.

    Raises `vm.Trap` or `RunStopped`. To kill it, set `stop` and call `vm.interrupt_all`.
    """
    if "PWD" in env:  # Go believes it
        env = {**env, "PWD": cwd}
    tool = RunningTool(run, streams, stop)
    table = Table(tool, cwd)
    host = _Host(tool, module, FileCalls(tool, table), ProcessCalls(tool, table, argv, env))
    string_bytes = sum(_BYTES_PER_STRING + 2 * len(text) for text in (*argv, *env, *env.values()))
    other_bytes = module.table_bytes + string_bytes
    guests = run.budget.ledger.guests
    guests[tool] = lambda: host.instance.peak_bytes() + other_bytes
    try:
        with contextlib.closing(host.instance):
            host.instance.start(host)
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
    def __init__(self, tool: RunningTool, module: WasiModule, *families: object) -> None:
        self._tool = tool
        self.instance = WasiInstance(module)
        self._calls: dict[str, Callable[..., None]] = {
            name: getattr(family, name) for family in families for name in dir(family) if name[0] != "_"
        }

    def call_import(self, name: str, arguments: list[int]) -> int:
        self._tool.check()
        try:
            self._calls[name](abi.Memory(self.instance.memory()), *arguments)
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

    def on_memory_denied(self) -> None:
        self._tool.run.budget.exceed("memory")

    def memory_limit(self) -> float:
        return self.instance.peak_bytes() + self._tool.run.budget.ledger.room_for_guests()
