"""A result line in words, for the totals and the reports."""

from typing import Literal, NamedTuple

from secure_exec_cli.cli.batch.output import Document
from secure_exec_cli.result import LongText

Verdict = Literal[
    "passed",
    "wrong_answer",
    "runtime_error",
    "time_limit",
    "memory_limit",
    "other_limit",
    "syntax_error",
    "unfinished_tests",
    "no_tests",
    "bad_job",
    "internal_error",
]

NOT_JUDGED: tuple[Verdict, ...] = ("bad_job", "internal_error")  # these say nothing of the code


class Grade(NamedTuple):
    name: str
    verdict: Verdict
    reason: str


def to_grade(document: Document) -> Grade:
    verdict, error = _verdict(document), document["error"]
    differences = "\n".join(each["difference"] for each in document["mismatches"])
    is_error = error and not (verdict == "wrong_answer" and differences)
    return Grade(str(document["id"]), verdict, _describe(error) if is_error else differences)


def _describe(error: Document) -> str:
    place = f" at {error['file']}:{error.get('line')}" if error.get("file") else ""
    return f"{error['code']}{place}: {error['message']}"


def _verdict(document: Document) -> Verdict:
    if document["passed"]:
        return "passed"
    code = document["error"] and document["error"]["code"]
    match document["outcome"]:
        case "timed_out":
            return "time_limit"
        case "limit_exceeded":
            return "memory_limit" if code == "ERR_MEMORY_LIMIT" else "other_limit"
        case "errored" | "cancelled":
            return "bad_job" if code == "ERR_BAD_JOB" else "internal_error"
    shortfall = next((m.get("actual") for m in document["mismatches"] if m.get("field") == "test"), None)
    if shortfall == "failed":
        return "wrong_answer"
    if code or shortfall == "crashed":
        return "syntax_error" if code == "ERR_SYNTAX" else "runtime_error"
    if shortfall == "unfinished":
        return "unfinished_tests"
    return "no_tests" if shortfall == "empty" and len(document["mismatches"]) == 1 else "wrong_answer"


def in_words(verdict: Verdict) -> str:
    return verdict.replace("_", " ")


def shorten(text: str | LongText, length: int) -> str:
    return str(text) if len(text) <= length else f"{text[:length]}... ({len(text) - length} more characters)"
