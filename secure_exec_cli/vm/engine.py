"""The wasmtime engine that snippets run on, and the settings that every engine shares."""

import os
import sys
from ctypes import byref, c_void_p
from functools import partial

from secure_exec_cli.boundary.guest_threads import WASM_STACK_BYTES, interrupters
from secure_exec_cli.vm import capi

OPTIONS: dict[str, bool | int] = {
    "epoch_interruption": True,
    "max_wasm_stack": WASM_STACK_BYTES,
    "async_stack_size": WASM_STACK_BYTES + (8 << 20),  # wasmtime aborts unless this is the larger
    "parallel_compilation": False,  # its thread pool would hang a forked child
    "memory_may_move": False,  # an instance keeps one view of its memory
    "macos_use_mach_ports": False,  # they do not survive a fork
    "native_unwind_info": False,  # registering it slows the start, and only debuggers read it
}


def new_config(options: dict[str, bool | int]) -> int:
    config = capi.config_new()
    for name, value in options.items():
        capi.set_option(config, name, value)
    # Naming a target turns off the features of this particular CPU, so compiled code suits any other.
    capi.check(capi.config_target_set(config, _target().encode()))
    return int(config)


def _target() -> str:
    """wasmtime runs code only for the very triple that its own library was built for."""
    if sys.platform == "darwin":
        return f"{capi.MACHINE}-apple-darwin"
    try:
        is_glibc = bool(os.confstr("CS_GNU_LIBC_VERSION"))
    except (OSError, ValueError):
        is_glibc = False
    return f"{capi.MACHINE}-unknown-linux-{'gnu' if is_glibc else 'musl'}"


def new_engine(config: int) -> int:
    """An engine for the life of the process, which `interrupt_all` reaches."""
    engine: int = capi.engine_new(config)
    interrupters.add(partial(capi.engine_increment_epoch, engine))
    return engine


ENGINE = new_engine(new_config(OPTIONS))


def precompile(wasm: bytes, engine: int = ENGINE) -> bytes:
    """Machine code for `wasm`, in the form that `Image` loads."""
    module, compiled = c_void_p(), capi.Vector()
    capi.check(capi.module_new(engine, wasm, len(wasm), byref(module)))
    try:
        capi.check(capi.module_serialize(module, byref(compiled)))
    finally:
        capi.module_delete(module)
    return capi.take_bytes(compiled)
