"""A command's backend. Its processes start before the policy has been read, and so perhaps in vain."""

from secure_exec_cli.isolation.backend import Backend, IsolationChoice
from secure_exec_cli.isolation.in_process import backend_for
from secure_exec_cli.isolation.process import take_early

_DEFAULT: IsolationChoice = "available"
_started: list[Backend] = []


def start_esbuild(flag: str | None) -> None:
    _started.append(backend := backend_for("none" if flag == "none" else _DEFAULT))
    backend.esbuild.warm_up()


def take(chosen: IsolationChoice | None) -> Backend:
    isolation = chosen or _DEFAULT
    if isolation == "none" and (needless := take_early()):
        needless.close()
    if _started and ((early := _started.pop()).isolation == "none") == (isolation == "none"):
        early.isolation = isolation
        return early
    return backend_for(isolation)
