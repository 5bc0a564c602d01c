"""The user's terminal in a run with --ask: a snippet can neither answer a question nor forge one."""

import codecs
import contextlib
import os
import re
import termios
import threading
from collections.abc import Sequence

from secure_exec_cli import AccessQuestion, Cancel
from secure_exec_cli.cli.inert import escape_controls, inert_text
from secure_exec_cli.cli.report import Painter
from secure_exec_cli.cli.streams import STDERR, STDOUT, write_all
from secure_exec_cli.errors import UsageError
from secure_exec_cli.result import Decision
from secure_exec_cli.system.waiting import TICK_S, ready
from secure_exec_cli.wording import visible

_KEYS: dict[bytes, Decision] = {b"y": "once", b"a": "always", b"n": "deny"}
_REVERSED = "1;7"
# Output that came by way of a pipe may have left a sequence open, text hidden, or another character set.
_RESET = "\x18\x1b[0m\x0f\x1b(B\x1b[?7h"
_QUIET_S = 0.1  # a paste arrives in pieces
_LONGEST_ACTION = 20
_HEAD, _TAIL = 280, 40  # of a long line. The head holds the longest origin that a URL can have
_MOST_WARNINGS = 2


class Prompt:
    """It never changes the terminal's modes, so however the process ends they are as they were."""

    def __init__(self, cancel: Cancel) -> None:
        try:
            self._tty = os.open("/dev/tty", os.O_RDWR | os.O_NOCTTY)
        except OSError:
            raise UsageError(
                "--ask needs a terminal to ask on, and this process has none. "
                "To learn what a snippet needs without one, use --dry-run"
            ) from None
        self._cancel = cancel
        self._paint = Painter(self._tty)
        self._code = f"[{os.urandom(3).hex()}]"
        self._is_over = False  # the run, or the terminal's input
        self._screen = threading.Lock()
        decoder = codecs.getincrementaldecoder("utf-8")
        self._decoders = {fd: decoder("backslashreplace") for fd in (STDOUT, STDERR) if os.isatty(fd)}

    def announce(self) -> None:
        """Before the snippet can print."""
        self._say(f"secure-exec: a real question of this run starts with {self._mark()}\n")

    def write_output(self, fd: int, data: bytes) -> None:
        """It waits while a question is open. Only what goes to a terminal is changed."""
        with self._screen:
            if fd in self._decoders:
                write_all(fd, escape_controls(self._decoders[fd].decode(data)).encode())
                return
        write_all(fd, data)  # a reader that stalls must not hold up a question

    def ask(self, question: AccessQuestion, warnings: Sequence[str]) -> Decision:
        action = question.action[:_LONGEST_ACTION]
        lines = [
            f"The snippet wants to {'send ' * (question.kind == 'net')}{action}"
            + " the variable" * (question.kind == "env"),
            f"  {question.target}",
            question.detail,
            "  y  allow this once",
            f"  A  always allow {question.scope}",
            *(f"     warning: {warning}" for warning in warnings[:_MOST_WARNINGS]),
            "  n  deny all of that, for the rest of this run",
        ]
        text = "".join(f"{self._mark()} {_one_line(line)}\n" for line in lines)
        text = "\n" + text if os.environ.get("TERM") == "dumb" else f"{_RESET}\n{text}"
        with self._screen, contextlib.suppress(OSError, termios.error):  # a terminal that has gone denies
            while self._discard_type_ahead():
                self._say(f"{text}{self._mark()} Allow? [y/A/n] ")
                if decision := _KEYS.get(self._read_line().strip().lower()):
                    return decision
                text = ""
        return "deny"

    def close(self) -> None:
        self._is_over = True
        if self._screen.acquire(timeout=_QUIET_S * 2):  # otherwise a write is stuck
            with contextlib.suppress(OSError):
                for fd, decoder in self._decoders.items():
                    write_all(fd, decoder.decode(b"", final=True).encode())
            self._screen.release()

    def _discard_type_ahead(self) -> bool:
        """Whether an answer may still come."""
        while self._is_open():
            termios.tcflush(self._tty, termios.TCIFLUSH)
            if not ready(_QUIET_S, read=[self._tty]):
                termios.tcflush(self._tty, termios.TCIFLUSH)  # half a line is not ready
                return self._is_open()
        return False

    def _read_line(self) -> bytes:
        """Empty if there will be none. A terminal that another program left raw ends a line with CR."""
        line = b""
        while self._is_open():
            if ready(TICK_S, read=[self._tty]):
                line += (typed := os.read(self._tty, 1024))
                self._is_over |= not typed
                if end := re.search(rb"[\r\n]", line):
                    return line[: end.start()]
        termios.tcflush(self._tty, termios.TCIFLUSH)  # half an answer is not for the shell
        self._say("\n")
        return b""

    def _is_open(self) -> bool:
        return not (self._is_over or self._cancel.cancelled)

    def _mark(self) -> str:
        return self._paint(self._code, _REVERSED)

    def _say(self, text: str) -> None:
        write_all(self._tty, text.encode())


def _one_line(text: str) -> str:
    """Only ASCII is sure to take one column, and to be read in the order in which it is written."""
    text = inert_text(visible(text)).encode("ascii", "backslashreplace").decode()
    if (left_out := len(text) - _HEAD - _TAIL) > _TAIL:
        return f"{text[:_HEAD]} ... {left_out} more characters ... {text[-_TAIL:]}"
    return text
