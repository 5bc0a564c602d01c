"""Compiles one file in a fresh VM, which runs no code of it, sees no other file and has no op of a run.

So a file that takes over the parser can spoil only what is made of itself.
"""

from typing import Any, Literal, NoReturn

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import Trap
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.isolation.vm import Vm
from secure_exec_cli.system.green import thread_cpu_s
from secure_exec_cli.system.scarcity import most_vm_bytes

# A file's bytecode, or as JSON the names that it exports if it is CommonJS.
Product = Literal["bytecode", "exports"]


class _GaveUp(Exception):
    pass


def precompile(request: str, budget: Budget, backend: Backend) -> bytes | None:
    """Answer the `request` of guest/node/modules/precompile.ts. Call it on a guest thread that runs no VM.

    It has the time and the memory that the run has left. None if those fall short, or the file is not valid.
    """
    room = int(min(budget.ledger.room_for_guests(), most_vm_bytes() - budget.ledger.guest_bytes()))
    if room <= 0:
        return None
    host, vm = _CompilerHost(request, budget), Vm(backend, "runtime", room)
    budget.ledger.guests[vm] = vm.grown_bytes
    try:
        vm.run(host, budget, "precompile", shown_memory=room)
    except (_GaveUp, Trap):
        return None
    finally:
        host.charge_cpu()
        del budget.ledger.guests[vm]
        vm.close()
    return host.product


class _CompilerHost:
    def __init__(self, request: str, budget: Budget) -> None:
        self.product: bytes | None = None
        self._request = request
        self._budget = budget
        self._charged_until = thread_cpu_s()  # the thread is shared, so the budget cannot keep its clock

    def call_op(self, name: str, arguments: list[Any]) -> object:
        self._budget.check()
        match name, arguments:
            case "precompile.start", []:
                return self._request
            case "precompile.finish", [bytes(product) | str(product)]:
                self.product = product.encode(errors="replace") if isinstance(product, str) else product
                return None
        raise _GaveUp

    def check_room(self, size: int) -> None:
        if size > self._budget.ledger.room_for_host():
            raise _GaveUp

    def print(self, fd: int, data: str | bytes) -> NoReturn:
        raise _GaveUp

    def on_interrupt(self) -> None:
        self.charge_cpu()
        self._budget.check()

    def charge_cpu(self) -> None:
        before, self._charged_until = self._charged_until, thread_cpu_s()
        self._budget.charge_cpu(self._charged_until - before)
