"""Reading jobs a bounded way ahead, on a thread, so that an input that blocks holds up no result."""

import threading
from collections.abc import Callable, Iterator

from secure_exec_cli.batch.jobs import JobEntry, size_of, to_entry
from secure_exec_cli.system.scarcity import starvation
from secure_exec_cli.system.threads import start_thread

_MOST_BYTES = 32 << 20


class Intake:
    def __init__(self, jobs: Iterator[object], most_jobs: int, wake: Callable[[], object]) -> None:
        self.error: BaseException | None = None  # what the caller's iterator raised
        self._most_jobs = most_jobs
        self._wake = wake
        self._changed = threading.Condition()
        self._fresh: list[JobEntry] = []
        self._held_jobs = self._held_bytes = 0
        self._has_ended = False
        try:
            start_thread(lambda: self._read(jobs))
        except RuntimeError:
            raise starvation() from None

    def take(self) -> tuple[list[JobEntry], bool]:
        """What was read since the last call, and whether that is all."""
        with self._changed:
            fresh, self._fresh = self._fresh, []
            return fresh, self._has_ended

    def release(self, entry: JobEntry) -> None:
        """Its result has been handed over, which makes room."""
        with self._changed:
            self._held_jobs -= 1
            self._held_bytes -= size_of(entry)
            if (
                self._held_jobs <= self._most_jobs * 7 // 8
            ):  # waking for each job would cost more than reading it
                self._changed.notify()

    def widen(self, most_jobs: int) -> None:
        with self._changed:
            self._most_jobs = most_jobs
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._has_ended = True
            self._changed.notify()

    def _read(self, jobs: Iterator[object]) -> None:
        try:
            for number, job in enumerate(jobs, 1):
                entry = to_entry(job, number)
                with self._changed:
                    self._fresh.append(entry)
                    self._held_jobs += 1
                    self._held_bytes += size_of(entry)
                    if len(self._fresh) == 1:
                        self._wake()
                    self._changed.wait_for(self._may_go_on)
                    if self._has_ended:
                        break
        except BaseException as error:
            self.error = error
        self.close()
        self._wake()

    def _may_go_on(self) -> bool:
        return self._has_ended or (self._held_jobs < self._most_jobs and self._held_bytes < _MOST_BYTES)
