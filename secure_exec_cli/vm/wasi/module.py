"""A WASI command: compiling its module, and checking that it is one that we can run."""

import re
import weakref
from ctypes import POINTER, byref, c_char_p, c_size_t, c_uint8, c_void_p, cast, string_at

from secure_exec_cli.boundary import preview1
from secure_exec_cli.boundary.tool import TRAILER
from secure_exec_cli.errors import OpError
from secure_exec_cli.vm import capi, engine
from secure_exec_cli.vm.image import define_import
from secure_exec_cli.vm.wasi import tables
from secure_exec_cli.vm.wasi.instance import ENGINE, IMPORTS, OPTIONS, REFUSED_FEATURES

_MAGIC = b"\0asm"
_COMPONENT_LAYER = b"\1\0"
_FUNCTION, _MEMORY = 0, 3
_MOST_REASON_CHARACTERS = 300

# Optimizing a 20 MB Go module takes more than the default time limit, and gigabytes. A module that large
# gets slower code instead: no optimizer, and the single-pass register allocator.
_MOST_OPTIMIZED_BYTES = 8 << 20
_QUICK_COMPILATION = {"cranelift_opt_level": 0, "cranelift_regalloc_algorithm": 1}

_P, _VECTOR = c_void_p, POINTER(capi.Vector)
_deserialize = capi.declare("wasmtime_module_deserialize", _P, _P, c_char_p, c_size_t, _P, is_slow=True)
_validate = capi.declare("wasmtime_module_validate", _P, _P, c_char_p, c_size_t, is_slow=True)
_unlink = capi.declare("wasmtime_instance_pre_delete", None, _P)
_exports = capi.declare("wasmtime_module_exports", None, _P, _VECTOR)
_exports_delete = capi.declare("wasm_exporttype_vec_delete", None, _VECTOR)
_export_name = capi.declare("wasm_exporttype_name", _VECTOR, _P)
_export_type = capi.declare("wasm_exporttype_type", _P, _P)
_kind = capi.declare("wasm_externtype_kind", c_uint8, _P)
_as_function = capi.declare("wasm_externtype_as_functype_const", _P, _P)
_parameters = capi.declare("wasm_functype_params", _VECTOR, _P)
_results = capi.declare("wasm_functype_results", _VECTOR, _P)


class WasiModule:
    """Loads machine code, so that must be exactly what `compile_module` returned."""

    def __init__(self, machine_code: bytes) -> None:
        module, self.handle = c_void_p(), c_void_p()
        self.size = len(machine_code) - TRAILER.size
        capi.check(_deserialize(ENGINE, machine_code, max(self.size, 0), byref(module)))
        try:
            _link(module, self.handle)
            weakref.finalize(self, _unlink, self.handle).atexit = False
            _check_exports(module)
        finally:
            capi.module_delete(module)


def check_header(wasm: bytes) -> None:
    if not wasm.startswith(_MAGIC):
        raise _malformed("it does not start with \\0asm" if wasm else "it is empty")
    if wasm[6:8] == _COMPONENT_LAYER:
        raise _unsupported(
            "is a component, and only WASI preview 1 modules can run (build for wasm32-wasip1)"
        )


def compile_module(wasm: bytes) -> bytes:
    """It takes every core, cannot be interrupted and has no bound: call it only in a throwaway worker."""
    effort = _QUICK_COMPILATION if len(wasm) > _MOST_OPTIMIZED_BYTES else {}
    compiler = engine.new_engine(engine.new_config({**OPTIONS, **effort, "parallel_compilation": True}))
    try:
        capi.check(_validate(compiler, wasm, len(wasm)))
    except capi.WasmtimeError as error:
        raise _explain_invalid(wasm, _reason(error)) from None
    try:
        return engine.precompile(wasm, compiler) + TRAILER.pack(tables.most_table_bytes(wasm))
    except capi.WasmtimeError as error:
        raise _unsupported(f"cannot be compiled: {_reason(error)}") from None


def _explain_invalid(wasm: bytes, reason: str) -> OpError:
    lenient = engine.new_engine(engine.new_config(dict.fromkeys(REFUSED_FEATURES, True)))
    try:
        capi.check(_validate(lenient, wasm, len(wasm)))
    except capi.WasmtimeError as error:
        reason = _reason(error)
        if not re.search("feature required|not enabled", reason):
            return _malformed(reason)
    return _unsupported(f"uses a feature that secure-exec does not support: {reason}")


def _link(module: c_void_p, linked: c_void_p) -> None:
    linker = capi.linker_new(ENGINE)
    try:
        for name, kinds in preview1.PARAMETERS.items():
            parameters = [capi.I64 if kind == "I" else capi.I32 for kind in kinds]
            results = [] if name == "proc_exit" else [capi.I32]
            define_import(linker, preview1.MODULE, name.encode(), parameters, results, IMPORTS[name])
        capi.check(capi.linker_instantiate_pre(linker, module, byref(linked)))
    except capi.WasmtimeError as error:
        raise _unsupported(f"needs more than WASI preview 1 gives: {_reason(error)}") from None
    finally:
        capi.linker_delete(linker)


def _check_exports(module: c_void_p) -> None:
    exports = capi.Vector()
    _exports(module, exports)
    try:
        types = {}
        for export in cast(exports.data, POINTER(c_void_p))[: exports.size]:
            name = _export_name(export).contents
            types[string_at(name.data, name.size)] = _export_type(export)
        entry, memory = types.get(b"_start"), types.get(b"memory")
        if not entry or _kind(entry) != _FUNCTION:
            raise _unsupported("exports no _start function: it is a library or a reactor, not a command")
        if _parameters(_as_function(entry)).contents.size or _results(_as_function(entry)).contents.size:
            raise _unsupported("has a _start function that takes or returns values")
        if not memory or _kind(memory) != _MEMORY:
            raise _unsupported('exports no memory named "memory"')
    finally:
        _exports_delete(exports)


def _reason(error: capi.WasmtimeError) -> str:
    """One short, plain line: it may quote names that the module chose."""
    text = re.sub(r"\s+Caused by:\s+(0: )?|\n +\d+: ", ": ", str(error).strip())
    return "".join(c if c.isprintable() else " " for c in text[:_MOST_REASON_CHARACTERS])


def _malformed(reason: str) -> OpError:
    if "unexpected end" in reason:
        reason = f"it is truncated: {reason}"
    return OpError("ERR_SYNTAX", f"The file is not a valid WebAssembly module: {reason}")


def _unsupported(fault: str) -> OpError:
    return OpError("ERR_UNSUPPORTED", f"The WebAssembly module {fault}")
