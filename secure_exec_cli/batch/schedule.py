"""Handing jobs to a pool, and their results back in order: exactly one for each job."""

import heapq
import os
import pickle
import queue
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, Executor, Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial

from secure_exec_cli.arguments import check_cancel, check_items, check_path, check_seed, refuse
from secure_exec_cli.batch.grader import DryRun, GivenFunctions, Graded, Grader, Recipe, Reloadable
from secure_exec_cli.batch.intake import Intake
from secure_exec_cli.batch.jobs import JobEntry, parse, size_of
from secure_exec_cli.batch.lines import as_records, lines_of_file
from secure_exec_cli.batch.pools import CHUNK_BYTES, ExecutorPool, OwnPool, usable_cores
from secure_exec_cli.batch.problems import read_problems
from secure_exec_cli.batch.results import JobResult
from secure_exec_cli.budget import Budget
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import PolicyError, SecureExecError, Starved, UsageError, WorkerLost
from secure_exec_cli.gates.functions.interface import Collection
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.limits import Limits
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.runner import AnswerPaths, to_answers
from secure_exec_cli.system.green import new_queue

_JOBS_AHEAD_PER_WORKER = 256
_CHUNKS_PER_WORKER = 3  # so that the next is already there when one ends
_MOST_WAITING_BYTES = 64 << 20  # of results that wait for an earlier one
_CHUNK_MS = 50
_MOST_FAILURES = 2  # of a job that was alone in its chunk: the first may be no fault of its own


def map_jobs(
    policy: Policy,
    backend: Backend,
    functions: GivenFunctions | None,
    collections: Mapping[str, Collection],
    jobs: Iterable[object] | os.PathLike[str],
    executor: Executor | None,
    workers: int | None,
    base: str | os.PathLike[str] | None,
    seed: int | None,
    cancel: Cancel | None,
    problems: object = None,
    *,
    dry_run: bool = False,
    answers: AnswerPaths | None = None,
    live_reads: bool = False,
) -> Generator[JobResult, None, None]:
    """Check the arguments now. No job starts until the first result is asked for."""
    if isinstance(jobs, os.PathLike):
        policy = policy.with_overrides(protect=[path := check_path("jobs", jobs)])
        lines = lines_of_file(path, "jobs")
        jobs, base = lines if problems is None else as_records(lines), base or os.path.dirname(path) or "."
    check_items("jobs", "an iterable of jobs or a pathlib.Path", jobs)
    if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
        refuse("executor", "a concurrent.futures.Executor", executor)
    if workers is not None and (type(workers) is not int or workers < 1):
        raise UsageError(f"workers must be a positive integer, not {workers!r}")
    base = None if base is None else os.path.abspath(check_path("base", base))
    if base is not None and not os.path.isdir(base):
        raise UsageError(f"base must be a folder, and {base} is not one")
    if problems is not None:
        jobs = read_problems(problems).jobs(jobs)
        if isinstance(problems, str | os.PathLike):
            policy = policy.with_overrides(protect=[os.fspath(problems)])
    dry = None
    if dry_run or live_reads or answers is not None:
        dry = DryRun(None if answers is None else to_answers(answers), bool(live_reads))
    elif policy._missing:
        raise PolicyError(policy._missing[0])
    if backend.isolation == "process":  # a system that cannot confine is refused once, and not for each job
        with suppress(WorkerLost):
            backend.prepare(Budget(Limits()))
    portable = functions.load if isinstance(functions, Reloadable) else functions or None
    recipe = Recipe(os.urandom(16).hex(), policy, backend.isolation, portable, base, check_seed(seed), dry)
    grader = Grader(recipe, collections, backend)
    return _Schedule(grader, executor, workers).results(iter(jobs), check_cancel(cancel))


