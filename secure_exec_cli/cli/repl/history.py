"""The entries of earlier REPLs, in a file that only the user can read."""

import contextlib
import os

from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from secure_exec_cli.cli.report import print_problem

HISTORY_VARIABLE = "SECURE_EXEC_HISTORY"
_HEADING = b"# secure-exec history, version 1\n"


def history_path() -> str:
    """Empty if none is to be kept."""
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.environ.get(HISTORY_VARIABLE, os.path.join(home, "secure-exec", "history"))


def open_history(path: str) -> History:
    if not path:
        return InMemoryHistory()
    try:
        os.makedirs(os.path.dirname(os.path.abspath(path)), mode=0o700, exist_ok=True)
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            if file.tell() == 0:
                file.write(_HEADING)
    except OSError as error:
        print_problem(f"History will not be kept, since {path} cannot be written: {error.strerror}")
        return InMemoryHistory()
    return _LenientHistory(path)


class _LenientHistory(FileHistory):
    def store_string(self, string: str) -> None:
        with contextlib.suppress(OSError, UnicodeError):  # a full disk must not cost the session
            super().store_string(string)
