"""A VM as the caller knows it: a number that a transport keeps, and the host that answers its ops."""

from collections.abc import Sequence
from typing import Any, Protocol

from secure_exec_cli.boundary import wire
from secure_exec_cli.boundary.wire import Part
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import RunStopped
from secure_exec_cli.isolation.backend import Backend, Transport, new_number
from secure_exec_cli.isolation.services import Services
from secure_exec_cli.limits import Limits
from secure_exec_cli.system.scarcity import most_vm_bytes

_LONGEST_FORK_S = 10.0


class VmHost(Protocol):
    """What a running VM asks. Any exception but an op's `OpError` ends the call, which raises it."""

    def call_op(self, name: str, arguments: list[Any]) -> object: ...

    def check_room(self, size: int) -> None:
        """Raise unless the arguments of an op may take `size` bytes."""

    def on_interrupt(self) -> None: ...

    def print(self, fd: int, data: str | bytes) -> None: ...


class Vm:
    """Use it from one thread at a time, and call it only on a thread from `start_on_guest_thread`."""

    def __init__(
        self, backend: Backend, image: str, memory_limit: int | None, *, lasts: bool = False
    ) -> None:
        """It is made by its first run. One that `lasts` has many runs, and is never recycled."""
        self._backend = backend
        self._image, self._lasts = image, lasts
        self._most_bytes = min(memory_limit or most_vm_bytes(), most_vm_bytes())
        self._number = new_number()
        self._transport: Transport | None = None
        self._services = _VmServices(backend, _NO_BUDGET)
        self._is_spent = False
        self._why_unfit = ""  # of a copy that failed

    @property
    def is_lost(self) -> bool:
        return bool(self._why_unfit or (self._transport and self._transport.is_lost))

    def grown_bytes(self) -> int:
        """What it holds beyond an idle VM's, as of its last op or interrupt. Any thread may ask."""
        return self._services.guest_bytes

    def run(
        self,
        host: VmHost,
        budget: Budget,
        opening: str,
        *,
        shown_memory: int,
        random_state: int = 1,
        clock_zero: float | None = None,
        buffers_output: bool = False,
        is_watched: bool = False,
    ) -> None:
        """`opening` answers its first op. With a `clock_zero`, it reads the time without asking.

        Unless its output `is_watched`, that may wait until the next op or interrupt.
        """
        if self._why_unfit:
            raise RunStopped("ERR_INTERNAL", self._why_unfit)
        if held_bytes := self._services.held_bytes:
            budget.hold_many(held_bytes, "open hashes, ciphers and compression streams")
        start = opening, shown_memory, random_state, clock_zero, buffers_output, is_watched
        if self._transport:
            return self._call(host, budget, "worker.guest:run", None, *start)
        recipe = self._image, self._most_bytes, self._lasts

        def make_and_run(transport: Transport) -> None:
            self._move_to(transport)
            self._call(host, budget, "worker.guest:run", recipe, *start)
            self._is_spent = not self._lasts

        return self._backend.use(make_and_run)

    def report_calls(self, host: VmHost, budget: Budget, cpu_s: float) -> None:
        """After a run was cut short. Each call that was under way comes to `host` as if it were an op."""
        self._call(host, budget, "worker.guest:report_calls", cpu_s)

    def fork(self, timeout_s: float | None) -> "Vm":
        """An independent twin, between runs. If it cannot be made, it is lost."""
        twin = Vm(self._backend, self._image, self._most_bytes, lasts=True)
        if self._transport:
            twin._move_to(self._transport)
            twin._services.guest_bytes = self.grown_bytes()
            limits = Limits(timeout=min(timeout_s or _LONGEST_FORK_S, _LONGEST_FORK_S), cpu=None)
            try:
                services = Services(self._backend, Budget(limits))
                self._transport.ask(services, "worker.guest:fork", self._number, twin._number)
            except Exception as error:
                twin._why_unfit = f"The session's VM could not be copied: {error}"
        return twin

    def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            transport.drop(self._number, is_spent=self._is_spent)

    def _move_to(self, transport: Transport) -> None:
        self.close()
        transport.keep(self._number, self._most_bytes)
        self._transport = transport

    def _call(self, host: VmHost, budget: Budget, request: str, *arguments: object) -> None:
        assert self._transport
        services = self._services
        services.host, services.budget = host, budget
        try:
            self._transport.ask(services, request, self._number, *arguments)
        finally:
            del services.host  # which holds this VM
            services.budget = _NO_BUDGET


class _VmServices(Services):
    host: VmHost

    def check_message(self, size: int) -> None:
        self.host.check_room(size)

    def call_op(self, call: Sequence[Part]) -> Part:
        return wire.answer(call, self.host.check_room, self.host.call_op)

    def print(self, fd: int, data: str | bytes) -> None:
        self.host.print(fd, data)

    def check_in(self) -> None:
        self.host.on_interrupt()


_NO_BUDGET = Budget(Limits())
