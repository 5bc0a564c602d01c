"""A process of our own that grades jobs, from both sides."""

import atexit
import pickle
import signal
from collections.abc import Sequence

from secure_exec_cli.batch.grader import Graded, Grader, Recipe
from secure_exec_cli.batch.jobs import JobEntry
from secure_exec_cli.errors import UsageError
from secure_exec_cli.system.python_child import PythonChild

GRACE_S = 2  # for the caller's functions to end as a Python program does
# Not SIGTERM: a worker that someone else ends must die, so that its job is tried again.
CANCEL_SIGNAL = signal.SIGUSR1

_grader: Grader  # in the worker


class WorkerProcess(PythonChild):
    def __init__(self, recipe: Recipe) -> None:
        self._unsent_recipe = pickle.dumps(recipe)
        super().__init__()

    def grade_chunk(self, entries: Sequence[JobEntry]) -> Graded:
        recipe, self._unsent_recipe = self._unsent_recipe, b""
        return self.call(lambda: None, _grade_chunk, recipe, entries)


def _grade_chunk(recipe: bytes, entries: Sequence[JobEntry]) -> Graded:
    global _grader
    if recipe:
        try:
            _grader = Grader(pickle.loads(recipe))
        except Exception as error:
            raise UsageError(f"A worker could not set up the sandbox: {error}") from None
        atexit.register(_grader.close)
        signal.signal(CANCEL_SIGNAL, lambda *_: _grader.cancel.cancel())
    return _grader.grade_chunk(entries)
