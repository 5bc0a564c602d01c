"""Starts the processes that a run will need, so that they load while the command does."""

from secure_exec_cli.isolation.backend import Backend, IsolationChoice, backend_for

_DEFAULT: IsolationChoice = "available"
_started: list[Backend] = []


def give(flag: str | None, *, transpiles: bool) -> None:
    """The policy has not been read yet, so this may be in vain."""
    _started.append(backend := backend_for("none" if flag == "none" else _DEFAULT))
    backend.start_early(transpiles=transpiles)


def take(chosen: IsolationChoice | None) -> Backend:
    """The backend of a command's sandbox."""
    isolation = chosen or _DEFAULT
    if _started and ((early := _started.pop()).isolation == "none") == (isolation == "none"):
        early.isolation = isolation
        return early
    return backend_for(isolation)
