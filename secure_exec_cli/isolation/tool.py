"""A WASI tool as the caller knows it: its machine code, and an instance that runs where the backend does."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from secure_exec_cli.boundary import line as kinds
from secure_exec_cli.boundary import wire
from secure_exec_cli.boundary.line import LineEnd
from secure_exec_cli.boundary.tool import (
    ARGUMENTS,
    MOST_MEMORY_BYTES,
    MOST_PIECES,
    MOST_READ_BYTES,
    SPAN,
    TRAILER,
    ImportCall,
    Span,
    ToolMemory,
)
from secure_exec_cli.boundary.wire import Part
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import BadCall, RunStopped
from secure_exec_cli.isolation.backend import Backend, Transport, new_number
from secure_exec_cli.isolation.services import Services
from secure_exec_cli.limits import MIB

_MOST_CODE_BYTES = 1024 * MIB
_NAMES = {name.encode(): name for name in ARGUMENTS}


class ToolModule(NamedTuple):
    """The caller never looks into its machine code. A backend keeps the latest that it has loaded, by key."""

    key: bytes
    machine_code: bytes

    @property
    def size(self) -> int:
        return len(self.machine_code)

    @property
    def table_bytes(self) -> int:
        return int(TRAILER.unpack_from(self.machine_code, self.size - TRAILER.size)[0])


class ToolHost(Protocol):
    """What a running tool asks. Any exception ends it, and `ToolInstance.run` raises that."""

    def call_import(self, name: str, arguments: Sequence[int], memory: ToolMemory) -> int:
        """It is one of preview 1, and its arguments are of the right number and width."""

    def on_interrupt(self) -> None: ...

    def why_killed(self) -> RunStopped | None: ...


def compile_tool(backend: Backend, budget: Budget, most_bytes: int, wasm: bytes) -> bytes:
    """Always in a fresh worker, which no other module or snippet can have taken over."""
    match backend.ask_apart(budget, most_bytes, "worker.tool:compile_tool", wasm, kind=_CompilerServices):
        case [bytes(machine_code)] if len(machine_code) > TRAILER.size:
            return machine_code
    raise BadCall("its answer is not machine code")


def try_loading(backend: Backend, budget: Budget, module: ToolModule) -> bool:
    """False if wasmtime will not have it."""
    services = _FewServices(backend, budget)
    return backend.use(lambda transport: _send(transport, services, "worker.tool:load", module))


def _send(transport: Transport, services: Services, request: str, module: ToolModule) -> bool:
    transport.keep(number := new_number(), module.size)  # so that its cap on memory has room for the copies
    try:
        return _is_yes(transport.ask(services, request, *module))
    finally:
        transport.drop(number)


def _is_yes(answer: Sequence[Any]) -> bool:
    match answer:
        case [bool(is_yes)]:
            return is_yes
    raise BadCall("its answer is neither yes nor no")


class _FewServices(Services):
    def serve(self, values: list[Any]) -> object:
        if values != ["check_in"]:
            raise BadCall("it asked for a service that is not for tools")
        return super().serve(values)


class _CompilerServices(_FewServices):
    def check_message(self, size: int) -> None:
        """Machine code is shared between runs, so it is not for this one's ledger to refuse."""
        if size > _MOST_CODE_BYTES:
            raise MemoryError


class ToolInstance(_FewServices):
    """Run it once, on a thread from `start_on_guest_thread`."""

    memory_bytes = 0  # what it has been granted. It never shrinks, and any thread may ask
    _host: ToolHost

    def __init__(self, backend: Backend, budget: Budget) -> None:
        super().__init__(backend, budget)
        self._backend = backend

    def run(self, module: ToolModule, host: ToolHost) -> None:
        """To the end of `_start`. Raises `Trap`, `WorkerLost` or what `host` raised."""

        def run_on(transport: Transport) -> None:
            was_kept = _is_yes(transport.ask(self, "worker.tool:run", module.key, None))
            if not (was_kept or _send(transport, self, "worker.tool:run", module)):
                raise BadCall("it did not run the module that it was sent")

        self._host = host
        try:
            self._backend.use(run_on)
        finally:
            del self._host  # which may hold this instance

    def call_import(self, call: ImportCall) -> int:
        return self._host.call_import(call.name, call.arguments, call.memory)

    def serve_import(self, parts: list[Part], line: LineEnd) -> list[Part]:
        if len(parts) < 2 or (name := _NAMES.get(bytes(parts[0][2]), "")) not in ARGUMENTS:
            raise BadCall("it called an import that WASI preview 1 does not have")
        if len(packed := parts[1][2]) != ARGUMENTS[name].size:
            raise BadCall(f"it called {name} with the wrong arguments")
        memory = _MemoryOverLine(line, self, parts[2:])
        error_number = self._host.call_import(name, ARGUMENTS[name].unpack(packed), memory)
        return [(wire.NUMBER, error_number, b""), *memory.unsent]

    def call_op(self, call: Sequence[Part]) -> Part:
        match wire.decode(call, self.check_message):
            case ["grow", int(size)] if self.memory_bytes <= size <= MOST_MEMORY_BYTES:
                if size - self.memory_bytes > self.budget.ledger.room_for_guests():
                    self.budget.exceed("memory")
                self.memory_bytes = size
            case ["cannot_grow"]:
                self.budget.exceed("memory")
            case _:
                raise BadCall("it asked for memory in a way that no tool can")
        return wire.encode(None)

    def check_message(self, size: int) -> None:
        if size > MOST_READ_BYTES:
            raise BadCall("a tool's message is too long")
        self.budget.check_room(size, "what a tool wrote to its pipes or files")

    def check_in(self) -> None:
        self._host.on_interrupt()

    def poll(self) -> RunStopped | None:
        return super().poll() or self._host.why_killed()


class _MemoryOverLine:
    """For one call. Its size is what the caller granted, whatever the worker has."""

    def __init__(self, line: LineEnd, instance: ToolInstance, pieces: list[Part]) -> None:
        self.size = instance.memory_bytes
        self.unsent: list[Part] = []
        self._line, self._instance, self._pieces = line, instance, pieces
        self._unsent_bytes = 0
        for _, address, data in pieces:
            if address % 1 or not 0 <= address <= self.size - len(data):
                raise BadCall("it sent a piece from outside the tool's memory")

    def read(self, spans: Sequence[Span]) -> bytes:
        found = []
        for address, length in spans:
            for _, start, data in self._pieces:
                if 0 <= (at := address - int(start)) <= len(data) - length:
                    found.append(data[at : at + length])
                    break
            else:
                return self._fetch(spans)
        return b"".join(found)

    def write(self, address: int, data: bytes) -> None:
        self._pieces = []  # they may be out of date
        self.unsent.append((wire.BYTES, address, data))
        self._unsent_bytes += len(data)
        if len(self.unsent) == MOST_PIECES or self._unsent_bytes > MOST_READ_BYTES:
            self._send(())

    def _fetch(self, spans: Sequence[Span]) -> bytes:
        self._send(spans)
        parts = self._line.receive(self._instance.check_message)
        wanted = sum(length for _, length in spans)
        if self._line.heard.kind != kinds.MEMORY or [len(part[2]) for part in parts] != [wanted]:
            raise BadCall("it did not send the memory that it was asked for")
        return bytes(parts[0][2])

    def _send(self, spans: Sequence[Span]) -> None:
        packed = b"".join([SPAN.pack(*span) for span in spans])
        self._line.send(kinds.MEMORY, [wire.encode(packed), *self.unsent])
        self.unsent, self._unsent_bytes = [], 0
