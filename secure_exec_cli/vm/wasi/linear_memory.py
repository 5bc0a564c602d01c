"""Linear memory that we map ourselves, because wasmtime's own limiter does not say when it refuses."""

import mmap
from collections.abc import Sequence
from ctypes import CDLL, CFUNCTYPE, POINTER, Structure, c_int, c_int64, c_size_t, c_void_p

from secure_exec_cli.boundary.tool import MOST_MEMORY_BYTES, Span
from secure_exec_cli.vm import capi
from secure_exec_cli.vm.instance import AddressSpace

CAPACITY = MOST_MEMORY_BYTES
GUARD_BYTES = 32 << 20
# Compiled code checks no bounds: it counts on a fault anywhere in here that the memory has not grown to.
_MAPPED_BYTES = GUARD_BYTES + CAPACITY + GUARD_BYTES
_PROT_NONE = 0
_MAP_FAILED = c_void_p(-1).value

_libc = CDLL(None)
_libc.mmap.restype, _libc.mmap.argtypes = c_void_p, (c_void_p, c_size_t, c_int, c_int, c_int, c_int64)
_libc.mprotect.argtypes = (c_void_p, c_size_t, c_int)
_libc.munmap.argtypes = (c_void_p, c_size_t)

# (environment, size, capacity) -> address
DescribeCallback = CFUNCTYPE(c_void_p, c_void_p, POINTER(c_size_t), POINTER(c_size_t))
# (environment, new size) -> error
GrowCallback = CFUNCTYPE(c_void_p, c_void_p, c_size_t)


class MemoryRequest(Structure):
    """The start of `wasmtime_memory_request_t`."""

    _fields_ = (("type", c_void_p), ("minimum", c_size_t))


class Callbacks(Structure):
    _fields_ = (
        ("environment", c_void_p),
        ("describe", DescribeCallback),
        ("grow", GrowCallback),
        ("finalizer", c_void_p),
    )


# (environment, what is wanted, where to put it) -> error
CreateCallback = CFUNCTYPE(c_void_p, c_void_p, POINTER(MemoryRequest), POINTER(Callbacks))


class _Creator(Structure):
    _fields_ = (("environment", c_void_p), ("create", CreateCallback), ("finalizer", c_void_p))


def set_creator(config: int, create: object) -> None:
    install = capi.declare("wasmtime_config_host_memory_creator_set", None, c_void_p, POINTER(_Creator))
    install(config, _Creator(None, create, None))


class LinearMemory:
    """It starts empty, and never moves or shrinks."""

    def __init__(self) -> None:
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        self._mapping = _libc.mmap(None, _MAPPED_BYTES, _PROT_NONE, flags, -1, 0)
        if self._mapping == _MAP_FAILED:
            raise MemoryError("There is no address space left for a WebAssembly memory")
        self.address: int = self._mapping + GUARD_BYTES
        self.size = 0
        self._address_space = memoryview(AddressSpace.from_address(self.address)).cast("B")
        self._view = self._address_space[:0]  # to touch anything past it would be a fault

    def grow_to(self, size: int) -> bool:
        """False if the system has no more to give."""
        access = mmap.PROT_READ | mmap.PROT_WRITE
        if size > CAPACITY or _libc.mprotect(self.address + self.size, size - self.size, access):
            return False
        self.size, self._view = size, self._address_space[:size]
        return True

    def read(self, spans: Sequence[Span]) -> bytes:
        return b"".join([self._view[address : address + length] for address, length in spans])

    def write(self, address: int, data: bytes) -> None:
        self._view[address : address + len(data)] = data

    def close(self) -> None:
        self._view.release()
        self._address_space.release()
        _libc.munmap(self._mapping, _MAPPED_BYTES)
