"""One VM: a copy-on-write instance of an image, with its memory limit."""

from collections.abc import Sequence
from ctypes import byref, c_char, c_int64, c_uint8, c_uint64, c_void_p
from typing import Any, Protocol

from secure_exec_cli.boundary import wire
from secure_exec_cli.boundary.wire import Part
from secure_exec_cli.errors import BadCall, OpError, StackExhausted, Trap
from secure_exec_cli.vm import capi, traps
from secure_exec_cli.vm.engine import ENGINE
from secure_exec_cli.vm.image import Image
from secure_exec_cli.vm.imports import on_epoch, running

AddressSpace = c_char * (1 << 32)
_WASM_PAGE_BYTES = 1 << 16
_RawValues = c_int64 * 8


class Host(Protocol):
    """What a running instance asks. Any exception ends the call, which raises it."""

    def answer(self, call: Sequence[Part]) -> Part:
        """The parts are views of its memory, which must not outlive this."""

    def on_interrupt(self) -> object: ...


class Instance:
    """Use it from one thread at a time, and call it only on a thread from `start_on_guest_thread`."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self._store = capi.store_new(ENGINE, None, None)
        self._context = capi.store_context(self._store)
        self._handle = capi.InstanceHandle()
        self._undelivered: bytes | memoryview = b""
        self._most_bytes: int | None = None
        self._ending: BaseException | None = None
        capi.store_on_epoch(self._store, on_epoch, None, None)
        try:
            trap = c_void_p()
            capi.check(capi.instantiate(image.handle, self._context, self._handle, byref(trap)))
            self._memory_handle = self._export("memory")
        except BaseException:
            capi.store_delete(self._store)
            raise
        base = capi.memory_data(self._context, self._memory_handle)
        self._address_space = memoryview(AddressSpace.from_address(base)).cast("B")
        self.address: int = base
        self._idle_bytes = len(self.memory())
        self.large_restores = 0  # for the pool
        self._exports: dict[str, Any] = {}

    def limit_memory(self, extra_bytes: int) -> None:
        """Let its memory grow to `extra_bytes` more than an idle VM's."""
        most = min(self._idle_bytes + extra_bytes, 1 << 32)
        if most != self._most_bytes:
            capi.store_limiter(self._store, most, -1, -1, -1, -1)
            self._most_bytes = most

    def call(self, export: str, host: Host, *arguments: int) -> None:
        """Call an export that takes 64-bit integers and returns nothing."""
        values, trap = _RawValues(), c_void_p()
        values[: 2 * len(arguments) : 2] = list(arguments)
        if export not in self._exports:
            self._exports[export] = self._export(export)
        self._host = host
        running.instance = self
        capi.context_set_epoch_deadline(self._context, 1)
        traps.enter_guest()
        try:
            error = capi.func_call(self._context, self._exports[export], values, len(arguments), byref(trap))
        finally:
            traps.leave_guest()
            running.instance = None
            self._undelivered = b""
            del self._host
            self.memory()
        if error or trap:
            raise self._take_ending(error, trap)

    def memory(self) -> memoryview:
        """All of its memory as it is now. The view must not outlive the instance."""
        self._size: int = capi.memory_data_size(self._context, self._memory_handle)
        return self._address_space[: self._size]

    def grow_to(self, size: int) -> None:
        pages = (size - len(self.memory())) // _WASM_PAGE_BYTES
        capi.check(capi.memory_grow(self._context, self._memory_handle, pages, byref(c_uint64())))

    def grown_bytes(self) -> int:
        """How much memory it holds beyond an idle VM's. Memory never shrinks, so this is the peak."""
        return self._size - self._idle_bytes

    def close(self) -> None:
        store, self._store = self._store, None
        if store:
            self._address_space.release()
            capi.store_delete(store)

    def _export(self, name: str) -> Any:
        extern = capi.Extern()
        if not capi.instance_export(self._context, self._handle, name.encode(), len(name), byref(extern)):
            raise Trap(f"The module has no export named {name}")
        return byref(extern, capi.Extern.HANDLE_OFFSET)

    def _answer(self, slots: int, count: int, inbox: int, inbox_size: int) -> None:
        memory = self.memory()
        try:
            call = wire.read_parts(memory, slots, count)
        except OpError as error:
            kind, number, data = wire.encode(error)
        else:
            kind, number, data = self._host.answer(call)
        wire.SLOT.pack_into(memory, slots, kind, len(data), number)
        if len(data) > inbox_size:
            self._undelivered = data
        elif data:
            _write(memory, inbox, data)

    def _deliver(self, address: int) -> None:
        data, self._undelivered = self._undelivered, b""
        _write(self.memory(), address, data)

    def _take_ending(self, error: int | None, trap: c_void_p) -> BaseException:
        ending, self._ending = self._ending, None
        if error:
            capi.error_delete(error)
            return ending or Trap("wasmtime refused the call")
        is_overflow = not ending and _is_below_the_stack(capi.trap_message(trap))
        crash = take_trap(trap)
        if is_overflow:
            return StackExhausted("the engine's stack overflowed")
        return ending or crash


def take_trap(trap: c_void_p) -> Trap:
    """Free `trap`, and return it as an exception."""
    code = c_uint8()
    is_overflow = capi.trap_code(trap, byref(code)) and code.value == capi.TRAP_STACK_OVERFLOW
    reason = capi.trap_message(trap).strip().rpartition("\n")[2].strip()
    capi.trap_delete(trap)
    return StackExhausted(reason) if is_overflow else Trap(reason)


def _is_below_the_stack(trap_message: str) -> bool:
    """The engine's own stack is at the bottom of its memory, so overflowing it wraps around to the top."""
    address = trap_message.partition("memory fault at wasm address ")[2].partition(" ")[0]
    return bool(address) and abs(int(address, 16) - (1 << 32)) < 1 << 20


def _write(memory: memoryview, address: int, data: bytes | memoryview) -> None:
    if address + len(data) > len(memory):
        raise BadCall("the place for an answer is out of bounds")
    rest = data
    while len(rest) > wire.STEP_BYTES:
        rest = memoryview(rest)
        memory[address : address + wire.STEP_BYTES] = rest[: wire.STEP_BYTES]
        address, rest = address + wire.STEP_BYTES, rest[wire.STEP_BYTES :]
    memory[address : address + len(rest)] = rest
