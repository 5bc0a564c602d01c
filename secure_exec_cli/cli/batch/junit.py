"""--junit: cases wait in a nameless file, because the totals that come before them are known last."""

import itertools
import re
import tempfile
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, tostring

from secure_exec_cli.cli.batch.grades import Grade, shorten
from secure_exec_cli.cli.batch.output import Document
from secure_exec_cli.cli.inert import inert_text
from secure_exec_cli.cli.result_file import ResultFile

_MOST_LABEL_CHARACTERS = 1000
_MOST_TEXT_CHARACTERS = 16_000
_NOT_THE_SNIPPETS_FAULT = ("bad job", "errored")


class JunitReport:
    def __init__(self, path: str, suite: str) -> None:
        self._file = ResultFile(path, flag="--junit")
        self._suite = _label(suite)
        self._cases = tempfile.TemporaryFile()  # noqa: SIM115 (`save` closes it)
        self._counts: Counter[str] = Counter()
        self._seconds = 0.0

    def add(self, grade: Grade, document: Document) -> None:
        seconds = document["usage"]["wall_ms"] / 1000
        case = Element("testcase", classname=self._suite, name=_label(grade.name), time=f"{seconds:.3f}")
        if grade.kind != "passed":
            tag = "error" if grade.kind in _NOT_THE_SNIPPETS_FAULT else "failure"
            problem = SubElement(case, tag, type=grade.kind, message=_label(grade.reason))
            problem.text = _text(grade.reason)
            self._counts[tag] += 1
            for field, stream in (("stdout", "system-out"), ("stderr", "system-err")):
                if document.get(field):
                    SubElement(case, stream).text = _text(document[field])
        self._counts["test"] += 1
        self._seconds += seconds
        self._cases.write(f"{tostring(case, 'unicode')}\n".encode())

    def save(self) -> bool:
        totals = " ".join(f'{name}s="{self._counts[name]}"' for name in ("test", "failure", "error"))
        totals += f' time="{self._seconds:.3f}"'
        head = (
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            f'<testsuites {totals}>\n<testsuite name="secure-exec batch" {totals} skipped="0">\n'
        )
        with self._cases as cases:
            cases.seek(0)
            return self._file.write(
                itertools.chain([head.encode()], cases, [b"</testsuite>\n</testsuites>\n"])
            )


def _label(text: str) -> str:
    return _text(text.partition("\n")[0], _MOST_LABEL_CHARACTERS)


def _text(text: str, length: int = _MOST_TEXT_CHARACTERS) -> str:
    """XML cannot hold most controls, lone surrogates or these two noncharacters, even as references."""
    return re.sub(r"[\ufffe\uffff]", lambda match: ascii(match[0])[1:-1], inert_text(shorten(text, length)))
