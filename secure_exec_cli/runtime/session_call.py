"""One call of a session: a run that borrows its VM and its files, and gives them back."""

import time
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING

from secure_exec_cli.errors import RunStopped
from secure_exec_cli.gates.basics.clock import Clock
from secure_exec_cli.gates.basics.session import CallFacts
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.files.file_system import FileSystem
from secure_exec_cli.gates.files.kept import KeptFiles
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.isolation.vm import Vm
from secure_exec_cli.limits import MIB
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.runtime.request import RunRequest
from secure_exec_cli.runtime.run import Run
from secure_exec_cli.source.compile import kind_of
from secure_exec_cli.source.program import Program

if TYPE_CHECKING:
    from secure_exec_cli.gates.functions.interface import Collection

# Sources are kept only to place errors, so the oldest can go.
_KEPT_SOURCE_BYTES = 16 * MIB


class SessionState:
    """All that lasts between calls. The VM is freed with it, so never under a call that still unwinds."""

    def __init__(self) -> None:
        self.calls = 0
        self.vm: Vm | None = None
        self.is_new_fork = False
        self.programs: Sources | None = None
        self.files: KeptFiles | None = None
        self.elapsed_ms = 0.0
        self.idle_since = time.monotonic()

    def own(self, vm: Vm) -> Vm:
        self.vm = vm
        weakref.finalize(self, vm.close).atexit = False
        return vm

    @property
    def is_lost(self) -> bool:
        return self.vm is not None and self.vm.is_lost

    def fork(self, timeout_s: float | None) -> "SessionState":
        twin = SessionState()
        twin.calls, twin.elapsed_ms, twin.idle_since = self.calls, self.elapsed_ms, self.idle_since
        twin.programs = self.programs.fork() if self.programs else None
        twin.files = self.files.fork() if self.files else None
        if self.vm:
            twin.own(self.vm.fork(timeout_s))
            twin.is_new_fork = True
        return twin


class SessionCall(Run):
    """Its budget, log, tasks and connections are its own, so none of them can reach the next call."""

    _is_in_session = True

    def __init__(
        self,
        state: SessionState,
        policy: Policy,
        request: RunRequest,
        backend: Backend,
        collections: "Mapping[str, Collection]",
    ) -> None:
        self.number = state.calls = state.calls + 1
        stem, _, ending = request.filename.partition(".")
        self._has_unique_name = stem == "snippet" and ending == (request.language or "ts")
        if self._has_unique_name:
            request = request._replace(filename=f"call-{self.number}.{ending}")
        super().__init__(policy, request, backend, collections)
        self._state = state
        self._process.is_in_session = True
        if state.vm:
            self._process.collections = ()  # it has their globals already

    @property
    def is_fatal(self) -> bool:
        """Whether the VM was stopped in the middle of its work, or a limit was broken."""
        return self._was_unwound or self._budget.stopped is not None

    def stop(self, reason: RunStopped) -> None:
        self._budget.stop(reason)

    def _prepare(self) -> None:
        state, context = self._state, self._context
        context.get(Clock).resume(state.elapsed_ms, (self._budget.started - state.idle_since) * 1000)
        if state.files:
            state.files.give_to(context.get(FileSystem))
        if state.programs:
            state.programs.move_to(context)

    def _add_entry(self, program: Program) -> None:
        super()._add_entry(program)
        programs, facts = self._context.get(Sources), self._context.get(CallFacts)
        facts.name = programs.entry_path + ("" if self._has_unique_name else f"?call={self.number}")
        facts.purpose = self._request.purpose
        facts.is_strict = kind_of(program.filename)[1] == "module"
        facts.is_new_fork, self._state.is_new_fork = self._state.is_new_fork, False
        programs.add(facts.name, program)

    def _take_vm(self, image: str) -> Vm:
        memory = self._budget.limits.memory
        return self._state.vm or self._state.own(Vm(self._context.backend, image, memory, lasts=True))

    def _close_context(self) -> None:
        state, context = self._state, self._context
        del self._state  # a cycle may hold this call long after the session has closed
        try:
            if not self.is_fatal:
                state.elapsed_ms, state.idle_since = context.get(Clock).elapsed_ms(), time.monotonic()
                state.programs = context.detach(Sources)
                if state.programs:
                    state.programs.forget_oldest(_KEPT_SOURCE_BYTES)
                with context.lock:
                    if files := context.detach(FileSystem):
                        context.provide(files, FileSystem)
                        state.files = KeptFiles.take_from(files, state.files)
        finally:
            context.close()
