"""A worker process of our own, from both sides.

It is a fresh interpreter: a fork is unsafe in a parent with threads, and `multiprocessing` would run the
caller's script again.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from secure_exec_cli.batch.grader import Graded, Grader, Recipe
from secure_exec_cli.batch.jobs import Entry
from secure_exec_cli.errors import UsageError

_BOOT = (
    "import sys; sys.path[:] = sys.argv[3:]; import secure_exec_cli; del sys.path[-1]; "
    f"from {__name__} import serve; serve(*map(int, sys.argv[1:3]))"
)
# Lent only to find this package: `python -m` takes the working folder off the path, though we may be in it.
_PACKAGE_PARENT = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_GRACE_S = 2


class WorkerDied(Exception):
    pass


class WorkerProcess:
    def __init__(self, recipe: Recipe) -> None:
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        self._requests, self._replies = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        self._unsent = pickle.dumps(recipe)
        theirs = (their_requests, their_replies)
        try:
            # Its stdin is a lifeline. Its own session keeps Ctrl-C for the parent to handle.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, *map(str, theirs), *map(str, sys.path), _PACKAGE_PARENT],
                stdin=subprocess.PIPE,
                stdout=2,
                bufsize=0,
                pass_fds=theirs,
                start_new_session=True,
            )
        finally:
            os.close(their_requests)
            os.close(their_replies)

    def grade_chunk(self, entries: Sequence[Entry]) -> Graded:
        try:
            self._requests.write(self._unsent + pickle.dumps(entries))
            self._requests.flush()
            self._unsent = b""
            reply: Graded | UsageError = pickle.load(self._replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            code = self.wait()
            raise WorkerDied(f"killed by signal {-code}" if code < 0 else f"exit code {code}") from None
        if isinstance(reply, UsageError):
            raise reply
        return reply

    def stop(self) -> None:
        """Ask it to end. Any thread may."""
        assert self._process.stdin
        with suppress(OSError, ValueError):  # closing is not enough if the parent has forked since
            self._process.stdin.write(b"\n")

    def wait(self) -> int:
        try:
            return self._process.wait(_GRACE_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()

    def close(self) -> None:
        self.stop()
        for pipe in (self._requests, self._replies, self._process.stdin):
            with suppress(OSError):
                assert pipe
                pipe.close()
        self.wait()


def serve(requests_fd: int, replies_fd: int) -> None:
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.set_inheritable(requests_fd, False)
    os.set_inheritable(replies_fd, False)
    graders: list[Grader] = []
    threading.Thread(target=_end_with_parent, args=(lifeline, graders), daemon=True).start()
    with (
        suppress(EOFError, BrokenPipeError),
        open(requests_fd, "rb") as requests,
        open(replies_fd, "wb") as replies,
    ):
        try:
            graders.append(grader := Grader(pickle.load(requests)))
        except Exception as error:
            pickle.load(requests)
            pickle.dump(UsageError(f"A worker could not set up the sandbox: {error}"), replies)
            return
        with grader.sandbox:
            while not grader.cancel.cancelled:
                replies.write(pickle.dumps(grader.grade_chunk(pickle.load(requests))))
                replies.flush()


def _end_with_parent(lifeline: int, graders: list[Grader]) -> None:
    os.read(lifeline, 1)
    for grader in graders:
        grader.cancel.cancel()
    threading.Event().wait(_GRACE_S)  # a host function may never return
    os._exit(1)
