"""Stopping a run from outside it."""

import contextlib
from collections.abc import Callable, Iterator

from secure_exec_cli.errors import RunStopped


class Cancel:
    """Pass it to any number of runs. Once cancelled, it stops those under way and any later one."""

    def __init__(self) -> None:
        self._reason: RunStopped | None = None
        self._wakers: set[Callable[[], object]] = set()

    @property
    def cancelled(self) -> bool:
        return self._reason is not None

    def cancel(self, *, exit_code: int = 130) -> None:
        """Safe from any thread and from a signal handler, since it takes no lock."""
        self._reason = self._reason or RunStopped(
            "ERR_CANCELLED", "The run was cancelled", exit_code=exit_code
        )
        for wake in self._wakers.copy():
            wake()

    @contextlib.contextmanager
    def _following(self, other: "Cancel | None") -> Iterator[None]:
        """Within the block, cancelling `other` cancels this too."""
        leader = other or Cancel()

        def follow() -> None:
            if reason := leader._reason:
                self.cancel(exit_code=reason.exit_code or 130)

        leader._wakers.add(follow)
        try:
            follow()
            yield
        finally:
            leader._wakers.discard(follow)
