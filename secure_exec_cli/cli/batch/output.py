"""Where result lines go: to stdout, or to the file of --output, from which a batch can resume."""

import fcntl
import hashlib
import json
import os
import select
import stat
from collections import deque
from collections.abc import Iterator
from typing import Any, get_args

from secure_exec_cli import Cancel
from secure_exec_cli.batch.jobs import Job, JobEntry, Line, parse
from secure_exec_cli.cli import streams
from secure_exec_cli.cli.inert import json_pieces
from secure_exec_cli.cli.invocation import DryRunFlags
from secure_exec_cli.errors import UsageError
from secure_exec_cli.result import EXIT_OUTPUT_CLOSED, GapReason
from secure_exec_cli.system.threads import start_thread
from secure_exec_cli.system.waiting import SLOW_TICK_S, ready
from secure_exec_cli.wording import quote

Document = dict[str, Any]


_DIGEST = "job_digest"
_DRY, _LIVE = "dry-", "live-"
_RESULT_START = b'{"id":'


class StandardOutput:
    def __init__(self, cancel: Cancel) -> None:
        self._cancel = cancel
        self._fd = streams.reserve_stdout()
        if stat.S_ISFIFO(os.fstat(self._fd).st_mode):
            start_thread(self._cancel_when_closed)

    def write(self, document: Document) -> None:
        for piece in json_pieces(document):
            if not self.write_bytes(piece):
                return

    def write_bytes(self, data: bytes) -> bool:
        """Wait for a slow reader, but not past a signal. Whether it was all written."""
        for at in range(0, len(data), select.PIPE_BUF):
            while not ready(SLOW_TICK_S, write=[self._fd]):
                if self._cancel.cancelled:
                    return False
            streams.write_all(self._fd, data[at : at + select.PIPE_BUF])
        return True

    def _cancel_when_closed(self) -> None:
        """The next write would find out too, but a slow job may be holding it up."""
        watch = select.poll()
        watch.register(self._fd, 0)
        if any(events & (select.POLLERR | select.POLLHUP) for _, events in watch.poll()):
            self._cancel.cancel(exit_code=EXIT_OUTPUT_CLOSED)


class OutputFile:
    """Only ever appended to, in the order of the jobs: its Nth line is the result of the Nth job.

    So resuming needs no ids. Each line holds a digest of its job, which shows whether that has changed.
    """

    def __init__(self, path: str, *, resume: bool, flags: DryRunFlags) -> None:
        self._path = path
        self._flags = flags
        self._digests: deque[str] = deque()  # of the jobs under way
        try:
            if os.path.exists(path) and not os.path.isfile(path):
                raise UsageError(
                    f"--output {path} is not a regular file. Without --output, results go to stdout"
                )
            self._fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
            fcntl.flock(self._fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"Another batch is writing to {path}") from None
        except OSError as error:
            raise UsageError(self._describe(error)) from None
        if not resume and os.fstat(self._fd).st_size:
            raise UsageError(
                f"--output {path} exists. Add --resume to continue it, or remove it to start again"
            )

    def earlier(self, jobs: Iterator[JobEntry]) -> Iterator[Document]:
        """The results already here, taking each one's job from `jobs`. A torn last one is cut off."""
        with open(self._fd, "rb", closefd=False) as file:
            for number, text in enumerate(file, 1):
                is_whole = text.endswith(b"\n")
                try:
                    document = json.loads(text)
                except (ValueError, RecursionError):
                    if not is_whole and _RESULT_START.startswith(text[: len(_RESULT_START)]):
                        os.ftruncate(self._fd, file.tell() - len(text))
                        return
                    document = None
                self._check_matches(document, number, next(jobs, None))
                yield document
                if not is_whole:
                    self._append(b"\n")
                    return

    def awaiting(self, jobs: Iterator[JobEntry]) -> Iterator[JobEntry]:
        """Pass on `jobs`, noting that `write` will get their results."""
        for job in jobs:
            self._digests.append(self._digest(job))
            yield job

    def write(self, document: Document) -> None:
        for piece in json_pieces({**document, _DIGEST: self._digests.popleft()}):
            self._append(piece)

    def close(self) -> None:
        os.fsync(self._fd)
        os.close(self._fd)

    def _append(self, data: bytes) -> None:
        try:
            streams.write_all(self._fd, data)
        except OSError as error:
            raise OSError(self._describe(error)) from None

    def _check_matches(self, document: object, number: int, job: JobEntry | None) -> None:
        if not isinstance(document, dict) or not _is_result(document):
            problem = f"its line {number} is not a result"
        elif document.get("dry_run", False) != self._flags.is_dry:
            kinds = ("real", "dry") if self._flags.is_dry else ("dry", "real")
            problem = f"its result {number} is of a {kinds[0]} run, and this batch is {kinds[1]}"
        elif _DIGEST in document and str(document[_DIGEST]).startswith(_LIVE) != self._flags.live_reads:
            how = "without" if self._flags.live_reads else "with"
            problem = f"its result {number} was made {how} --live-reads"
        elif job is None:
            problem = f"it has more results than there are jobs ({number - 1})"
        elif self._is_result_of(document, job):
            return
        elif isinstance(job, Line):
            problem = f"line {job.number} of the jobs is not the job that gave its result {number}"
        else:
            problem = f"the sample {quote(str(job.id))} or its problem is not what gave its result {number}"
        raise UsageError(f"Cannot resume {self._path}: {problem}. To start again, choose another --output")

    def _is_result_of(self, document: Document, job: JobEntry) -> bool:
        if _DIGEST in document:
            return bool(document[_DIGEST] == self._digest(job))
        return bool(document["id"] == parse(job).id)  # it was saved from stdout

    def _digest(self, job: JobEntry) -> str:
        """Marked in a dry batch, so that no version of the command takes its results for real ones."""
        return (_LIVE if self._flags.live_reads else _DRY if self._flags.is_dry else "") + _digest(job)

    def _describe(self, error: OSError) -> str:
        return f"Cannot write --output {self._path}: {error.strerror}"


