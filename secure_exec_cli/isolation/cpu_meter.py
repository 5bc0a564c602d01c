"""The CPU time that one run uses in a worker, which may lie about it."""

import threading

from secure_exec_cli.budget import Budget


class CpuMeter:
    """The run is charged the greater of two totals: the worker's own word, and the system's measure."""

    requests = 0  # under way: one that imports TypeScript has a second within its first

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._reported_s = self._measured_s = 0.0
        self._lock = threading.Lock()

    def count(self, *, reported_s: float = 0, measured_s: float = 0) -> None:
        with self._lock:
            charged_s = max(self._reported_s, self._measured_s)
            self._reported_s += reported_s
            self._measured_s += measured_s
            due_s = max(self._reported_s, self._measured_s) - charged_s
        self._budget.charge_cpu(due_s)

    def level(self) -> None:
        """After a time in which the system could not tell this run from another."""
        with self._lock:
            self._measured_s = self._reported_s = max(self._measured_s, self._reported_s)
