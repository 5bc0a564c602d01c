"""Keeps wasmtime's traps working, whatever signal handlers the caller installs.

A trap is a signal. A handler that was installed after wasmtime's, such as `faulthandler`'s, would take it
for a crash. So while a guest runs, ours goes in front, and passes on every signal of another thread.
"""

import _signal  # type: ignore[import-not-found]  # `signal` is slow to import
import threading
from ctypes import CFUNCTYPE, Array, PyDLL, c_int, c_void_p, cast
from functools import cache
from typing import Any

from secure_exec_cli.system.threads import ProcessLock
from secure_exec_cli.vm.engine import ENGINE

_SIGNALS = (_signal.SIGILL, _signal.SIGSEGV, _signal.SIGFPE, _signal.SIGBUS)
_Action = c_void_p * 32  # outsizes any `struct sigaction`, which starts with the handler
_Handler = CFUNCTYPE(None, c_int, c_void_p, c_void_p)
_sigaction = PyDLL(None).sigaction


def _current(number: int) -> Array[c_void_p]:
    _sigaction(number, None, action := _Action())
    return action


assert ENGINE  # making the first engine installed wasmtime's handlers
_wasmtimes = {number: _current(number) for number in _SIGNALS}
_displaced: dict[int, Array[c_void_p]] = {}
_guests: list[int] = []  # the thread of each call under way
_lock = ProcessLock()
_thread = threading.local()


def enter_guest() -> None:
    if not hasattr(_thread, "seen"):  # a thread inherits its mask, and a blocked trap is fatal
        _signal.pthread_sigmask(_signal.SIG_UNBLOCK, _SIGNALS)
        _thread.seen = _Action()  # reused, since every run looks
    _guests.append(threading.get_ident())
    seen = _thread.seen
    for number, wasmtimes in _wasmtimes.items():
        _sigaction(number, None, seen)
        if seen[0] != wasmtimes[0]:
            _go_in_front(number)


def leave_guest() -> None:
    _guests.remove(threading.get_ident())
    if _displaced:
        with _lock:
            for number in [] if _guests else list(_displaced):
                if _is_ours(number, _current(number)):
                    _sigaction(number, _displaced[number], None)
                del _displaced[number]


def _go_in_front(number: int) -> None:
    with _lock:
        if not _is_ours(number, theirs := _current(number)):
            _displaced[number] = theirs
            _sigaction(number, _in_front_of(number, theirs[0])[0], None)


def _is_ours(number: int, action: Array[c_void_p]) -> bool:
    return number in _displaced and action[0] == _in_front_of(number, _displaced[number][0])[0][0]


@cache  # for good: a handler that is installed meanwhile will pass signals on to this one
def _in_front_of(number: int, their_handler: int | None) -> tuple[Array[c_void_p], Any]:
    """The action to install, and the callback that it points to."""

    def dispatch(number: int, information: int, context: int) -> None:
        handler = _wasmtimes[number][0] if threading.get_ident() in _guests else their_handler
        if handler in (None, _signal.SIG_IGN):
            _sigaction(number, _Action(), None)  # the fault comes again, and has its default effect
        else:
            _Handler(handler)(number, information, context)

    action, callback = _Action(*_wasmtimes[number]), _Handler(dispatch)
    action[0] = cast(callback, c_void_p)
    return action, callback
