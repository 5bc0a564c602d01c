"""The one loop that hosts a VM: work on a guest thread, answer ops, keep the limits, and clean up."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from secure_exec_cli.budget import Budget
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import BadCall, RunStopped, SecureExecError, WorkerLost
from secure_exec_cli.gates.basics.clock import Clock
from secure_exec_cli.gates.basics.lifecycle import memory_limit
from secure_exec_cli.isolation.vm import Vm
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import Op
from secure_exec_cli.ops.tasks import Task
from secure_exec_cli.result import Layer
from secure_exec_cli.runtime.supervisor import supervise
from secure_exec_cli.system.scarcity import explain_scarcity


class VmJob(ABC):
    """A run, a call of a session, or a part of `check`. Its VM can call only the ops that `find_op` gives."""

    _context: RunContext  # each kind of job makes its own
    _is_in_session = False  # and so the VM outlives the job

    def __init__(self, budget: Budget, find_op: Callable[[str], Op]) -> None:
        self._budget = budget
        self._find_op = find_op
        self._callers_errors: list[BaseException] = []
        self._vm: Vm | None = None
        self._layers: tuple[Layer, ...] = ()

    def complete(self, cancel: Cancel | None) -> None:
        """Wait until the job is done or its budget has stopped it. Raises only the caller's own errors."""
        supervise(self._work, self._budget, cancel)
        self._budget.forget_wakers()
        if self._callers_errors:
            raise self._callers_errors.pop(0)

    def call_op(self, name: str, arguments: list[Any]) -> object:
        if self._budget.pause:
            self._budget.stand_still()
        self._budget.check()
        self._context.op_count += 1
        answer = self._find_op(name)(self._context, arguments)
        if self._budget.stopped:
            raise self._budget.stopped
        return answer.ticket if type(answer) is Task else answer

    def check_room(self, size: int) -> None:
        self._budget.check_room(size, "the size of what it handed to the host")

    def print(self, fd: int, data: str | bytes) -> None:
        raise BadCall("it printed, and has no output")

    def on_interrupt(self) -> None:
        self._budget.charge_thread_cpu()
        self._budget.check_guests()
        self._budget.stand_still()
        self._budget.check()

    @abstractmethod
    def _perform(self) -> None:
        """All of the job, on the guest thread."""

    def _work(self, announce_done: Callable[[], None]) -> None:
        self._context.enter_thread()
        try:
            try:
                self._layers = self._context.backend.prepare(self._budget)
                self._perform()
                self._budget.charge_thread_cpu()
                self._budget.check()
            finally:
                self._close_context()
        except RunStopped as reason:
            if reason.code == "ERR_INTERNAL":  # a worker's failure comes as text
                reason = RunStopped(reason.code, explain_scarcity(reason) or reason.message)
            self._budget.stop(reason).__traceback__ = None  # its frames would keep the whole job alive
        except WorkerLost as lost:
            self._budget.stop(RunStopped("ERR_INTERNAL", explain_scarcity(lost) or str(lost)))
        except SecureExecError as mistake:
            self._callers_errors.append(mistake)
        except BaseException as error:
            message = explain_scarcity(error) or f"{type(error).__name__}: {error}"
            # Near the system's limit, it is chance whether the VM's request fails first or one of ours.
            is_outgrown = isinstance(error, MemoryError) and self._vm is not None
            self._budget.stop(RunStopped("ERR_MEMORY_LIMIT" if is_outgrown else "ERR_INTERNAL", message))
        self._budget.charge_thread_cpu()
        self._budget.ledger.guests.pop(self._vm, None)
        announce_done()
        self._free_vm()  # the caller need not wait for this

    def _free_vm(self) -> None:
        if self._vm and not self._is_in_session:
            vm, self._vm = self._vm, None
            self._budget.ledger.guests.pop(vm, None)
            vm.close()

    def _run_guest(self, vm: Vm, opening: str, random_state: int = 1, **output: bool) -> None:
        self._vm = vm
        self._budget.ledger.guests[vm] = vm.grown_bytes
        try:
            vm.run(
                self,
                self._budget,
                opening,
                shown_memory=memory_limit(self._context),
                random_state=random_state,
                clock_zero=self._context.get(Clock).zero(),
                **output,
            )
        finally:
            self._budget.check_guests()

    def _take_vm(self, image: str) -> Vm:
        return Vm(self._context.backend, image, self._budget.limits.memory)

    def _close_context(self) -> None:
        self._context.close()
