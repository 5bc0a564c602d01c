"""The caller's thread keeps the time while another runs the guest, so no limit depends on the guest."""

import time
from _queue import Empty, SimpleQueue
from collections.abc import Callable
from functools import partial

from secure_exec_cli.boundary.guest_threads import interrupt_all, interrupt_until, start_on_guest_thread
from secure_exec_cli.budget import Budget
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import RunStopped, UsageError
from secure_exec_cli.system.green import new_queue
from secure_exec_cli.system.scarcity import explain_scarcity
from secure_exec_cli.system.waiting import SLOW_TICK_S, TICK_S

# How long a stopped run may take to unwind. One that is stuck in the caller's own callback or stream
# is left behind: it can have no further effect, and frees its VM when it returns.
_GRACE_S = 0.025


def supervise(work: Callable[[Callable[[], None]], object], budget: Budget, cancel: Cancel | None) -> None:
    """Run `work` on a guest thread until it calls its argument, or until it has been stopped."""
    signals: SimpleQueue[bool] = new_queue()  # True when the work is done
    wake = partial(signals.put, False)
    budget.on_stop(wake)
    if cancel:
        cancel._wakers.add(wake)
    try:
        _apply_cancel(budget, cancel)
        try:
            start_on_guest_thread(partial(work, partial(signals.put, True)))
        except (RuntimeError, MemoryError) as error:
            budget.stop(RunStopped("ERR_INTERNAL", explain_scarcity(error) or str(error)))
            return
        if not _wait_while_allowed(signals, budget, cancel):
            _wait_for_unwinding(signals, budget)
    except UsageError:  # nothing has started
        raise
    except BaseException:  # KeyboardInterrupt, for one
        budget.stop(RunStopped("ERR_CANCELLED", "The run was cancelled"))
        _wait_for_unwinding(signals, budget)
        raise
    finally:
        if cancel:
            cancel._wakers.discard(wake)


def _wait_while_allowed(signals: SimpleQueue[bool], budget: Budget, cancel: Cancel | None) -> bool:
    while True:
        # A thread cannot use CPU time faster than the clock runs, so it need not be asked sooner.
        if _is_done_within(signals, min(budget.remaining_s(), max(budget.remaining_cpu_s(), TICK_S))):
            return True
        _apply_cancel(budget, cancel)
        if budget.poll():
            return False
        interrupt_all()


def _wait_for_unwinding(signals: SimpleQueue[bool], budget: Budget) -> None:
    interrupt_until(partial(_is_done_within, signals), time.monotonic() + _GRACE_S)
    budget.wait_for_writes()


def _apply_cancel(budget: Budget, cancel: Cancel | None) -> None:
    if cancel and (reason := cancel._reason):
        budget.stop(RunStopped(reason.code, reason.message, exit_code=reason.exit_code))


def _is_done_within(signals: SimpleQueue[bool], seconds: float) -> bool:
    try:
        return signals.get(timeout=min(seconds, SLOW_TICK_S))
    except Empty:
        return False
