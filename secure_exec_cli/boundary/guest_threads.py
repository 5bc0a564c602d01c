"""Starting a guest on a thread with a deep enough stack, and seeing that it stops."""

import time
from collections.abc import Callable

from secure_exec_cli.system.threads import ThreadPool, start_thread
from secure_exec_cli.system.waiting import SLOW_TICK_S, TICK_S, wait_until

# With the 4 MiB that QuickJS allows itself, this gives a catchable RangeError long before this runs out.
WASM_STACK_BYTES = 64 << 20
# Ops run on the same stack, above the guest's frames.
THREAD_STACK_BYTES = WASM_STACK_BYTES + (16 << 20)

start_on_guest_thread = ThreadPool(most_idle=8, stack_bytes=THREAD_STACK_BYTES).start

# One for each engine of this process, and each worker that is busy for it. None may block or raise.
interrupters: set[Callable[[], object]] = set()


def interrupt_all() -> None:
    """Make every running guest ask its host whether it may go on."""
    for interrupt in interrupters.copy():
        interrupt()


def interrupt_until(has_ended_within: Callable[[float], bool], give_up_at: float) -> None:
    """Wait for a guest that was told to stop. If it is held up past `give_up_at`, leave it behind."""

    def keep_interrupting() -> None:
        """It may have missed every interrupt so far, and must not spin when it wakes."""
        wait_until(has_ended_within, interrupt_all, SLOW_TICK_S)

    while True:
        interrupt_all()
        if has_ended_within(TICK_S):
            return
        if time.monotonic() >= give_up_at:
            break
    try:
        start_thread(keep_interrupting)
    except RuntimeError:  # no thread can be had
        keep_interrupting()
