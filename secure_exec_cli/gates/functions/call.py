"""One call of a host function, from its start to its answer."""

import sys
import threading
import traceback
from collections.abc import Awaitable, Callable
from contextvars import Context
from typing import TYPE_CHECKING

from secure_exec_cli.errors import FunctionError, OpError, RunStopped
from secure_exec_cli.gates.functions import workers
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.tasks import Task
from secure_exec_cli.ops.values import CannotCross, TooLarge, encode_value
from secure_exec_cli.system.threads import start_thread

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_LONGEST_MESSAGE_CHARS = 1 << 16


class HostErrors:
    """The exceptions that a snippet was not shown. A snippet decides how many there are, so few are kept."""

    MOST = 10_000
    _MOST_BYTES = 16 << 20  # an exception holds its message, and may hold on to the input of its call

    def __init__(self) -> None:
        self.kept: list[BaseException] = []
        self._size = 0

    def add(self, error: BaseException, input_bytes: int) -> None:
        if len(self.kept) < self.MOST and self._size < self._MOST_BYTES:
            self._size += max(
                input_bytes, sum(sys.getsizeof(each) for each in error.args if type(each) is str)
            )
            self.kept.append(error)


class Call:
    """Any thread may use it. Its first answer counts, and none does once it has been abandoned."""

    on_answer: Callable[[str | OpError], None] | None = None

    def __init__(
        self,
        run: RunContext,
        name: str,
        input_bytes: int,
        task: Task[str],
        errors: HostErrors,
        loop: "AbstractEventLoop | None",
        variables: Context,
    ) -> None:
        self.run = run
        self.name = name  # as in "orders.list"
        self.variables = variables
        self._budget = run.budget
        self._input_bytes = input_bytes
        self._task = task
        self._errors = errors
        self._loop = loop
        self._lock = threading.Lock()
        self.is_over = False
        self._is_abandoned = False
        self._stoppers: list[Callable[[], object]] = []

    def answer_from_thread(self, work: Callable[[], object]) -> None:
        """Do blocking `work` on another thread, and answer with what it returns or raises."""
        start_thread(lambda: self._perform(work))

    def answer_from_loop(self, work: Callable[[], Awaitable[object]]) -> None:
        """Await `work` on the caller's event loop, or else on ours. Abandoning the call cancels it."""
        loop = self._loop or workers.shared_loop()
        loop.call_soon_threadsafe(self._begin_task, loop, work)

    def succeed(self, value: object) -> None:
        """Answer with any value that `ops.values` can encode."""
        try:
            self._answer_with(value)
        except RunStopped as reason:
            reason.__traceback__ = reason.__context__ = None  # its frames hold the value
        except CannotCross as error:
            if error.__cause__:  # from the value's own code, such as a serializer
                self.fail(error.__cause__)
            else:
                message = f"{self.name} returned what cannot enter the sandbox: {error}"
                self.settle(OpError("ERR_FUNCTION_RESULT", message, name="TypeError"), TypeError(message))

    def fail(self, error: BaseException) -> None:
        """The snippet sees a `FunctionError` or an `OpError`. Anything else is for the caller alone."""
        if isinstance(error, FunctionError):
            self.settle(OpError("ERR_FUNCTION", str(error)[:_LONGEST_MESSAGE_CHARS], name="FunctionError"))
        elif isinstance(error, OpError):
            self.settle(error)
        elif isinstance(error, RunStopped):
            self._budget.stop(error)
        else:
            self.settle(OpError("ERR_FUNCTION_FAILED", f"{self.name} failed on the host"), error)

    def settle(self, answer: str | OpError, hidden: BaseException | None = None) -> None:
        """The snippet gets `answer`, and the caller the error that is `hidden` behind it."""
        with self._lock:
            if self.is_over:
                return
            self.is_over = True
            self._stoppers.clear()
        if hidden is not None:
            traceback.clear_frames(hidden.__traceback__)  # it still prints, but holds no locals
            self._errors.add(hidden, self._input_bytes)
        self._budget.release(self._input_bytes)
        if isinstance(answer, str):
            self._budget.hold(answer.__sizeof__(), f"the result of {self.name}")
            self._task.held_bytes = answer.__sizeof__()
        if self.on_answer:
            self.on_answer(answer)
        self._task.settle(answer)

    def on_abandon(self, stop: Callable[[], object]) -> None:
        """Call `stop` if the run ends before the answer, or now if it has. It must not block or raise."""
        with self._lock:
            if not self.is_over:
                self._stoppers.append(stop)
                return
        if self._is_abandoned:
            stop()

    def abandon(self) -> None:
        with self._lock:
            if self.is_over:
                return
            self.is_over = self._is_abandoned = True
            stoppers, self._stoppers = self._stoppers, []
        for stop in stoppers:
            stop()

    def _perform(self, work: Callable[[], object]) -> None:
        if self.is_over:
            return
        try:
            value = self.variables.run(work)
            if isinstance(value, Awaitable):  # as from a lambda around an async function
                self.answer_from_loop(lambda: value)
            else:
                self.succeed(value)
        except BaseException as error:
            self.fail(error)

    def _begin_task(self, loop: "AbstractEventLoop", work: Callable[[], Awaitable[object]]) -> None:
        if not self.is_over:
            task = loop.create_task(self._await(work), context=self.variables.copy())
            self.on_abandon(lambda: workers.cancel_task(task))

    async def _await(self, work: Callable[[], Awaitable[object]]) -> None:
        try:
            self.succeed(await work())
        except BaseException as error:  # SystemExit too, which would end the loop
            self.fail(error)
            if isinstance(error, GeneratorExit | KeyboardInterrupt) and self._loop:
                raise

    def _answer_with(self, value: object) -> None:
        try:
            text = encode_value(value, "result", self._budget.remaining("payload"))
        except TooLarge:
            if not self.is_over:
                self._budget.exceed("payload", f" with the result of {self.name}")
        else:
            self.settle(text)
