"""A WASI tool: compiling its module, keeping that loaded, and running it. The caller answers its imports."""

import os
from collections.abc import Sequence
from contextlib import closing

from secure_exec_cli.boundary import wire
from secure_exec_cli.boundary.caller import Caller
from secure_exec_cli.limits import MIB
from secure_exec_cli.system.lru import Lru
from secure_exec_cli.system.threads import ProcessLock
from secure_exec_cli.vm.capi import WasmtimeError
from secure_exec_cli.vm.wasi.instance import WasiInstance
from secure_exec_cli.vm.wasi.module import WasiModule, check_header, compile_module
from secure_exec_cli.worker.tool_call import ToolCall

_MOST_COMPILER_THREADS = 16  # each adds to its memory

# Not among what is `kept` for the caller, since none of it is a reason for a worker to stay.
_loaded: Lru[bytes, WasiModule] = Lru(most_entries=16, most_size=256 * MIB)
_lock = ProcessLock()


def compile_tool(caller: Caller, wasm: bytes) -> Sequence[object]:
    """Only in a worker of its own."""
    if (os.cpu_count() or 1) > _MOST_COMPILER_THREADS:
        os.environ["RAYON_NUM_THREADS"] = str(_MOST_COMPILER_THREADS)
    check_header(wasm)
    machine_code = compile_module(wasm)
    WasiModule(machine_code)  # refuses the wrong imports and exports
    return [machine_code]


def load(caller: Caller, key: bytes, machine_code: bytes) -> Sequence[object]:
    try:
        _find(key, machine_code)
    except WasmtimeError:
        return [False]
    return [True]


def run(caller: Caller, key: bytes, machine_code: bytes | None) -> Sequence[object]:
    """Answers no if it needs the machine code."""
    if module := _find(key, machine_code):
        with closing(WasiInstance(module)) as instance:
            instance.start(_Relay(caller, instance))
    return [bool(module)]


def _find(key: bytes, machine_code: bytes | None) -> WasiModule | None:
    with _lock:
        module = _loaded.get(key)
    if machine_code and not module:
        module = WasiModule(machine_code)
        with _lock:
            _loaded.put(key, module, module.size)
    return module


class _Relay:
    def __init__(self, caller: Caller, instance: WasiInstance) -> None:
        self._caller, self._memory = caller, instance.memory
        self.on_interrupt = caller.check_in

    def call_import(self, name: str, arguments: list[int]) -> int:
        return self._caller.call_import(ToolCall(name, arguments, self._memory))

    def check_growth(self, size: int) -> None:
        self._caller.call_op([wire.encode("grow"), wire.encode(size)])

    def on_memory_denied(self) -> None:
        self._caller.call_op([wire.encode("cannot_grow")])
