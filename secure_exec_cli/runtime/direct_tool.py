"""A run whose program is a WebAssembly tool instead of a snippet."""

import os
import threading

from secure_exec_cli.errors import OpError, StackExhausted, Trap, UsageError
from secure_exec_cli.gates.basics.sources import WORKSPACE
from secure_exec_cli.gates.basics.stdio import Stdio
from secure_exec_cli.gates.basics.variables import GrantedVariables
from secure_exec_cli.gates.tools.wasi.host import run_tool
from secure_exec_cli.gates.tools.wasi.modules import load_module
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.runtime import conclusion
from secure_exec_cli.runtime.request import RunRequest


def run_directly(run: RunContext, request: RunRequest, wasm: bytes) -> conclusion.Conclusion:
    if request.has_records:
        raise UsageError(f"{request.filename} is a WebAssembly module, which has no function to take records")
    try:
        module = load_module(wasm, run)
    except OpError as error:
        return conclusion.of_crash("CompileError", error.message, error.code)
    # The policy's own tools are not charged: its author chose them, and all runs share their code.
    run.budget.hold(module.size, "its machine code")
    argv = [os.path.basename(request.filename), *request.args]  # never a host path
    variables = run.get(GrantedVariables).read_all()  # WASI has no way to ask for one
    try:
        code = run_tool(run, module, argv, variables, WORKSPACE, run.get(Stdio), threading.Event())
    except Trap as trap:
        reason = "call stack exhausted" if isinstance(trap, StackExhausted) else str(trap)
        return conclusion.of_crash("RuntimeError", f"The tool trapped: {reason.removeprefix('wasm trap: ')}")
    return conclusion.of_exit("The tool", code)
