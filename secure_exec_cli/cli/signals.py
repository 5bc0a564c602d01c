"""What Ctrl-C, SIGTERM and SIGHUP do: cancel a run that is under way, and otherwise exit.

Either way the process unwinds normally, which ends its children, and exits with 128 plus the signal.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from secure_exec_cli.cancel import Cancel

if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # the public module only adds enums, which take a millisecond to build


def exit_on_signals() -> None:
    _on_signals(sys.exit)


@contextmanager
def cancel_on_signals(cancel: Cancel) -> Iterator[None]:
    """Inside this block a signal cancels the run, so that it still has a result."""
    _on_signals(lambda exit_code: cancel.cancel(exit_code=exit_code))
    try:
        yield
    finally:
        exit_on_signals()


def _on_signals(action: Callable[[int], object]) -> None:
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda received, frame: action(128 + received))
