"""Awaiting a run. Another thread keeps its time, so its limits hold even while the event loop is busy."""

import asyncio
import contextlib
import contextvars
from collections.abc import Callable
from functools import partial

from secure_exec_cli.cancel import Cancel
from secure_exec_cli.result import Result
from secure_exec_cli.system.threads import start_thread


async def off_the_loop(run: Callable[[Cancel], Result], callers_cancel: Cancel | None) -> Result:
    """The result of `run`, which must end when its argument is cancelled. Cancelling the task does that."""
    loop = asyncio.get_running_loop()
    finished: asyncio.Future[Result | BaseException] = loop.create_future()
    cancel = Cancel()

    def work() -> None:
        outcome: Result | BaseException
        try:
            with cancel._following(callers_cancel):
                outcome = run(cancel)
        except BaseException as error:
            outcome = error
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(finished.set_result, outcome)

    # Not the loop's executor: a queue there would make runs wait for each other, and for the caller's jobs.
    start_thread(partial(contextvars.copy_context().run, work))
    try:
        outcome = await asyncio.shield(finished)
    except asyncio.CancelledError:
        cancel.cancel()
        await asyncio.shield(finished)  # so that the snippet has no effect after the task has ended
        raise
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome
