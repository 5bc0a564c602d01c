"""One run of a WASI command, and the engine that such runs share."""

import threading
from ctypes import byref, c_int64, c_void_p
from typing import Any, Protocol

from secure_exec_cli.boundary import preview1
from secure_exec_cli.errors import Trap
from secure_exec_cli.vm import capi, engine, traps
from secure_exec_cli.vm.instance import take_trap
from secure_exec_cli.vm.wasi import linear_memory, tables

# A command may run inside an op, so this must fit in what `guest_threads.py` leaves above a snippet's frames.
_STACK_BYTES = 8 << 20

# Each would let a module hold memory that we do not count, or wait where no epoch reaches it.
REFUSED_FEATURES = (
    "gc_support",
    "wasm_custom_page_sizes",
    "wasm_exceptions",
    "wasm_function_references",
    "wasm_gc",
    "wasm_memory64",
    "wasm_multi_memory",
    "wasm_threads",
)
OPTIONS: dict[str, bool | int] = {
    **engine.OPTIONS,
    **dict.fromkeys(REFUSED_FEATURES, False),
    "max_wasm_stack": _STACK_BYTES,
    "memory_guard_size": linear_memory.GUARD_BYTES,
    "memory_init_cow": False,  # it works only in memory that wasmtime maps
    "memory_reservation": linear_memory.CAPACITY,
}


class LinkedModule(Protocol):
    handle: c_void_p


class WasiHost(Protocol):
    """What a running command asks. Any exception ends it, and `start` raises that."""

    def call_import(self, name: str, arguments: list[int]) -> int: ...

    def on_interrupt(self) -> None: ...

    def check_growth(self, size: int) -> None:
        """Raise unless its memory may have `size` bytes in all."""

    def on_memory_denied(self) -> None:
        """It wanted more memory than the system has. This must raise."""


class WasiInstance:
    """Start it once, on a thread from `start_on_guest_thread`, and close it after that has returned."""

    def __init__(self, module: LinkedModule) -> None:
        self._module = module
        self.memory = linear_memory.LinearMemory()
        self._ending: BaseException | None = None
        self._store = capi.store_new(ENGINE, None, None)
        capi.store_limiter(self._store, -1, tables.MOST_ELEMENTS, 1, tables.MOST_TABLES, 1)
        capi.store_on_epoch(self._store, _on_epoch, None, None)

    def start(self, host: WasiHost) -> None:
        """Instantiate the module and run `_start` to its end."""
        context = capi.store_context(self._store)
        capi.context_set_epoch_deadline(context, 1)
        host.on_interrupt()  # an interrupt may have come before there was a deadline to pass
        self._host = host
        _running.instance = self
        traps.enter_guest()
        try:
            handle, entry, trap = capi.InstanceHandle(), capi.Extern(), c_void_p()
            self._check(capi.instantiate(self._module.handle, context, handle, byref(trap)), trap)
            capi.instance_export(context, handle, b"_start", len(b"_start"), byref(entry))
            function = byref(entry, capi.Extern.HANDLE_OFFSET)
            self._check(capi.func_call(context, function, (c_int64 * 2)(), 0, byref(trap)), trap)
        finally:
            traps.leave_guest()
            _running.instance = self._ending = None
            del self._host

    def close(self) -> None:
        store, self._store = self._store, None
        if store:
            capi.store_delete(store)
            self.memory.close()

    def _check(self, error: int | None, trap: c_void_p) -> None:
        crash = take_trap(trap) if trap else None
        try:
            capi.check(error)
        except capi.WasmtimeError as refusal:
            crash = Trap(str(refusal).strip().rpartition("\n")[2].strip())
        if ending := self._ending or crash:
            raise ending

    def _grow_to(self, size: int) -> None:
        self._host.check_growth(size)
        if not self.memory.grow_to(size):
            self._host.on_memory_denied()
            raise Trap("out of memory")

    def _end(self, error: BaseException) -> None:
        self._ending = self._ending or error


# No exception may leave a callback: ctypes would print it and let the command go on.

_running = threading.local()


def _import(name: str, parameters: str) -> Any:
    places = [(4 * index, kind == "I") for index, kind in enumerate(parameters)]

    def call(environment: int, caller: int, words: Any, count: int) -> Any:
        instance = _running.instance
        try:
            if instance._ending is None:
                arguments = [words[at] | words[at + 1] << 32 if wide else words[at] for at, wide in places]
                words[0] = instance._host.call_import(name, arguments)
                return None
        except BaseException as error:
            instance._end(error)
        return capi.trap_new(b"", 0)

    return capi.ImportCallback(call)


def _check_in(context: int, environment: int, ticks: Any, kind: int) -> Any:
    instance = _running.instance
    try:
        if instance._ending is None:
            ticks[0] = 1
            instance._host.on_interrupt()
            return None
    except BaseException as error:
        instance._end(error)
    return capi.error_new(b"")


def _describe(environment: int, size: Any, capacity: Any) -> Any:
    memory = _running.instance.memory
    size[0], capacity[0] = memory.size, linear_memory.CAPACITY
    return memory.address


def _grow(environment: int, size: int) -> Any:
    try:
        _running.instance._grow_to(size)
    except BaseException as error:
        _running.instance._end(error)
        # An error here only makes `memory.grow` return -1. The next epoch check or import unwinds.
        capi.engine_increment_epoch(ENGINE)
        return capi.error_new(b"")


def _create(environment: int, request: Any, created: Any) -> Any:
    created[0] = linear_memory.Callbacks(None, _on_describe, _on_grow, None)
    return _grow(environment, request[0].minimum)


_on_epoch = capi.EpochCallback(_check_in)
_on_describe = linear_memory.DescribeCallback(_describe)
_on_grow = linear_memory.GrowCallback(_grow)
_on_create = linear_memory.CreateCallback(_create)


def _new_engine() -> int:
    config = engine.new_config(OPTIONS)
    linear_memory.set_creator(config, _on_create)
    return engine.new_engine(config)


ENGINE = _new_engine()
IMPORTS = {name: _import(name, parameters) for name, parameters in preview1.PARAMETERS.items()}
