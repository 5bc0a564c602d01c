"""The command on a real pseudo-terminal."""

import fcntl
import os
import termios

from secure_exec_cli.system.waiting import ready

PATIENCE_S = 60


class Screen:
    """The command, with a terminal of its own. Its streams are that terminal unless they are given."""

    def __init__(self, cli, *arguments, typed_ahead="", env=(), **streams):
        self._keyboard, self.terminal = os.openpty()
        self.modes = termios.tcgetattr(self.terminal)
        self.text, self._seen = "", 0
        self.type(typed_ahead)
        self.process = cli.start(
            *arguments,
            env={"TERM": "xterm", "NO_COLOR": "1", **dict(env)},
            preexec_fn=lambda: fcntl.ioctl(self.terminal, termios.TIOCSCTTY, 0),
            **{**dict.fromkeys(("stdin", "stdout", "stderr"), self.terminal), **streams},
        )

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def wait_for(self, text):
        """All that was shown since the last wait, up to `text`."""
        while (at := self.text.find(text, self._seen)) < 0:
            assert self._read(PATIENCE_S), self.text
        start, self._seen = self._seen, at + len(text)
        return self.text[start : self._seen]

    def finish(self):
        """The exit code."""
        exit_code = self.process.wait(PATIENCE_S)
        while self._read(0.05):
            pass
        return exit_code

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._keyboard)
        os.close(self.terminal)

    def _read(self, seconds):
        if is_ready := ready(seconds, read=[self._keyboard]):
            self.text += os.read(self._keyboard, 1 << 16).decode(errors="replace").replace("\r\n", "\n")
        return is_ready
