"""A Python process of our own that calls functions for us, from both sides. It can be killed.

It is a fresh interpreter: a fork is unsafe in a parent with threads, and `multiprocessing` would run the
caller's script again.
"""

import os
import pickle
import resource
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from secure_exec_cli.errors import OpError, SecureExecError
from secure_exec_cli.system.assets import PACKAGE
from secure_exec_cli.system.children import Child
from secure_exec_cli.system.spawn import python_path
from secure_exec_cli.system.waiting import Check

T = TypeVar("T")

# The last folder is lent only to find this package, which an import hook may have found for us.
_BOOT = (
    "import sys; sys.path[:] = sys.argv[1:]; import secure_exec_cli; del sys.path[-1]; "
    f"from {__name__} import serve; serve()"
)
_MARK = (
    b"\0reply\0"  # starts each reply, since the caller's `sitecustomize` may have printed before the first
)
_SIZE_BYTES = 8


class ChildDied(Exception):
    """The child ended without an answer."""


class PythonChild(Child):
    """It is trusted: it has our environment and our folder, and its answers are unpickled."""

    def __init__(self) -> None:
        flags, paths = ["-P", *["-B"] * sys.dont_write_bytecode], [*map(str, sys.path)]
        argv = [python_path(), *flags, "-c", _BOOT, *paths, os.path.dirname(PACKAGE)]
        super().__init__(argv, dict(os.environ), shares_stderr=True)

    def call(self, check: Check, function: Callable[..., T], *arguments: object) -> T:
        """`function(*arguments)`, with an error of ours raised here too. If `check` raises, close it."""
        self.send(pickle.dumps((function, arguments)))
        while (reply := self._take_reply()) is None:
            if self.is_finished:
                raise ChildDied(f"it {self.describe_exit()}")
            self.pump()
            check()
        answer: T
        answer, failure = pickle.loads(reply)
        if failure:
            kind, args, fields = failure
            error = kind.__new__(kind, *args)
            vars(error).update(fields)
            raise error
        return answer

    def _take_reply(self) -> bytearray | None:
        if (mark := self.received.find(_MARK)) < 0:
            return None
        start = mark + len(_MARK) + _SIZE_BYTES
        end = start + int.from_bytes(self.received[start - _SIZE_BYTES : start])
        if len(self.received) < end:
            return None
        reply, self.received = self.received, bytearray()
        del reply[:start]
        return reply


def serve() -> None:
    """The child's side. The functions that it calls read no input, and print to stderr."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with (
        suppress(EOFError, BrokenPipeError),
        open(os.dup(0), "rb") as calls,
        open(os.dup(1), "wb") as replies,
    ):
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        while True:
            reply = _answer(*pickle.load(calls))
            replies.writelines([_MARK, len(reply).to_bytes(_SIZE_BYTES), reply])
            replies.flush()


def _answer(function: Callable[..., object], arguments: tuple[object, ...]) -> bytes:
    try:
        return pickle.dumps((function(*arguments), None))
    except (OpError, SecureExecError) as error:
        return pickle.dumps((None, (type(error), error.args, vars(error))))
