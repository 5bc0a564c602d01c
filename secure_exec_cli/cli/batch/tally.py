"""Counting results, for `batch` and `test`."""

from collections import Counter

from secure_exec_cli.batch.pass_at_k import Groups
from secure_exec_cli.cli.batch.grades import Grade, Verdict, in_words, to_grade
from secure_exec_cli.cli.batch.junit import JunitReport
from secure_exec_cli.cli.batch.output import Document

_MOST_FAILURES = 10


class Tally:
    """Takes every result, those of a resumed batch too, and passes it on to the JUnit report."""

    def __init__(self, junit: JunitReport | None) -> None:
        self.verdicts: Counter[Verdict] = Counter()
        self.tests: Counter[str] = Counter()  # by status
        self.groups = Groups()
        self.grouped_verdicts: Counter[Verdict] = Counter()
        self.first_failures: list[Grade] = []
        self._junit = junit

    def add(self, document: Document) -> Grade:
        grade = to_grade(document)
        self.verdicts[grade.verdict] += 1
        if "group" in document:
            self.groups.add(document["group"], document["passed"])
            self.grouped_verdicts[grade.verdict] += 1
        for test in document.get("tests", ()):
            self.tests[test["status"]] += 1
        if grade.verdict != "passed" and len(self.first_failures) < _MOST_FAILURES:
            self.first_failures.append(grade)
        if self._junit:
            self._junit.add(grade, document)
        return grade

    @property
    def failed(self) -> int:
        return self.verdicts.total() - self.verdicts["passed"]

    @property
    def ungrouped(self) -> int:
        return self.verdicts.total() - self.grouped_verdicts.total()

    def totals(self) -> str:
        """Such as "3 of 6 passed, 2 wrong answer, 1 time limit"."""
        others = (
            f", {count} {in_words(each)}" for each, count in self.verdicts.most_common() if each != "passed"
        )
        return f"{self.verdicts['passed']} of {self.verdicts.total()} passed{''.join(others)}"

    def save(self) -> bool:
        """Write the reports. If that fails, it says why."""
        return self._junit is None or self._junit.save()
