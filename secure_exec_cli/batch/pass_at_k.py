"""pass@k: the chance that one of k attempts at a task passes, as a mean over the tasks."""

import math
from collections import Counter
from collections.abc import Iterable

from secure_exec_cli.arguments import check_items, refuse
from secure_exec_cli.batch.results import JobResult
from secure_exec_cli.errors import UsageError

_KS = (1, 2, 5, 10, 100)


def pass_at_k(results: Iterable[JobResult]) -> dict[int, float]:
    """The unbiased estimate for each k of 1, 2, 5, 10 and 100 that every group has enough results for."""
    groups = Groups()
    for result in check_items("results", "an iterable of JobResult", results):
        if not isinstance(result, JobResult):
            refuse("each of results", "a JobResult", result)
        if result.group is None:
            cause = f" ({result.error.message})" if result.error and result.outcome == "errored" else ""
            raise UsageError(f"The job {result.id!r} has no group, so pass@k cannot count it{cause}")
        groups.add(result.group, result.passed)
    return groups.pass_at_k()


class Groups:
    def __init__(self) -> None:
        self.attempts: Counter[str | int] = Counter()
        self._passes: Counter[str | int] = Counter()

    def add(self, group: str | int, passed: bool) -> None:
        self.attempts[group] += 1
        self._passes[group] += passed

    def pass_at_k(self) -> dict[int, float]:
        fewest = min(self.attempts.values(), default=0)
        return {k: self._mean(k) for k in _KS if k <= fewest}

    def _mean(self, k: int) -> float:
        chances = (_chance(count, self._passes[group], k) for group, count in self.attempts.items())
        return math.fsum(chances) / len(self.attempts)


def _chance(attempts: int, passes: int, k: int) -> float:
    """The share of all the ways to draw k attempts in which one passes."""
    draws = math.comb(attempts, k)
    return (draws - math.comb(attempts - passes, k)) / draws
