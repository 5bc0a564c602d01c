"""A result line in words, for the summary and the JUnit report."""

from typing import NamedTuple

from secure_exec_cli.cli.batch.output import Document
from secure_exec_cli.result import LongText


class Grade(NamedTuple):
    name: str
    kind: str  # "passed", or the way in which it did not
    reason: str


def to_grade(document: Document) -> Grade:
    name = str(document["id"])
    if document["passed"]:
        return Grade(name, "passed", "")
    if error := document["error"]:
        kind = "bad job" if error["code"] == "ERR_BAD_JOB" else document["outcome"].replace("_", " ")
        return Grade(name, kind, f"{error['code']}: {error['message']}")
    differences = [each["difference"] for each in document["mismatches"]]
    return Grade(name, "mismatched", "\n".join(differences))


def shorten(text: str | LongText, length: int) -> str:
    return str(text) if len(text) <= length else f"{text[:length]}... ({len(text) - length} more characters)"
