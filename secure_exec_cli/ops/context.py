"""What every op is given: the run that it serves."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from secure_exec_cli.budget import Budget
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.dry import class_in_dry_run, class_in_recorded_run
from secure_exec_cli.ops.tasks import Tasks
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import AccessQuestion

if TYPE_CHECKING:
    from secure_exec_cli.gates.files.scratch import Scratch


class Capability:
    """State that one family of ops keeps for one run, such as its open connections.

    Each kind must be listed in `ops/dry.py`.
    """

    def __init__(self, run: "RunContext") -> None:
        self.run = run

    def move_to(self, run: "RunContext") -> None:
        """Serve the next call of a session."""
        self.run = run
        run.provide(self)

    def conclude(self, failure: str | None) -> dict[str, Any]:
        """Its fields of the result, once the snippet has ended by itself. `failure` says what went wrong."""
        return {}

    def close(self) -> None:
        """Release everything, and wake any thread that still works for the run. Must not block."""


C = TypeVar("C", bound=Capability)


class RunContext:
    # Only `Consent` calls it, and only that changes `policy`.
    ask: Callable[[AccessQuestion], object] | None = None
    scratch: "Scratch | None" = None  # once the run has used files: imports see these too

    def __init__(
        self,
        policy: Policy,
        budget: Budget,
        backend: Backend,
        access: AccessLog,
        *,
        is_dry: bool = False,
        is_recorded: bool = False,
        seed: int | None = None,
    ) -> None:
        self.policy = policy
        self.budget = budget
        self.backend = backend
        self.access = access
        self.seed = seed
        self.op_count = 0
        self.lock = threading.RLock()  # around the files, which tools use from other threads
        self.guest_thread: int | None = None
        self.tasks = Tasks(budget)
        self.notes: list[str] = []  # sentences for the result, which the snippet never sees
        self._capabilities: dict[type[Capability], Capability] = {}
        self._is_dry = is_dry
        self._is_recorded = is_recorded

    def get(self, kind: type[C]) -> C:
        """The run's instance of `kind`, made on first use."""
        if kind not in self._capabilities:
            self._capabilities.setdefault(kind, self.class_for(kind)(self))
        return self._capabilities[kind]  # type: ignore[return-value]

    def find(self, kind: type[C]) -> C | None:
        """The run's instance of `kind`, if it has one."""
        return self._capabilities.get(kind)  # type: ignore[return-value]

    def provide(self, capability: Capability, kind: type[Capability] | None = None) -> None:
        """Install a capability that needs more than the run to be made, or that stands in for `kind`."""
        kind = kind or type(capability)
        if self._is_dry and not isinstance(capability, class_in_dry_run(kind)):
            raise TypeError(f"A dry run cannot use a {type(capability).__name__} as its {kind.__name__}")
        self._capabilities[kind] = capability

    def class_for(self, kind: type[C]) -> type[C]:
        if self._is_dry:
            return class_in_dry_run(kind)
        return class_in_recorded_run(kind) if self._is_recorded else kind

    def detach(self, kind: type[C]) -> C | None:
        """Take the run's instance of `kind`, if it made one, so that it outlasts the run."""
        return self._capabilities.pop(kind, None)  # type: ignore[return-value]

    def enter_thread(self) -> None:
        """Count the calling thread's CPU time from now. It must be the thread that runs the guest."""
        self.guest_thread = threading.get_ident()
        self.budget.charge_thread_cpu()

    def conclude(self, failure: str | None) -> dict[str, Any]:
        found = [each.conclude(failure) for each in list(self._capabilities.values())]
        return {name: value for fields in found for name, value in fields.items()}

    def close(self) -> None:
        """Close every capability, even if one of them raises."""
        if self._capabilities:
            try:
                self._capabilities.popitem()[1].close()
            finally:
                self.close()
