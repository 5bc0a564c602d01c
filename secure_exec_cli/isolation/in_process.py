"""The backend of `isolation = "none"`, which calls each request itself. Also the choice between the two."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, TypeVar

from secure_exec_cli.boundary.caller import find_request
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import UsageError
from secure_exec_cli.isolation.backend import Backend, IsolationChoice, Transport
from secure_exec_cli.isolation.services import Services
from secure_exec_cli.result import Layer
from secure_exec_cli.system.green import is_patched

T = TypeVar("T")

_NEVER_YIELDS = (
    "gevent has replaced Python's threads, and a snippet in this process would never yield to the one that "
    'keeps its limits. Run it in a worker, with Sandbox(isolation="process")'
)


class InProcess(Backend):
    def __reduce__(self) -> str:
        return "IN_PROCESS"

    def prepare(self, budget: Budget) -> tuple[Layer, ...]:
        if is_patched("threading"):
            raise UsageError(_NEVER_YIELDS)
        return ("wasm",)

    def use(self, work: Callable[[Transport], T]) -> T:
        return work(_DIRECTLY)

    def separate(self) -> Backend:
        return self

    def close(self) -> None:
        """Every sandbox of the process shares it."""

    def ask_apart(
        self,
        budget: Budget,
        most_bytes: int | None,
        request: str,
        *arguments: object,
        kind: type[Services] = Services,
    ) -> Sequence[Any]:
        answer: Sequence[Any] = _workers().ask_throwaway(False, budget, most_bytes, kind, request, *arguments)
        return answer


class _Directly:
    is_lost = False

    def ask(self, services: Services, request: str, *arguments: object) -> Sequence[Any]:
        return find_request(request)(services, *arguments)

    def keep(self, number: int, most_bytes: int) -> None:
        pass

    def drop(self, number: int, *, is_spent: bool = False) -> None:
        find_request("worker.kept:drop")(number)


_DIRECTLY = _Directly()
IN_PROCESS = InProcess("none")


def backend_for(isolation: IsolationChoice) -> Backend:
    backend: Backend = IN_PROCESS if isolation == "none" else _workers().WorkerBackend(isolation)
    return backend


def _workers() -> ModuleType:
    from secure_exec_cli.isolation import worker_backend

    return worker_backend
