"""A VM that lasts between calls, as a notebook's kernel does."""

import threading
from collections.abc import Mapping
from typing import Self

from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import RunStopped, UsageError
from secure_exec_cli.gates.functions.interface import Collection
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import ErrorInfo, Result, Usage
from secure_exec_cli.runner import Runner
from secure_exec_cli.runtime import conclusion
from secure_exec_cli.runtime.request import RunRequest
from secure_exec_cli.runtime.session_call import SessionCall, SessionState
from secure_exec_cli.system.green import acquire_within
from secure_exec_cli.system.waiting import TICK_S


class Session(Runner):
    """Keeps variables, imports and scratch files between calls. Get one from `Sandbox.session()`.

    Limits apply to each call. Calls from several threads take turns. One that is stopped, by a limit or by
    cancelling, closes the session, or with `recover` is undone.
    """

    def __init__(
        self, policy: Policy, backend: Backend, collections: Mapping[str, Collection], recover: bool = False
    ) -> None:
        self._policy = policy
        self._backend = backend
        self._recovers = recover
        self._collections = collections
        self._state: SessionState | None = SessionState()
        self._why_closed = ""
        self._call: SessionCall | None = None
        self._turn = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def closed(self) -> bool:
        return (state := self._state) is None or state.is_lost

    def fork(self) -> "Session":
        """An independent copy, made when no call is under way. That of a closed session is closed."""
        twin = Session(self._policy, self._backend, self._collections, self._recovers)
        while not acquire_within(self._turn, TICK_S):
            pass
        try:
            state = self._state
            twin._state, twin._why_closed = (self._copy(state), "") if state else (None, self._why_closed)
        finally:
            self._turn.release()
        return twin

    def close(self) -> None:
        """Free the VM and the files, and cancel the call that is under way, if any."""
        self._close("close() was called")
        if call := self._call:
            call.stop(RunStopped("ERR_CANCELLED", "The session was closed"))

    def _copy(self, state: SessionState) -> SessionState:
        return state.fork(self._policy.limits.timeout)

    def _close(self, why: str) -> None:
        self._why_closed = self._why_closed or why
        self._state = None

    def _perform(self, request: RunRequest, cancel: Cancel | None) -> Result:
        if request.has_records:
            raise UsageError("each and slurp need a VM of their own: use the Sandbox, not a session")
        while not acquire_within(self._turn, TICK_S):
            if cancel and cancel._reason:  # it never began, so the session is unharmed
                return _without_running(conclusion.of_stop(cancel._reason))
        try:
            return self._take_turn(request, cancel)
        finally:
            self._call = None
            self._turn.release()

    def _take_turn(self, request: RunRequest, cancel: Cancel | None) -> Result:
        state = self._state
        spare = self._copy(state) if state and self._recovers else None  # a trap leaves a VM unfit for use
        call = self._call = (
            SessionCall(state, self._policy, request, self._backend, self._collections) if state else None
        )
        if call is None or self._state is None:  # a `close` on another thread may have missed the call
            error = ErrorInfo(code="ERR_SESSION_CLOSED", message=f"The session is closed: {self._why_closed}")
            return _without_running({"outcome": "failed", "exit_code": 1, "error": error})
        try:
            result = call.to_result(cancel)
        except BaseException as raised:
            if call.is_fatal:
                self._give_up(call, f"was interrupted by {type(raised).__name__}", spare)
            raise
        if call.is_fatal:
            self._give_up(call, _how_it_ended(result), None if result.exited else spare)
        if result.outcome == "errored" and result.error and state and state.is_lost:
            message = f"The session is closed, and its variables and files are lost. {result.error.message}"
            return result._replace(error=result.error._replace(message=message))
        return result

    def _give_up(self, call: SessionCall, what_happened: str, spare: SessionState | None) -> None:
        """Drop the VM that `call` has spoiled, and go on with `spare` if there is one."""
        if spare and spare.is_lost:  # with its worker
            spare = None
        if spare:
            spare.calls = call.number
            self._state = spare
        if not spare or self._why_closed:  # a `close` on another thread must not be undone
            self._close(f"call {call.number} {what_happened}")


def _how_it_ended(result: Result) -> str:
    if result.exited or result.error is None:
        return "called process.exit"
    return f"ended with {result.error.code}: {result.error.message}"


def _without_running(fields: conclusion.Conclusion) -> Result:
    return Result(**fields, usage=Usage(wall_ms=0.0, cpu_ms=0.0, peak_memory_bytes=0))
