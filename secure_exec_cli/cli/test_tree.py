"""What a person reads of `test`: a tree for each file as it ends, then the failures, then the totals."""

import os
import re
from collections.abc import Iterator, Sequence

from secure_exec_cli.advice.check.suites import project_folder
from secure_exec_cli.batch.results import CaseResult, JobResult
from secure_exec_cli.batch.test_files import SuitePlan
from secure_exec_cli.cli.batch.grades import Grade, in_words, shorten
from secure_exec_cli.cli.batch.tally import Tally
from secure_exec_cli.cli.report import BOLD_RED, CYAN, DIM, Painter, describe_failure
from secure_exec_cli.policy.mounts import is_within
from secure_exec_cli.result import ErrorInfo
from secure_exec_cli.wording import first_few, visible

_RED, _GREEN, _YELLOW, _BOLD, _BOLD_GREEN = "31", "32", "33", "1", "1;32"
_MARKS = {"passed": ("✓", _GREEN), "failed": ("✗", _RED), "skipped": ("○", _YELLOW)}
_DIFFERENCE_STYLES = {"- ": _GREEN, "+ ": _RED, "Expected": _GREEN, "Received": _RED}
_MISSING_PACKAGE = re.compile("Cannot find (?:package|module) '[^./]")
_MOST_FILES_IN_FULL = 5
_SLOW_MS = 100
_MOST_TITLE_CHARACTERS = 300
_MOST_NOTES = 10
_MOST_TEXT_CHARACTERS = 16_000
_MOST_KEPT_CHARACTERS = 1 << 20  # of failures that wait for the end


