"""From the untrusted bytes of a module to its machine code, by way of two caches and a child process."""

import contextlib
import hashlib
import os
import threading
from weakref import WeakValueDictionary

from secure_exec_cli.errors import RunStopped, WorkerLost
from secure_exec_cli.limits import MIB, format_size
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.system import user_cache
from secure_exec_cli.system.lru import Lru
from secure_exec_cli.system.threads import ProcessLock
from secure_exec_cli.system.waiting import wait_until
from secure_exec_cli.vm.capi import WasmtimeError
from secure_exec_cli.vm.wasi.module import WasiModule, check_header, compiler_identity

_CACHE_KIND = "tool"
_MOST_STORED_BYTES = 1024 * MIB
_COMPILER_BASE_BYTES = 1024 * MIB
_COMPILER_BYTES_PER_BYTE = 128

_loaded: Lru[bytes, WasiModule] = Lru(most_entries=16, most_size=256 * MIB)
# Runs that want the same module wait for one compilation, each under its own deadline.
_turns: "WeakValueDictionary[bytes, threading.Lock]" = WeakValueDictionary()
_lock = ProcessLock()
os.register_at_fork(after_in_child=_turns.clear)


def load_module(data: bytes, run: RunContext) -> WasiModule:
    """Raises `OpError` for a module that cannot run, and `RunStopped` at a limit."""
    budget = run.budget
    budget.check_size("wasm", len(data))
    check_header(data)
    key = hashlib.sha256(data).digest() + compiler_identity()
    with _lock:
        turn = _turns.setdefault(key, threading.Lock())
    wait_until(lambda seconds: turn.acquire(timeout=seconds), budget.check)
    try:
        with _lock:
            module = _loaded.get(key)
        module = module or _load_stored(key) or _compile(key, data, run)
        with _lock:
            _loaded.put(key, module, module.size)
    finally:
        turn.release()
    return module


def _load_stored(key: bytes) -> WasiModule | None:
    if machine_code := user_cache.read_sealed(_CACHE_KIND, key):
        with contextlib.suppress(WasmtimeError):
            return WasiModule(machine_code)
    return None


def _compile(key: bytes, data: bytes, run: RunContext) -> WasiModule:
    most_bytes = _COMPILER_BASE_BYTES + _COMPILER_BYTES_PER_BYTE * (len(data) // MIB) * MIB
    try:
        [machine_code] = run.backend.ask_apart(run.budget, most_bytes, "worker.tool:compile_tool", data)
    except WorkerLost:
        message = f"The WebAssembly module could not be compiled within {format_size(most_bytes)} of memory"
        raise run.budget.stop(RunStopped("ERR_WASM_LIMIT", message)) from None
    user_cache.write_sealed(_CACHE_KIND, key, machine_code, _MOST_STORED_BYTES)
    return WasiModule(machine_code)
