"""All that a VM can call on the host.

No exception may leave a callback: ctypes would print it and let the guest go on.
"""

import threading
from typing import Any

from secure_exec_cli.vm import capi

running = threading.local()  # `instance` is the one that this thread is calling


def _on_call(environment: int, caller: int, words: Any, count: int) -> Any:
    try:
        running.instance._answer(words[0], words[4], words[8], words[12])
    except BaseException as error:
        running.instance._ending = error
        return capi.trap_new(b"", 0)


def _on_take(environment: int, caller: int, words: Any, count: int) -> Any:
    try:
        running.instance._deliver(words[0])
    except BaseException as error:
        running.instance._ending = error
        return capi.trap_new(b"", 0)


def _check_in(context: int, environment: int, ticks: Any, kind: int) -> Any:
    try:
        ticks[0] = 1
        running.instance.memory()
        running.instance._host.on_interrupt()
    except BaseException as error:
        running.instance._ending = error
        return capi.error_new(b"")


on_epoch = capi.EpochCallback(_check_in)

# All that a VM can import: each name with its number of 32-bit parameters.
IMPORTS = {"call": (4, capi.ImportCallback(_on_call)), "take": (1, capi.ImportCallback(_on_take))}
