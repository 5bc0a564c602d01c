"""Starting a guest on a thread with a deep enough stack, and seeing that it stops."""

import time
from collections.abc import Callable

from secure_exec_cli.system.threads import ThreadPool, start_thread
from secure_exec_cli.system.waiting import SLOW_TICK_S, TICK_S, wait_until
from secure_exec_cli.vm.engine import WASM_STACK_BYTES, interrupt_all

# Ops run on the same stack, above the guest's frames.
start_on_guest_thread = ThreadPool(most_idle=8, stack_bytes=WASM_STACK_BYTES + (16 << 20)).start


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
