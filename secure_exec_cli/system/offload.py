"""A child process for one call that may be long and cannot be interrupted. It can be killed."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from secure_exec_cli.errors import OpError
from secure_exec_cli.limits import Budget
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.work import check_progress

if TYPE_CHECKING:
    from subprocess import Popen

T = TypeVar("T")

_POLL_S = 0.01
# All of the environment that the child gets: the rest may hold secrets.
_LOADER_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class ChildDied(Exception):
    """The child ended without an answer."""


def in_child(run: RunContext, function: Callable[..., T], *arguments: object) -> T:
    """`function(*arguments)`, with its CPU time charged. The caller checks the memory that it will need."""
    try:
        return call_in_child(run.budget, lambda: check_progress(run), function, *arguments)
    except ChildDied:
        message = "The process that did the work ended without an answer"
        raise OpError("ERR_CRYPTO_OPERATION_FAILED", message) from None


def call_in_child(
    budget: Budget, check: Callable[[], None], function: Callable[..., T], *arguments: object
) -> T:
    """The child is killed as soon as `check` raises. However many cores it uses, it is charged for one."""
    import pickle
    import subprocess

    # Its own session keeps the terminal's Ctrl-C away from it.
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _PROGRAM, *_import_path()],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
        env={name: os.environ[name] for name in _LOADER_VARIABLES if name in os.environ},
    ) as child:
        try:
            reply = _exchange(budget, check, child, pickle.dumps((function, arguments)))
        finally:
            child.kill()
    answer: T
    try:
        answer, failure = pickle.loads(reply)
    except (EOFError, pickle.UnpicklingError):
        raise ChildDied from None
    if failure:
        raise OpError(failure["code"], failure["message"], name=failure["name"])
    return answer


def serve() -> None:
    """The child's side."""
    import pickle

    function, arguments = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    reply: tuple[object, object]
    try:
        reply = function(*arguments), None
    except OpError as error:
        reply = None, vars(error)
    pickle.dump(reply, sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _import_path() -> list[str]:
    """Ours, less the working directory, and with this package even if an import hook found it."""
    root = os.path.abspath(os.path.join(__file__, *[os.pardir] * len(__name__.split("."))))
    return [*filter(os.path.isabs, sys.path), root]


def _exchange(budget: Budget, check: Callable[[], None], child: "Popen[bytes]", request: bytes) -> bytearray:
    import selectors

    assert child.stdin and child.stdout
    unsent, reply = memoryview(request), bytearray()
    started, charged_s = time.monotonic(), 0.0
    os.set_blocking(child.stdin.fileno(), False)
    with selectors.DefaultSelector() as selector, suppress(BrokenPipeError):
        selector.register(child.stdin, selectors.EVENT_WRITE)
        selector.register(child.stdout, selectors.EVENT_READ)
        while True:
            ready = [key.fileobj for key, _ in selector.select(_POLL_S)]
            used_s = max(_cpu_s(child.pid, started), charged_s)
            budget.charge_cpu(used_s - charged_s)
            charged_s = used_s
            check()
            if child.stdin in ready and not (unsent := unsent[child.stdin.write(unsent) or 0 :]):
                selector.unregister(child.stdin)
            if child.stdout in ready:
                if not (piece := child.stdout.read(1 << 16)):
                    break
                reply += piece
    return reply


def _cpu_s(pid: int, started: float) -> float:
    """At most the time on the clock, which also stands in where the system will not say."""
    elapsed = time.monotonic() - started
    if sys.platform == "linux":
        with suppress(OSError):
            return min(elapsed, time.clock_gettime(~pid << 3 | 2))  # as clock_getcpuclockid(3) gives
    return elapsed
