"""The part of wasmtime's C API that we use, straight from the shared library in its wheel.

Its Python package takes 58 ms to import and 41 µs a call, and keeps a callback's exception in one
global that threads would swap. The layouts here are those of the pinned version.
"""

import os
import sys
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    PyDLL,
    Structure,
    byref,
    c_bool,
    c_char_p,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
    string_at,
)
from typing import Any

MACHINE = os.uname().machine.replace("arm64", "aarch64")
I32, I64 = 0, 1
TRAP_STACK_OVERFLOW = 0


class WasmtimeError(Exception):
    """wasmtime refused to compile, load or instantiate a module."""


class Vector(Structure):
    _fields_ = (("size", c_size_t), ("data", c_void_p))


class Extern(Structure):
    """A tagged union. The handle of a function or a memory starts at `HANDLE_OFFSET`."""

    HANDLE_OFFSET = 8
    _fields_ = (("kind", c_uint8), ("handle", c_uint64 * 4))


InstanceHandle = c_uint64 * 2

# (environment, caller, arguments, their count) -> trap. A raw value takes four of these words.
ImportCallback = CFUNCTYPE(c_void_p, c_void_p, c_void_p, POINTER(c_uint32), c_size_t)
# (context, environment, ticks until the next call, how to go on) -> error
EpochCallback = CFUNCTYPE(c_void_p, c_void_p, c_void_p, POINTER(c_uint64), c_void_p)


def _library_path() -> str:
    for finder in sys.meta_path:  # importlib.util would add to the start time
        spec = finder.find_spec("wasmtime", None)
        if spec and spec.origin:
            name = "_libwasmtime.dylib" if sys.platform == "darwin" else "_libwasmtime.so"
            return os.path.join(os.path.dirname(spec.origin), f"{sys.platform}-{MACHINE}", name)
    raise WasmtimeError("The wasmtime package is not installed")


LIBRARY_PATH = _library_path()
_slow = CDLL(LIBRARY_PATH)
_quick = PyDLL(LIBRARY_PATH)  # keeps the GIL: under contention, taking it back costs more than these calls do
_P = c_void_p


def _declare(library: CDLL, name: str, result: Any, *arguments: Any) -> Any:
    function = library[name]
    function.restype, function.argtypes = result, arguments
    return function


config_new = _declare(_quick, "wasm_config_new", _P)
config_target_set = _declare(_quick, "wasmtime_config_target_set", _P, _P, c_char_p)
config_enable_flag = _declare(_quick, "wasmtime_config_cranelift_flag_enable", None, _P, c_char_p)
engine_new = _declare(_quick, "wasm_engine_new_with_config", _P, _P)
engine_increment_epoch = _declare(_quick, "wasmtime_engine_increment_epoch", None, _P)

module_new = _declare(_slow, "wasmtime_module_new", _P, _P, c_char_p, c_size_t, _P)
module_delete = _declare(_slow, "wasmtime_module_delete", None, _P)
module_serialize = _declare(_slow, "wasmtime_module_serialize", _P, _P, _P)
module_deserialize_file = _declare(_slow, "wasmtime_module_deserialize_file", _P, _P, c_char_p, _P)

valtype_new = _declare(_quick, "wasm_valtype_new", _P, c_uint8)
valtype_vec_new = _declare(_quick, "wasm_valtype_vec_new", None, _P, c_size_t, _P)
functype_new = _declare(_quick, "wasm_functype_new", _P, _P, _P)
functype_delete = _declare(_quick, "wasm_functype_delete", None, _P)

linker_new = _declare(_quick, "wasmtime_linker_new", _P, _P)
linker_delete = _declare(_quick, "wasmtime_linker_delete", None, _P)
linker_define_func = _declare(
    _quick, "wasmtime_linker_define_func_unchecked", _P,
    _P, c_char_p, c_size_t, c_char_p, c_size_t, _P, ImportCallback, _P, _P,
)  # fmt: skip
linker_trap_unknown_imports = _declare(_quick, "wasmtime_linker_define_unknown_imports_as_traps", _P, _P, _P)
linker_instantiate_pre = _declare(_quick, "wasmtime_linker_instantiate_pre", _P, _P, _P, _P)

store_new = _declare(_quick, "wasmtime_store_new", _P, _P, _P, _P)
store_delete = _declare(_slow, "wasmtime_store_delete", None, _P)
store_context = _declare(_quick, "wasmtime_store_context", _P, _P)
store_limiter = _declare(_quick, "wasmtime_store_limiter", None, _P, *[c_int64] * 5)
store_on_epoch = _declare(_quick, "wasmtime_store_epoch_deadline_callback", None, _P, EpochCallback, _P, _P)
context_set_epoch_deadline = _declare(_quick, "wasmtime_context_set_epoch_deadline", None, _P, c_uint64)

instantiate = _declare(_slow, "wasmtime_instance_pre_instantiate", _P, _P, _P, _P, _P)
instance_export = _declare(_quick, "wasmtime_instance_export_get", c_bool, _P, _P, c_char_p, c_size_t, _P)
func_call = _declare(_slow, "wasmtime_func_call_unchecked", _P, _P, _P, _P, c_size_t, _P)
memory_data = _declare(_quick, "wasmtime_memory_data", _P, _P, _P)
memory_grow = _declare(_quick, "wasmtime_memory_grow", _P, _P, _P, c_uint64, _P)
memory_data_size = _declare(_quick, "wasmtime_memory_data_size", c_size_t, _P, _P)

error_new = _declare(_quick, "wasmtime_error_new", _P, c_char_p)
error_delete = _declare(_quick, "wasmtime_error_delete", None, _P)
trap_new = _declare(_quick, "wasmtime_trap_new", _P, c_char_p, c_size_t)
trap_code = _declare(_quick, "wasmtime_trap_code", c_bool, _P, _P)
trap_delete = _declare(_quick, "wasm_trap_delete", None, _P)
_error_message = _declare(_quick, "wasmtime_error_message", None, _P, _P)
_trap_message = _declare(_quick, "wasm_trap_message", None, _P, _P)
_byte_vec_delete = _declare(_quick, "wasm_byte_vec_delete", None, _P)


def declare(name: str, result: Any, *arguments: Any, is_slow: bool = False) -> Any:
    """For a function that most runs do not need."""
    return _declare(_slow if is_slow else _quick, name, result, *arguments)


def set_option(config: int, name: str, value: bool | int) -> None:
    kind = c_bool if isinstance(value, bool) else c_uint64
    _declare(_quick, f"wasmtime_config_{name}_set", None, _P, kind)(config, value)


def check(error: int | None) -> None:
    """Raise, and free, what a function returned if that is an error."""
    if error:
        message = _message(_error_message, error)
        error_delete(error)
        raise WasmtimeError(message)


def trap_message(trap: c_void_p) -> str:
    return _message(_trap_message, trap)


def take_bytes(vector: Vector) -> bytes:
    data = string_at(vector.data, vector.size)
    _byte_vec_delete(byref(vector))
    return data


def _message(read: Any, source: object) -> str:
    text = Vector()
    read(source, byref(text))
    return take_bytes(text).decode(errors="replace").rstrip("\0")