class _Schedule:
    """Jobs are known by their index in the input. Only the caller's thread changes this state."""

    def __init__(self, grader: Grader, executor: Executor | None, workers: int | None) -> None:
        self._grader = grader
        self._executor = executor
        cores = usable_cores()
        self._count_workers: Callable[[], int] = lambda: (
            workers or getattr(executor, "_max_workers", None) or cores
        )
        self._workers: int = self._count_workers()
        self._events: queue.SimpleQueue[Future[Graded] | None] = new_queue()
        self._entries: dict[int, JobEntry] = {}  # from `_next` on, with no gap
        self._next = 0
        self._unsent: list[int] = []  # a heap
        self._sent: dict[Future[Graded], list[int]] = {}
        self._finished: dict[int, tuple[JobResult, int]] = {}
        self._failures: dict[int, int] = {}  # a job that is here is sent alone
        self._waiting_bytes = 0
        self._job_ms = float(_CHUNK_MS)

    def results(self, jobs: Iterator[object], cancel: Cancel | None) -> Generator[JobResult, None, None]:
        stop, wake = self._grader.cancel, partial(self._events.put, None)
        stop._wakers.add(wake)
        intake = Intake(jobs, self._workers * _JOBS_AHEAD_PER_WORKER, wake)
        self._pool = self._open_pool()
        try:
            with stop._following(cancel):
                yield from self._in_order(intake, stop)
        finally:
            # An exiting Python stops our threads wherever they are, even in a lock. Workers die with us.
            if not sys.is_finalizing():
                stop.cancel()
                intake.close()
                for future in self._sent:
                    future.cancel()
                self._pool.close()

    def _in_order(self, intake: Intake, stop: Cancel) -> Iterator[JobResult]:
        while not stop.cancelled:
            if (workers := self._count_workers()) > self._workers:  # a cluster may grow
                self._workers = workers
                intake.widen(workers * _JOBS_AHEAD_PER_WORKER)
            fresh, is_all = intake.take()
            for entry in fresh:
                heapq.heappush(self._unsent, index := self._next + len(self._entries))
                self._entries[index] = entry
            self._send()
            if self._next in self._finished:
                result, weight = self._finished.pop(self._next)
                self._waiting_bytes -= weight
                self._failures.pop(self._next, None)
                intake.release(self._entries.pop(self._next))
                self._next += 1
                yield result
                if self._events.empty():
                    continue
            elif is_all and not self._entries:
                if intake.error:
                    raise intake.error
                return
            if future := self._events.get():
                self._receive(future)

    def _open_pool(self) -> ExecutorPool | OwnPool:
        if self._executor is not None:
            return ExecutorPool(self._grader, self._executor)
        # Functions in memory are called here, where their state is.
        is_portable = not isinstance(self._grader.recipe.functions, Mapping)
        return OwnPool(self._grader, self._workers, use_processes=is_portable)

    def _send(self) -> None:
        while self._unsent and (
            self._unsent[0] == self._next
            or (
                len(self._sent) < self._workers * _CHUNKS_PER_WORKER
                and self._waiting_bytes < _MOST_WAITING_BYTES
            )
        ):
            chunk = self._take_chunk()
            try:
                future = self._pool.submit([self._entries[index] for index in chunk])
            except (BrokenProcessPool, Starved) as error:
                future = Future()
                future.set_exception(error)
            except Exception as error:
                raise UsageError(f"The executor did not accept the jobs: {error}") from error
            self._sent[future] = chunk
            future.add_done_callback(self._events.put)

    def _take_chunk(self) -> list[int]:
        fair_share = len(self._unsent) // self._workers
        most = min(self._pool.largest_chunk, fair_share, int(_CHUNK_MS / self._job_ms))
        chunk = [heapq.heappop(self._unsent)]
        size = size_of(self._entries[chunk[0]])
        while len(chunk) < most and self._failures.keys().isdisjoint((chunk[0], self._unsent[0])):
            if (size := size + size_of(self._entries[self._unsent[0]])) > CHUNK_BYTES:
                break
            chunk.append(heapq.heappop(self._unsent))
        return chunk

    def _receive(self, future: Future[Graded]) -> None:
        chunk = self._sent.pop(future)
        if error := CancelledError("the executor cancelled it") if future.cancelled() else future.exception():
            self._recover(chunk, error)
        else:
            for index, (result, weight) in zip(chunk, future.result(), strict=False):
                self._finished[index] = (result, weight)
                self._waiting_bytes += weight
                self._job_ms += (max(result.usage.wall_ms, 0.5) - self._job_ms) / 4
        for index in chunk:
            if index not in self._finished:
                heapq.heappush(self._unsent, index)

    def _recover(self, chunk: list[int], error: BaseException) -> None:
        if isinstance(error, SecureExecError):
            raise error
        if isinstance(error, BrokenProcessPool):  # for good, so processes of our own take over
            if isinstance(self._pool, ExecutorPool):
                self._pool.close()
                self._pool = OwnPool(self._grader, self._workers, use_processes=True)
            return
        if _is_from_pickling(error, self._grader.recipe):
            raise UsageError(
                f"The executor cannot send the sandbox's functions to its workers: {error}"
            ) from error
        for index in chunk:
            self._failures[index] = self._failures.get(index, 0) + (len(chunk) == 1)
            if self._failures[index] >= _MOST_FAILURES:
                message = f"The worker that ran this job failed: {type(error).__name__}: {error}"
                job = parse(self._entries[index])
                self._finished[index] = (self._grader.errored(job, "ERR_INTERNAL", message), 0)


def _is_from_pickling(error: BaseException, value: object) -> bool:
    """Pickling fails with several types and wordings, which change with Python's version, so try it here."""
    try:
        pickle.dumps(value)
    except Exception as own:
        return isinstance(error, type(own) | pickle.PicklingError)
    return False
