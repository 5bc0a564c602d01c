"""Asking the caller before a denial. An answer never skips a check: it gives the gate a wider policy."""

import threading
from collections.abc import Callable

from secure_exec_cli.boundary.guest_threads import interrupt_all
from secure_exec_cli.errors import PolicyError
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import AccessQuestion

MAX_REFUSALS = 1000  # each is remembered, so after this many nothing more is asked


class Consent(Capability):
    """For a run that has `ask`. Any thread may use it, and they take turns."""

    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self._refused: set[str] = set()
        self._is_closed = False
        self._turn = threading.Lock()

    def policy_for(self, question: AccessQuestion, allows: Callable[[Policy], bool]) -> Policy:
        """The policy under which to check one attempt: the run's, with the question's grant if it is given.

        Nothing is asked unless the grant is valid in a policy file, and `allows` the attempt.
        """
        with self._turn:
            policy = self.run.policy  # the question before this one may have widened it
            is_settled = question.scope in self._refused or len(self._refused) >= MAX_REFUSALS
            if is_settled or self._is_closed or allows(policy):
                return policy
            try:
                wider = policy._granting(question.grant)
            except PolicyError:
                return policy
            answer = self._ask(question) if allows(wider) else None
            if answer == "always":
                self.run.policy = wider
            elif answer == "deny":
                self._refused.add(question.scope)
            return wider if answer in ("once", "always") else policy

    def close(self) -> None:
        self._is_closed = True

    def _ask(self, question: AccessQuestion) -> object:
        assert self.run.ask is not None
        with self.run.budget.paused():
            interrupt_all()  # so that a guest which is computing meets the pause
            return self.run.ask(question)