class SuiteTree:
    """Each method gives the text to print next."""

    def __init__(self, plan: SuitePlan, paint: Painter) -> None:
        self._plan = plan
        self._paint = paint
        self._own_roots = {job.id: job.root for job in plan.jobs}
        self._failures = ""
        self._notes: dict[str, None] = {}  # the files of one project have the same ones

    def add(self, result: JobResult, grade: Grade) -> str:
        text = _join([self._file_line(result, grade)])
        if result.passed and len(self._notes) < _MOST_NOTES:  # a failure shows its own
            self._notes |= dict.fromkeys(result.notes)
        if not result.passed or len(self._plan.jobs) <= _MOST_FILES_IN_FULL:
            is_filtered = self._plan.jobs[0].pattern
            shown = [test for test in result.tests if test.status != "skipped" or not is_filtered]
            text += _join(self._branches(shown))
        if not result.passed:
            self._failures += _join(self._explain(result, grade))
        return text + self.take_failures() if len(self._failures) > _MOST_KEPT_CHARACTERS else text

    def take_failures(self) -> str:
        failures, self._failures = self._failures, ""
        return failures

    def totals(self, tally: Tally, seconds: float) -> str:
        files = {"failed": tally.failed, "passed": tally.verdicts["passed"]}
        if not_run := len(self._plan.jobs) - tally.verdicts.total():
            files["not run"] = not_run
        tests = {status: tally.tests[status] for status in ("failed", "skipped", "passed")}
        lines = ["", f"Files: {self._counts(files)}", f"Tests: {self._counts(tests)}"]
        lines.append(f"Time:  {_duration(seconds * 1000)}")
        lines += (self._paint(note, _YELLOW) for note in self._notes)
        if others := self._plan.passed_over:
            lines.append(self._paint(f"Not run unless you name them: {first_few(others, _title)}", DIM))
        if not_run:
            lines.append(self._paint("Stopped before the end", BOLD_RED))
        return _join(lines)

    def _counts(self, counts: dict[str, int]) -> str:
        styles = {"failed": BOLD_RED, "passed": _BOLD_GREEN}
        parts = [self._paint(f"{n} {kind}", styles.get(kind, _YELLOW)) for kind, n in counts.items() if n]
        return ", ".join([*parts, f"{sum(counts.values())} in all"])

    def _file_line(self, result: JobResult, grade: Grade) -> str:
        count = len(result.tests)
        skipped = sum(test.status == "skipped" for test in result.tests)
        notes = [
            count and f"{count} test{'s' * (count != 1)}",
            skipped and f"{skipped} skipped",
            grade.verdict not in ("passed", "wrong_answer") and in_words(grade.verdict),
            result.usage.wall_ms >= _SLOW_MS * 10 and _duration(result.usage.wall_ms),
        ]
        note = ", ".join(each for each in notes if isinstance(each, str))
        label = self._paint("PASS", _BOLD_GREEN) if result.passed else self._paint("FAIL", BOLD_RED)
        return f"{label} {self._paint(_title(grade.name), _BOLD)}{note and self._paint(f' ({note})', DIM)}"

    def _branches(self, tests: Sequence[CaseResult]) -> Iterator[str]:
        open_groups: list[str] = []
        for test in tests:
            *groups, title = test._titles or (test.name,)
            for depth, group in enumerate(groups):
                if open_groups[depth : depth + 1] != [group]:
                    open_groups[depth:] = [group]
                    yield _indent(depth + 1) + self._paint(_title(group), "")
            del open_groups[len(groups) :]
            name = self._paint(_title(title), DIM if test.status == "skipped" else "")
            time = f" ({_duration(test.duration_ms)})" if test.duration_ms >= _SLOW_MS else ""
            mark = self._paint(*_MARKS[test.status])
            yield f"{_indent(len(groups) + 1)}{mark} {name}{self._paint(time, _YELLOW)}"

    def _explain(self, result: JobResult, grade: Grade) -> Iterator[str]:
        file = _title(grade.name)
        failed = [test for test in result.tests if test.status == "failed"]
        for test in failed:
            yield from ("", self._paint(f"● {file} > {_title(test.name)}", BOLD_RED), "")
            yield from self._message(test.message or "")
        errors = _own_errors(result)
        for error in errors:
            yield from ("", self._paint(f"● {file}", BOLD_RED), "")
            yield from _indented(describe_failure(error, self._paint))
        if not errors and (not failed or grade.verdict != "wrong_answer"):
            yield from ("", self._paint(f"● {file}", BOLD_RED), "")
            yield from self._message(grade.reason.removeprefix("test: "))
        if folder := self._missing_root(result):
            yield from ("", self._paint(f"  To let it import more, add --modules {_title(folder)}", CYAN))
        for note in result.notes:
            yield from ("", self._paint(f"  {note}", CYAN))
        for stream, output in (("stdout", result.stdout), ("stderr", result.stderr)):
            if output:
                yield from ("", self._paint(f"  {stream} of {file}:", DIM))
                text = shorten(output, _MOST_TEXT_CHARACTERS).removesuffix("\n")
                yield from _indented(self._paint(text, ""), depth=2)

    def _message(self, message: str) -> Iterator[str]:
        for line in shorten(message, _MOST_TEXT_CHARACTERS).replace("\r\n", "\n").split("\n"):
            style = next((style for start, style in _DIFFERENCE_STYLES.items() if line.startswith(start)), "")
            yield from _indented(self._paint(line, CYAN if line.startswith("at ") else style))

    def _missing_root(self, result: JobResult) -> str | None:
        """The folder to grant, if an import of the file's was refused or a package was not found."""
        folder = os.path.realpath(os.path.dirname(str(result.id)))
        denied = [each.target for each in result.access if each.kind == "module" and not each.allowed]
        messages = [error.message for error in _own_errors(result)]
        messages += [test.message or "" for test in result.tests]
        if above := [target for target in denied if target.startswith("../")]:
            wanted = os.path.commonpath([folder, os.path.normpath(os.path.join(folder, above[0]))])
        elif any(map(_MISSING_PACKAGE.match, messages)):
            wanted = project_folder(folder)
            if not os.path.isdir(os.path.join(wanted, "node_modules")):
                return None
        else:
            return None
        roots = [self._own_roots[result.id], *(root.path for root in self._plan.policy.module_roots)]
        return None if any(root and is_within(wanted, root) for root in roots) else os.path.relpath(wanted)


def _own_errors(result: JobResult) -> list[ErrorInfo]:
    """What a file threw outside any test, and then what ended its run."""
    thrown, last = result._thrown, result.error
    is_same = thrown and last and (thrown.message, thrown.stack) == (last.message, last.stack)
    return [error for error in (None if is_same else thrown, last) if error]


def _title(text: str) -> str:
    return visible(shorten(text, _MOST_TITLE_CHARACTERS))


def _duration(ms: float) -> str:
    return f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1000:.1f} s"


def _indent(depth: int) -> str:
    return "  " * min(depth, 20)


def _indented(text: str, depth: int = 1) -> Iterator[str]:
    return (line and _indent(depth) + line for line in text.split("\n"))


def _join(lines: Iterator[str] | list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
