"""What the parts of a check share. Each has a VM of its own, which is as hostile as its input."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal, TypeVar

from secure_exec_cli.budget import Budget
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import StackExhausted
from secure_exec_cli.gates.modules.gate import ModuleGate
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import Op, find_op
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import Diagnostic
from secure_exec_cli.runtime.job import VmJob

_SEVERITIES: dict[str, Literal["note", "warning", "error"]] = {"NOTE": "note", "WARN": "warning"}
_RECORD_BYTES = 512  # what the host holds for a diagnostic, besides its message
_CHARACTER_BYTES = 4  # at most
_ENGINE_OPS = ("process.crash", "process.out_of_memory")

Position = tuple[int, int]
F = TypeVar("F", bound=Callable[..., object])


class InspectionOps(dict[str, Op]):
    """Of a run's ops, a check has only those that are `shared`, and those that the engine itself calls."""

    def __init__(self, *shared: str) -> None:
        super().__init__({name: find_op(name) for name in (*_ENGINE_OPS, *shared)})

    def op(self, name: str) -> Callable[[F], F]:
        def register(method: F) -> F:
            self[name] = Op(name, method)
            return method

        return register


class Inspection(RunContext, ABC):
    """A dry run whose methods are its own ops. `host_path` is the file that its imports start from."""

    image: str
    opening = ""  # which tells the guest what is wanted of it
    ops: InspectionOps

    def __init__(self, policy: Policy, backend: Backend, filename: str, host_path: str | None) -> None:
        super().__init__(policy, Budget(policy.limits), backend, AccessLog(), is_dry=True)
        self.filename = filename
        self.host_path = host_path
        self.found: list[Diagnostic] = []
        self.provide(ModuleGate(self, host_path, uses_cache=False))

    def inspect(self, cancel: Cancel | None) -> list[Diagnostic]:
        """A limit that is reached is a finding, and so is being cancelled."""
        _InspectionJob(self).complete(cancel)
        for sentence in self.notes:
            self.found.append(
                Diagnostic(code="NOTE_TSCONFIG", message=sentence, severity="note", file=self.filename)
            )
        if stop := self.budget.stopped:
            return [*self.found, Diagnostic(code=stop.code, message=stop.message, file=self.filename)]
        return self.found.copy()

    @abstractmethod
    def prepare(self) -> bool:
        """The work that comes before the VM, on its thread. False if that leaves nothing to inspect."""

    def finish(self) -> None:
        """The work that comes after the VM, on its thread."""

    def add(
        self,
        code: str,
        message: str,
        start: Position | None = None,
        end: Position | None = None,
        *,
        file: str | None = None,
    ) -> None:
        """`end` is just past its last character. It covers at least one."""
        self.budget.hold(_RECORD_BYTES + _CHARACTER_BYTES * len(message), "its diagnostics")
        severity = _SEVERITIES.get(code.partition("_")[0], "error")
        place: dict[str, object] = {"file": file or self.filename}
        if start:
            line, column = start
            end_line, end_column = max([line, column + 1], list(end or start))
            place |= {"line": line, "column": column, "end_line": end_line, "end_column": end_column}
        self.found.append(Diagnostic(code=code, message=message, severity=severity, **place))

    def add_too_deep(self) -> None:
        self.add("ERR_UNSUPPORTED", "The code or its types are nested too deeply to be checked")


class _InspectionJob(VmJob):
    _context: Inspection

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection.budget, inspection.ops.__getitem__)
        self._context = inspection

    def _perform(self) -> None:
        self._budget.check()
        try:
            if self._context.prepare():
                self._run_guest(self._take_vm(self._context.image), self._context.opening)
                self._context.finish()
        except StackExhausted:
            self._context.add_too_deep()
