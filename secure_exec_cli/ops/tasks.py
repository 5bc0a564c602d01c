"""Host work that goes on while the guest runs: the far side of a guest promise."""

from _queue import Empty, SimpleQueue
from collections.abc import Callable
from typing import Generic, TypeVar, cast

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import OpError
from secure_exec_cli.system.green import new_queue, thread_cpu_s
from secure_exec_cli.system.threads import start_thread

T = TypeVar("T")

# Bounds the threads, and the replies that wait on the host, of one run. An op bounds the size of its reply.
MAX_OPEN_TASKS = 256
_LONGEST_WAIT_S = 3600.0


class Task(Generic[T]):
    """What an op returns when its answer comes later. The guest sees a promise."""

    def __init__(self, ticket: int, finished: "SimpleQueue[int | None]") -> None:
        self.ticket = ticket
        self.held_bytes = 0  # in the ledger for its answer, until that is collected
        self._finished = finished
        self._answer: list[T | BaseException] = []

    def settle(self, answer: T | BaseException) -> None:
        """Give the task its value or its error, once, from any thread."""
        if isinstance(answer, BaseException):
            _drop_frames(answer)
        self._answer.append(answer)
        self._finished.put(self.ticket)

    def result(self) -> T:
        if not self._answer:
            raise OpError("ERR_INVALID_STATE", "The task has not finished")
        if isinstance(self._answer[0], BaseException):
            # Kept here or in a variable, its traceback would tie the whole run into a cycle.
            raise cast(BaseException, self._answer.pop())
        return self._answer[0]


class Tasks:
    """The open tasks of one run. Only the guest's thread creates and collects them."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._open: dict[int, Task[object]] = {}
        self._last_ticket = 0
        self._finished: SimpleQueue[int | None] = new_queue()
        finished = self._finished
        budget.on_stop(lambda: finished.put(None))

    @property
    def open_count(self) -> int:
        return len(self._open)

    def is_open(self, ticket: int) -> bool:
        return ticket in self._open

    def create(self) -> Task[T]:
        """A task that the caller will settle."""
        if len(self._open) >= MAX_OPEN_TASKS:
            raise OpError("EAGAIN", f"More than {MAX_OPEN_TASKS} host operations are under way")
        self._last_ticket += 1
        task: Task[T] = Task(self._last_ticket, self._finished)
        self._open[task.ticket] = task  # type: ignore[assignment]
        return task

    def start(self, work: Callable[[], T]) -> Task[T]:
        """Do `work` on another thread, charging its CPU time to the run.

        Closing the capability that started `work` must make it return.
        """
        task: Task[T] = self.create()
        start_thread(lambda: self._perform(task, work))
        return task

    def wait(self, seconds: float) -> int | None:
        """The ticket of a finished task, or `None` after `seconds` or when the run is stopped."""
        try:
            return self._finished.get(
                timeout=min(max(seconds, 0), self._budget.remaining_s(), _LONGEST_WAIT_S)
            )
        except Empty:
            return None

    def collect(self, ticket: int) -> object:
        if ticket not in self._open:
            raise OpError("EBADF", "There is no such task")
        value = self._open[ticket]
        if value._answer:
            del self._open[ticket]
            self._budget.release(value.held_bytes)
        if self._finished.qsize() > 2 * MAX_OPEN_TASKS:
            self._forget_collected()
        return value.result()

    def _forget_collected(self) -> None:
        """A guest that collects without waiting leaves its tickets in the queue."""
        for _ in range(self._finished.qsize()):
            ticket = self._finished.get_nowait()
            if ticket is None or ticket in self._open:
                self._finished.put(ticket)

    def _perform(self, task: Task[T], work: Callable[[], T]) -> None:
        answer: T | BaseException
        cpu_before_s = thread_cpu_s()
        try:
            answer = work()
        except Exception as error:
            answer = error
        self._budget.charge_cpu(thread_cpu_s() - cpu_before_s)
        task.settle(answer)


def _drop_frames(error: BaseException) -> None:
    """Frames hold all that the work held, such as a request's body, which no limit counts any more."""
    chained = (error.__context__, error.__cause__)
    error.__traceback__ = error.__context__ = error.__cause__ = None
    for earlier in chained:
        if earlier is not None:
            _drop_frames(earlier)
