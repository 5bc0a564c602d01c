"""The tools that one run has started: which may start, how many, and the thread of each."""

import os
import time
from collections.abc import Callable
from functools import partial

from secure_exec_cli.boundary.guest_threads import interrupt_until, start_on_guest_thread
from secure_exec_cli.errors import AccessDenied, OpError, RunStopped, Trap, WorkerLost
from secure_exec_cli.gates.basics.clock import Clock
from secure_exec_cli.gates.files.confined import code_of
from secure_exec_cli.gates.files.file_system import FileSystem
from secure_exec_cli.gates.tools.started import SIGKILL, StartedTool
from secure_exec_cli.gates.tools.wasi.host import run_tool
from secure_exec_cli.gates.tools.wasi.modules import load_module
from secure_exec_cli.gates.tools.wasi.tool import Shared
from secure_exec_cli.isolation.tool import ToolModule
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.policy.grants import Tool, find_tool
from secure_exec_cli.policy.tool_denials import describe_denied_tool

MAX_CHILDREN = 32
_UNWINDING_S = 0.25


class ToolGate(Capability):
    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        # What tools share is made first: no two threads then make it, and it is closed after them.
        self._files = run.get(FileSystem)
        run.get(Clock)
        run.get(Shared)
        self._children: dict[int, StartedTool] = {}
        self._released: list[StartedTool] = []
        self._modules: dict[Tool, ToolModule] = {}
        self._last_pid = 1
        run.budget.on_stop(self._kill_all)

    def start(self, name: str, argv: list[str], env: list[str], cwd: str) -> int:
        tool = self._grant(name)
        if any("\0" in text for text in (*argv, *env)):
            raise OpError("EINVAL", "An argument or a variable has a NUL character")
        self._released = [child for child in self._released if not child.ended.is_set()]
        if len(self._children) + len(self._released) >= MAX_CHILDREN:
            raise OpError("EAGAIN", f"spawn {name} EAGAIN: at most {MAX_CHILDREN} tools can run at once")
        child = StartedTool(self.run.budget)
        if tool:
            variables = {key: value for key, _, value in (pair.partition("=") for pair in env)}
            folder = self._folder(cwd)
            work = partial(run_tool, self.run, self._load(tool), argv, variables, folder, child, child.stop)
            start_on_guest_thread(partial(self._run, child, name, work))
        else:
            child.end(0)  # a dry run's stand-in
        self._last_pid += 1
        self._children[self._last_pid] = child
        return self._last_pid

    def find(self, pid: int) -> StartedTool:
        if pid not in self._children:
            raise OpError("ESRCH", "There is no such tool")
        return self._children[pid]

    def release(self, pid: int) -> None:
        self.find(pid).discard()
        self._released.append(self._children.pop(pid))

    def close(self) -> None:
        """It waits a moment, so that what a tool has used and done is in the run's result."""
        self._kill_all()
        give_up_at = time.monotonic() + _UNWINDING_S
        for child in (*self._children.values(), *self._released):
            interrupt_until(child.ended.wait, give_up_at)

    def _kill_all(self) -> None:
        for child in list(self._children.values()):
            child.kill(SIGKILL)

    def _grant(self, name: str) -> Tool | None:
        tool = find_tool(self.run.policy.tools, name)
        self.run.access.record("tool", "run", name, allowed=bool(tool), rule=tool.key if tool else None)
        if tool is None:
            self._deny(name)
        return tool

    def _deny(self, name: str) -> None:
        raise AccessDenied(describe_denied_tool(name))

    def _folder(self, cwd: str) -> str:
        try:
            with self.run.lock:
                return self._files.real_folder(cwd)
        except OSError as error:
            raise OpError(code_of(error), "The working folder cannot be used") from None

    def _load(self, tool: Tool) -> ToolModule:
        if tool not in self._modules:
            try:
                with open(tool.wasm, "rb") as file:
                    self.run.budget.check_size("wasm", os.fstat(file.fileno()).st_size)
                    data = file.read()
            except OSError as error:
                raise OpError("ERR_INVALID_STATE", f"[{tool.key}] cannot be read: {error.strerror}") from None
            try:
                self._modules[tool] = load_module(data, self.run)
            except OpError as error:
                raise OpError(error.code, f"[{tool.key}] cannot be loaded: {error}") from None
        return self._modules[tool]

    def _run(self, child: StartedTool, name: str, work: Callable[[], int]) -> None:
        code, last_words = None, ""
        try:
            code = work()
        except Trap as trap:
            last_words = f"{name}: {trap}\n"
        except WorkerLost as lost:  # even if it was killed, since no signal would explain this
            self.run.budget.stop(RunStopped("ERR_INTERNAL", str(lost)))
        except RunStopped as reason:
            if not child.stop.is_set():
                self.run.budget.stop(reason)
        except BaseException as error:
            if not child.stop.is_set():
                self.run.budget.stop(RunStopped("ERR_INTERNAL", f"{type(error).__name__}: {error}"))
        child.end(code, last_words)
