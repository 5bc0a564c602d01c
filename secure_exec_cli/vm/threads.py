"""Threads with a stack deep enough for a guest. An idle one is reused."""

import _thread
import os
import threading

from secure_exec_cli.system.threads import ThreadPool, Work
from secure_exec_cli.vm.engine import WASM_STACK_BYTES

# Ops run on the same stack, above the guest's frames.
_STACK_BYTES = WASM_STACK_BYTES + (16 << 20)

_stack_size_lock = threading.Lock()


def _start_thread(serve: Work) -> None:
    with _stack_size_lock:  # the size is a setting of the whole process
        usual = threading.stack_size(_STACK_BYTES)
        try:
            _thread.start_new_thread(serve, ())
        finally:
            threading.stack_size(usual)


start_on_guest_thread = ThreadPool(_start_thread, most_idle=8).start


def _after_fork() -> None:
    global _stack_size_lock
    _stack_size_lock = threading.Lock()


os.register_at_fork(after_in_child=_after_fork)
