"""Compiles one file in a fresh VM, which runs no code of it, sees no other file and has no op of a run.

So a file that takes over the parser can spoil only what is made of itself.
"""

import time
from typing import Any, Literal

from secure_exec_cli import vm
from secure_exec_cli.budget import Budget
from secure_exec_cli.system.scarcity import most_vm_bytes

# A file's bytecode, or as JSON the names that it exports if it is CommonJS.
Product = Literal["bytecode", "exports"]


class _GaveUp(Exception):
    pass


def precompile(request: str, budget: Budget) -> bytes | None:
    """Answer the `request` of guest/node/modules/precompile.ts. Call it on a guest thread that runs no VM.

    It has the time and the memory that the run has left. None if those fall short, or the file is not valid.
    """
    room = int(min(budget.ledger.room_for_guests(), most_vm_bytes() - budget.ledger.guest_bytes()))
    if room <= 0:
        return None
    host, instance = _CompilerHost(request, budget), vm.take_instance(vm.load_image("runtime"), room)
    budget.ledger.guests[instance] = instance.grown_bytes
    try:
        instance.call("run", host, 1, room)
    except (_GaveUp, vm.Trap):
        return None
    finally:
        host.charge_cpu()
        del budget.ledger.guests[instance]
        vm.discard_instance(instance)
    return host.product


class _CompilerHost:
    def __init__(self, request: str, budget: Budget) -> None:
        self.product: bytes | None = None
        self._request = request
        self._budget = budget
        self._charged_until = time.thread_time()  # the thread is shared, so the budget cannot keep its clock

    def call_op(self, name: str, arguments: list[Any]) -> object:
        self._budget.check()
        match name, arguments:
            case "process.start", []:
                return "precompile"
            case "precompile.start", []:
                return self._request
            case "precompile.finish", [bytes(product) | str(product)]:
                self.product = product.encode(errors="replace") if isinstance(product, str) else product
                return None
        raise _GaveUp

    def check_room(self, size: int) -> None:
        if size > self._budget.ledger.room_for_host():
            raise _GaveUp

    def on_interrupt(self) -> None:
        self.charge_cpu()
        self._budget.check()

    def charge_cpu(self) -> None:
        before, self._charged_until = self._charged_until, time.thread_time()
        self._budget.charge_cpu(self._charged_until - before)
