"""A compiled module, linked and ready to be copied into instances."""

import os
from ctypes import byref, c_void_p

from secure_exec_cli.system.assets import asset_path
from secure_exec_cli.system.threads import ProcessLock
from secure_exec_cli.vm import capi
from secure_exec_cli.vm.engine import ENGINE
from secure_exec_cli.vm.imports import IMPORTS


class Image:
    """Loads machine code, so `path` must be a file that we wrote."""

    def __init__(self, path: str) -> None:
        module, self.handle = c_void_p(), c_void_p()
        capi.check(capi.module_deserialize_file(ENGINE, os.fsencode(path), byref(module)))
        linker = capi.linker_new(ENGINE)
        try:
            for name, (parameter_count, function) in IMPORTS.items():
                define_import(linker, b"host", name.encode(), [capi.I32] * parameter_count, [], function)
            # The C library imports a few WASI calls for its diagnostics. No real WASI is linked.
            capi.check(capi.linker_trap_unknown_imports(linker, module))
            capi.check(capi.linker_instantiate_pre(linker, module, byref(self.handle)))
        finally:
            capi.linker_delete(linker)
            capi.module_delete(module)


_images: dict[str, Image] = {}
_lock = ProcessLock()


def load_image(name: str) -> Image:
    """The snapshot `name` of the wheel."""
    if name not in _images:
        with _lock:
            if name not in _images:
                _images[name] = _load(name)
    return _images[name]


def _load(name: str) -> Image:
    try:
        return Image(asset_path(f"{name}.cwasm"))
    except capi.WasmtimeError:
        from secure_exec_cli.vm.portable import load_recompiled

        return load_recompiled(name, Image)


def define_import(
    linker: int, module: bytes, name: bytes, parameters: list[int], results: list[int], function: object
) -> None:
    signature = capi.functype_new(byref(_value_types(parameters)), byref(_value_types(results)))
    try:
        names = module, len(module), name, len(name)
        capi.check(capi.linker_define_func(linker, *names, signature, function, None, None))
    finally:
        capi.functype_delete(signature)


def _value_types(kinds: list[int]) -> capi.Vector:
    vector = capi.Vector()
    capi.valtype_vec_new(byref(vector), len(kinds), (c_void_p * len(kinds))(*map(capi.valtype_new, kinds)))
    return vector
