"""Where chunks of jobs are sent: to workers of our own, or to the caller's executor."""

import itertools
import os
import queue
import threading
from collections.abc import Sequence
from concurrent.futures import Executor, Future

from secure_exec_cli.batch.grader import Graded, Grader, grade_chunk, lend
from secure_exec_cli.batch.jobs import JobEntry, size_of
from secure_exec_cli.batch.worker_process import CANCEL_SIGNAL, GRACE_S, WorkerProcess
from secure_exec_cli.gates.basics.lifecycle import CRASH_HEADING
from secure_exec_cli.system.green import new_queue
from secure_exec_cli.system.python_child import ChildDied
from secure_exec_cli.system.scarcity import is_thread_shortage, starvation
from secure_exec_cli.system.threads import ThreadPool

CHUNK_BYTES = 1 << 20
_MOST_REFUSALS = 3  # in a row, of the only worker: the system may be slow to take back what others had

_start_worker = ThreadPool(most_idle=0).start  # one that leaves must give its thread back to the system


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ExecutorPool:
    largest_chunk = 64

    def __init__(self, grader: Grader, executor: Executor) -> None:
        self._grader = grader
        self._executor = executor
        self._attempts = itertools.count()
        self._take_back = lend(grader)

    def submit(self, entries: Sequence[JobEntry]) -> Future[Graded]:
        jobs: list[JobEntry] = []
        room = CHUNK_BYTES
        for entry in entries:
            jobs.append(job := self._grader.with_files(entry))
            if (room := room - size_of(job)) < 0:
                break  # a job that gets no result is sent again
        return self._executor.submit(grade_chunk, self._grader.recipe, jobs, next(self._attempts))

    def close(self) -> None:
        self._take_back()


class OwnPool:
    """Threads that each grade jobs, or else each drive a process that does.

    When the system refuses a thread or a process, the pool shrinks, and the job is sent again.
    """

    largest_chunk = 1  # a pipe is cheap, so no result need wait for the next job, or die with it

    def __init__(self, grader: Grader, workers: int, *, use_processes: bool) -> None:
        self._grader = grader
        self._workers = workers
        self._use_processes = use_processes
        self._queue: queue.SimpleQueue[tuple[Future[Graded], Sequence[JobEntry]] | None] = new_queue()
        self._threads = 0
        self._children: set[WorkerProcess] = set()
        self._lock = threading.Lock()
        self._is_closed = False

    def submit(self, entries: Sequence[JobEntry]) -> Future[Graded]:
        future: Future[Graded] = Future()
        self._queue.put((future, entries))
        with self._lock:
            if self._threads < self._workers:
                self._add_worker()
        return future

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            children = list(self._children)
        for _ in range(self._threads):
            self._queue.put(None)
        for child in children:
            child.signal(CANCEL_SIGNAL)
        for child in children:
            child.wait(GRACE_S)
            child.kill()

    def _add_worker(self) -> None:
        try:
            _start_worker(self._work)
        except RuntimeError:
            if not self._threads:
                raise starvation() from None
            self._workers = self._threads
        else:
            self._threads += 1

    def _work(self) -> None:
        child, refusals = None, 0
        while task := self._queue.get():
            future, entries = task
            if not future.set_running_or_notify_cancel():
                continue
            is_alone = self._workers == 1
            try:
                if self._use_processes:
                    child = child or self._start_child()
                future.set_result(_unless_starved((child or self._grader).grade_chunk(entries)))
                refusals = 0
            except BaseException as error:
                self._end_child(child)
                child = None
                if not is_thread_shortage(str(error)):
                    future.set_exception(error)
                elif (refusals := refusals + is_alone) >= _MOST_REFUSALS:
                    future.set_exception(starvation())
                else:
                    is_leaving = self._shrink()
                    future.set_result([])
                    if is_leaving:
                        return
        self._end_child(child)

    def _shrink(self) -> bool:
        """Stop growing. Whether the calling worker is to leave, as any but the last does."""
        with self._lock:
            is_leaving = self._threads > 1
            self._workers = self._threads = self._threads - is_leaving
            return is_leaving

    def _start_child(self) -> WorkerProcess:
        with self._lock:
            if self._is_closed:
                raise ChildDied("the batch has ended")
            self._children.add(child := WorkerProcess(self._grader.recipe))
            return child

    def _end_child(self, child: WorkerProcess | None) -> None:
        if child:
            child.close(GRACE_S)
            with self._lock:
                self._children.discard(child)


def _unless_starved(graded: Graded) -> Graded:
    """A shortage says nothing of the job, so it must not become the job's result."""
    for result, _ in graded:
        error = result.error if result.outcome == "errored" else None
        message = error.message if error and error.code == "ERR_INTERNAL" else ""
        if is_thread_shortage(message) and not message.startswith(CRASH_HEADING):
            raise OSError(message)
    return graded
