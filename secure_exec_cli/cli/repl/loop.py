"""Read an entry, run it, and go on whatever became of it."""

import re
import signal
import termios
from contextlib import suppress

from secure_exec_cli import Cancel, Sandbox
from secure_exec_cli.cli.repl import entries
from secure_exec_cli.cli.repl.editor import NameCompleter, make_editor
from secure_exec_cli.cli.repl.history import open_history
from secure_exec_cli.cli.report import Painter, print_failure, print_host_errors, print_lines, print_problem
from secure_exec_cli.cli.streams import STDERR, STDOUT, write_all
from secure_exec_cli.result import STOP_OUTCOMES
from secure_exec_cli.system.version import installed_version

_COMMANDS = {
    ".clear": "Start again in a fresh VM",
    ".exit": "Leave",
    ".help": "Show this",
}
_KEYS = {
    "Tab": "Complete a name",
    "Alt-Enter": "Add a line, even to code that is complete",
    "Up, Ctrl-R": "Recall an earlier entry, or search for one",
    "Ctrl-C": "Drop what you typed, or stop and undo the entry that is running",
    "Ctrl-D": "Leave",
}
_COMMAND = re.compile(r"\.[a-z]+")
_UNDONE = "The entry was undone, except for what it sent or wrote outside the VM."
_IN_MEMORY = "/workspace is in memory, so its files end with the REPL. To keep them, start with --mount .:rw"


class Repl:
    def __init__(self, sandbox: Sandbox, history_path: str) -> None:
        self._sandbox = sandbox
        self._session = sandbox.session(recover=True)
        self._cancel = Cancel()
        self._modes = termios.tcgetattr(0)
        self._is_mid_line = self._has_noted_files = False
        completer = NameCompleter(lambda owner: entries.names_of(self._session, owner), _COMMANDS)
        self._editor = make_editor(
            lambda text: entries.is_unfinished(text, sandbox), completer, open_history(history_path)
        )

    def run(self) -> int:
        """Until the user leaves. Returns the exit code."""
        # For good, so that there is no moment between two entries at which Ctrl-C would leave.
        signal.signal(signal.SIGINT, lambda *_: self._cancel.cancel())
        print_lines([f"secure-exec {installed_version()}. Type TypeScript, or .help. Ctrl-D leaves."])
        while (text := self._read()).strip() != ".exit":
            if _COMMAND.fullmatch(text.strip()):
                self._obey(text.strip())
            elif text.strip() and (exit_code := self._enter(text)) is not None:
                return exit_code
        return 0

    def _read(self) -> str:
        self._cancel = Cancel()
        try:
            return self._editor.prompt(handle_sigint=False)
        except KeyboardInterrupt:
            return ""
        except EOFError:
            return ".exit"
        except SystemExit:  # a signal raises it anywhere, even where the editor cannot restore the terminal
            with suppress(termios.error):
                termios.tcsetattr(0, termios.TCSANOW, self._modes)
            raise

    def _obey(self, command: str) -> None:
        if command == ".clear":
            self._session = self._sandbox.session(recover=True)
        elif command == ".help":
            print_lines([f"{name:12}{meaning}" for name, meaning in (_COMMANDS | _KEYS).items()])
        else:
            print_problem(f"There is no command {command}. Type .help for a list")

    def _enter(self, text: str) -> int | None:
        """The exit code, if the entry has ended the session."""
        result = entries.enter(
            self._session,
            text,
            lambda data: self._write(STDOUT, data),
            lambda data: self._write(STDERR, data),
            self._cancel,
            color=Painter(STDOUT).has_colour,
        )
        if self._is_mid_line or result.outcome == "cancelled":  # the terminal has echoed ^C
            self._write(STDOUT, b"\n")
        if result.host_errors:
            print_host_errors(result.host_errors)
        if result.error and result.error.code != "ERR_EXIT":
            print_failure(result.error)
            if result.error.code in STOP_OUTCOMES:
                print_lines([_UNDONE])
        if result.notes:
            print_lines(result.notes)
        if result.files and not self._has_noted_files:
            self._has_noted_files = True
            print_lines([_IN_MEMORY])
        return result.exit_code if self._session.closed else None

    def _write(self, fd: int, data: bytes) -> None:
        self._is_mid_line = not data.endswith(b"\n")
        write_all(fd, data)
