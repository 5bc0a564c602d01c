"""--junit: cases wait in a nameless file, because the totals that come before them are known last."""

import itertools
import re
import tempfile
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, tostring

from secure_exec_cli.cli.batch.grades import NOT_JUDGED, Grade, in_words, shorten
from secure_exec_cli.cli.batch.output import Document
from secure_exec_cli.cli.inert import inert_text
from secure_exec_cli.cli.result_file import ResultFile
from secure_exec_cli.runtime.tested_run import ASSERTION_FAILED

_MOST_LABEL_CHARACTERS = 1000
_MOST_TEXT_CHARACTERS = 16_000
_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error"}  # and the tags that they count


class JunitReport:
    def __init__(self, path: str, suite: str, command: str = "batch") -> None:
        """`suite` is the class name of the cases that stand for whole jobs."""
        self._file = ResultFile(path, flag="--junit")
        self._suite = suite
        self._command = command
        self._cases = tempfile.TemporaryFile()  # noqa: SIM115 (`save` closes it)
        self._counts: Counter[str] = Counter()
        self._seconds = 0.0

    def add(self, grade: Grade, document: Document) -> None:
        """A case for each test, and one for the job itself unless its tests tell the whole story."""
        cases = [_test_case(grade.name, test) for test in document.get("tests", ())]
        failed = [case for case in cases if case.find("failure") is not None]
        if not cases or (grade.verdict != "passed" and not (failed and _only_tests_failed(document))):
            cases.append(case := _case(self._suite, grade.name, document["usage"]["wall_ms"]))
            if grade.verdict != "passed":
                tag = "error" if grade.verdict in NOT_JUDGED else "failure"
                _add_problem(case, tag, in_words(grade.verdict), grade.reason)
                failed.append(case)
        for field, stream in (("stdout", "system-out"), ("stderr", "system-err")):
            if failed and document.get(field):  # once, since it belongs to the whole job
                SubElement(failed[0], stream).text = _text(document[field])
        for case in cases:
            self._counts.update(element.tag for element in case.iter())
            self._cases.write(f"{tostring(case, 'unicode')}\n".encode())
        self._seconds += document["usage"]["wall_ms"] / 1000

    def save(self) -> bool:
        totals = " ".join(f'{name}="{self._counts[tag]}"' for name, tag in _TOTALS.items())
        totals += f' time="{self._seconds:.3f}"'
        skipped = self._counts["skipped"]
        head = (
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            f"<testsuites {totals}>\n"
            f'<testsuite name="secure-exec {self._command}" {totals} skipped="{skipped}">\n'
        )
        with self._cases as cases:
            cases.seek(0)
            return self._file.write(
                itertools.chain([head.encode()], cases, [b"</testsuite>\n</testsuites>\n"])
            )


def _only_tests_failed(document: Document) -> bool:
    match document:
        case {"error": None, "mismatches": [{"field": "test", "actual": "failed", "difference": str(why)}]}:
            return not why.startswith(f"test: {ASSERTION_FAILED}")
    return False


def _test_case(job: str, test: Document) -> Element:
    case = _case(job, test["name"], test["duration_ms"])
    if test["status"] == "skipped":
        SubElement(case, "skipped")
    elif test["status"] != "passed":
        _add_problem(case, "failure", "failed", test["message"] or "")
    return case


def _case(classname: str, name: str, duration_ms: float) -> Element:
    return Element(
        "testcase", classname=_label(classname), name=_label(name), time=f"{duration_ms / 1000:.3f}"
    )


def _add_problem(case: Element, tag: str, kind: str, reason: str) -> None:
    SubElement(case, tag, type=kind, message=_label(reason)).text = _text(reason)


def _label(text: str) -> str:
    return _text(text.partition("\n")[0], _MOST_LABEL_CHARACTERS)


def _text(text: str, length: int = _MOST_TEXT_CHARACTERS) -> str:
    """XML cannot hold most controls, lone surrogates or these two noncharacters, even as references."""
    return re.sub(r"[\ufffe\uffff]", lambda match: ascii(match[0])[1:-1], inert_text(shorten(text, length)))
