"""From the untrusted bytes of a module to its machine code, by way of two caches and a throwaway worker."""

import hashlib
import os
import threading
from functools import cache
from importlib.util import find_spec
from weakref import WeakValueDictionary

from secure_exec_cli.boundary.tool import TRAILER
from secure_exec_cli.errors import RunStopped, WorkerLost
from secure_exec_cli.isolation.tool import ToolModule, compile_tool, try_loading
from secure_exec_cli.limits import MIB, format_size
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.system import user_cache
from secure_exec_cli.system.lru import Lru
from secure_exec_cli.system.threads import ProcessLock
from secure_exec_cli.system.waiting import wait_until

_CACHE_KIND = "tool"
_MOST_STORED_BYTES = 1024 * MIB
_COMPILER_BASE_BYTES = 1024 * MIB
_COMPILER_BYTES_PER_BYTE = 128

_compiled: Lru[bytes, ToolModule] = Lru(most_entries=16, most_size=256 * MIB)
# Runs that want the same module wait for one compilation, each under its own deadline.
_turns: "WeakValueDictionary[bytes, threading.Lock]" = WeakValueDictionary()
_lock = ProcessLock()
os.register_at_fork(after_in_child=_turns.clear)


def load_module(data: bytes, run: RunContext) -> ToolModule:
    """Raises `OpError` for a module that cannot run, and `RunStopped` at a limit."""
    budget = run.budget
    budget.check_size("wasm", len(data))
    key = hashlib.sha256(data).digest() + _compiler_identity()
    with _lock:
        turn = _turns.setdefault(key, threading.Lock())
    wait_until(lambda seconds: turn.acquire(timeout=seconds), budget.check)
    try:
        with _lock:
            module = _compiled.get(key)
        module = module or _load_stored(key, run) or _compile(key, data, run)
        with _lock:
            _compiled.put(key, module, module.size)
    finally:
        turn.release()
    return module


@cache
def _compiler_identity() -> bytes:
    """Changes whenever wasmtime or this package is installed anew. It loads neither's native code."""
    wasmtime = find_spec("wasmtime")
    files = [os.stat(path) for path in (wasmtime and wasmtime.origin, __file__) if path]
    stamps = [(file.st_size, file.st_mtime_ns) for file in files]
    return repr((stamps, os.uname().machine, TRAILER.format)).encode()


def _load_stored(key: bytes, run: RunContext) -> ToolModule | None:
    machine_code = user_cache.read_sealed(_CACHE_KIND, key)
    if machine_code and try_loading(run.backend, run.budget, module := ToolModule(key, machine_code)):
        return module
    return None


def _compile(key: bytes, data: bytes, run: RunContext) -> ToolModule:
    most_bytes = _COMPILER_BASE_BYTES + _COMPILER_BYTES_PER_BYTE * (len(data) // MIB) * MIB
    try:
        machine_code = compile_tool(run.backend, run.budget, most_bytes, data)
    except (WorkerLost, MemoryError):
        message = f"The WebAssembly module could not be compiled within {format_size(most_bytes)} of memory"
        raise run.budget.stop(RunStopped("ERR_WASM_LIMIT", message)) from None
    user_cache.write_sealed(_CACHE_KIND, key, machine_code, _MOST_STORED_BYTES)
    return ToolModule(key, machine_code)
