"""What the parts of a check share. Each has a VM of its own, which is as hostile as its input."""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from secure_exec_cli import vm
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.gates.modules.gate import ModuleGate
from secure_exec_cli.limits import Budget
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import Op, find_op
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import Diagnostic
from secure_exec_cli.runtime.job import Job

_RECORD_BYTES = 512  # what the host holds for a diagnostic, besides its message
_CHARACTER_BYTES = 4  # at most
_ENGINE_OPS = ("clock.date", "clock.elapsed", "clock.origin", "process.crash", "process.out_of_memory")


class Findings(Capability):
    def __init__(self, run: RunContext, filename: str) -> None:
        super().__init__(run)
        self.filename = filename
        self.diagnostics: list[Diagnostic] = []

    def add(
        self,
        code: str,
        message: str,
        line: int | None = None,
        column: int | None = None,
        *,
        severity: Literal["error", "note"] = "error",
        file: str | None = None,
    ) -> None:
        self.run.budget.hold(_RECORD_BYTES + _CHARACTER_BYTES * len(message), "its diagnostics")
        file = file or self.filename
        self.diagnostics.append(
            Diagnostic(code=code, message=message, severity=severity, file=file, line=line, column=column)
        )

    def add_too_deep(self) -> None:
        self.add("ERR_UNSUPPORTED", "The code or its types are nested too deeply to be checked")


class Inspection(Job):
    """It gets the policy's limits to itself. `host_path` is the file that its imports start from."""

    def __init__(self, ops: Mapping[str, Op], policy: Policy, filename: str, host_path: str | None) -> None:
        super().__init__(Budget(policy.limits), ops.__getitem__)
        self._context = context = RunContext(policy, self._budget, AccessLog(), is_dry=True)
        self._findings = Findings(context, filename)
        context.provide(self._findings)
        context.provide(ModuleGate(context, host_path))

    def find(self, cancel: Cancel | None) -> list[Diagnostic]:
        """A limit that is reached is a finding, and so is being cancelled."""
        self._complete(cancel)
        found = self._findings.diagnostics.copy()
        if stop := self._budget.stopped:
            found.append(Diagnostic(code=stop.code, message=stop.message, file=self._findings.filename))
        return found

    def _inspect_in(self, image: str) -> None:
        try:
            self._run_guest(self._take_instance(vm.load_image(image)), 1)
        except vm.StackExhausted:
            self._findings.add_too_deep()


def op_table(own: Mapping[str, Callable[..., object]], shared: Iterable[str] = ()) -> dict[str, Op]:
    """Of a run's ops, a check has only those that are `shared`, and those that the engine itself calls."""
    table = {name: find_op(name) for name in (*_ENGINE_OPS, *shared)}
    return table | {name: Op(name, function) for name, function in own.items()}