def _is_result(document: Document) -> bool:
    """Whether it has all that the summary and the JUnit report read."""
    match document:
        case {
            "schema": _,
            "id": _,
            "passed": bool(),
            "outcome": str(),
            "error": None | {"code": _, "message": _},
            "mismatches": list(mismatches),
            "usage": {"wall_ms": int() | float()},
        }:
            texts = [each.get("difference") if isinstance(each, dict) else None for each in mismatches]
            texts += [document.get("stdout", ""), document.get("stderr", "")]
            tests = document.get("tests", [])
            are_tests = isinstance(tests, list) and all(map(_is_test, tests))
            has_fit_group = isinstance(document.get("group", ""), str | int)
            is_whole = not document.get("dry_run") or _has_attempts(document)
            return is_whole and are_tests and has_fit_group and all(isinstance(text, str) for text in texts)
    return False


def _is_test(test: object) -> bool:
    match test:
        case {"name": str(), "status": str(), "message": str() | None, "duration_ms": int() | float()}:
            return True
    return False


def _has_attempts(document: Document) -> bool:
    """Whether it has all that a dry run's report and its suggestion read."""
    match document:
        case {
            "exit_code": int(),
            "exited": bool(),
            "error": None | {"code": str()},
            "access": list(access),
            "gaps": list(gaps),
            "access_before_guess": int() | None,
        }:
            notes = document.get("notes", [])
            are_notes = isinstance(notes, list) and all(isinstance(note, str) for note in notes)
            is_cut = document.get("access_truncated", False)
            return (
                are_notes
                and type(is_cut) is bool
                and all(map(_is_access, access))
                and all(map(_is_gap, gaps))
            )
    return False


def _is_access(entry: object) -> bool:
    match entry:
        case {
            "kind": str(),
            "action": str(),
            "target": str(),
            "allowed": bool(),
            "rule": str() | None,
            "count": int(),
        }:
            return True
    return False


def _is_gap(gap: object) -> bool:
    match gap:
        case {"reason": reason, "kind": str(), "action": str(), "target": str(), **others}:
            return reason in get_args(GapReason) and not others
    return False


def _digest(job: JobEntry) -> str:
    """Of a line as it was written, or of a sample together with its problem."""
    if isinstance(job, Line):
        data = job.data
    else:
        program = [job.code, job.test, job.language] if isinstance(job, Job) else []
        data = json.dumps([job.id, *job.labels, *program]).encode()
    return hashlib.sha256(data).hexdigest()[:16]
