"""The one journal of a run: the effects that it had, the answers that it may take instead, and its guesses.

Only a dry run or a recorded one has it. `dry.py` says which gates write in it and read from it.
"""

import threading
import time
from typing import Any, Literal

from secure_exec_cli.limits import MIB, format_size
from secure_exec_cli.ops.access import MAX_ENTRIES, MAX_TEXT_CHARS
from secure_exec_cli.ops.answers import Answer, Answers, Question
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import op
from secure_exec_cli.result import AccessKind, Gap, GapReason

# With its escapes, a record of this size is still a file that can be loaded.
MAX_RECORD_BYTES = 100 * MIB
MAX_ANSWER_BYTES = 64 * MIB

_BYTES_PER_EFFECT, _BYTES_PER_HEADER = 512, 32
_MOST_NOTES = 20


class Effect:
    """A request's hop or a function's call that really happened. It has no answer until one comes."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.answer: Answer | None = None
        self.started_s = self.answered_s = time.time()


class Journal(Capability):
    """Any thread may use it."""

    def __init__(self, run: RunContext, answers: Answers | None = None, *, sends_reads: bool = False) -> None:
        super().__init__(run)
        self.sends_reads = sends_reads
        self.effects: list[Effect] = []
        self.notes: dict[str, None] = {}
        self._answers = answers
        self._taken: dict[int, int] = {}
        self._room = MAX_RECORD_BYTES
        self._gaps: dict[Gap, None] = {}
        self._access_before_guess: int | None = None
        self._lock = threading.RLock()

    def take_answer(self, question: Question) -> Answer | None:
        with self._lock:
            return self._answers.take(question, self._taken) if self._answers else None

    def note_near_miss(self, question: Question) -> None:
        if self._answers and len(self.notes) < _MOST_NOTES and (miss := self._answers.near_miss(question)):
            self.note(miss)

    def note(self, sentence: str) -> None:
        with self._lock:
            is_full = len(self.notes) >= _MOST_NOTES
            self.notes["Further notes are left out." if is_full else sentence] = None

    def add_gap(self, reason: GapReason, kind: AccessKind, action: str, target: str) -> None:
        gap = Gap(reason=reason, kind=kind, action=action[:MAX_TEXT_CHARS], target=target[:MAX_TEXT_CHARS])
        with self._lock:
            if reason == "guessed" and self._access_before_guess is None:
                self._access_before_guess = len(self.run.access.entries())
            if gap in self._gaps or len(self._gaps) < MAX_ENTRIES:
                self._gaps[gap] = None
            else:
                self.run.access.truncated = True

    def begin(self, question: Question) -> Effect:
        """Enter an effect as it starts, so that the record has the order in which the snippet asked."""
        effect = Effect(question)
        size = _BYTES_PER_EFFECT + len(question.target) + len(question.body) + _size_of(question.headers)
        with self._lock:
            if self._reserve(size):
                self.effects.append(effect)
        return effect

    def finish(self, effect: Effect, answer: Answer) -> None:
        effect.answered_s = time.time()
        if self._reserve(_size_of(answer.headers) + len(answer.body), len(answer.body)):
            effect.answer = answer

    def extend(self, effect: Effect, chunk: bytes) -> bool:
        """Add to the body of its answer, which an empty chunk ends. False if no more of it can be kept."""
        answer = effect.answer
        if answer is None or not self._reserve(len(chunk), len(answer.body) + len(chunk)):
            return False
        answer.body.extend(chunk)
        effect.answer = answer._replace(is_whole=not chunk)
        return True

    def findings(self) -> dict[str, Any]:
        """Its fields of the result."""
        with self._lock:
            return {
                "gaps": tuple(self._gaps),
                "access_before_guess": self._access_before_guess,
                "notes": tuple(self.notes),
            }

    def _reserve(self, size: int, body_bytes: int = 0) -> bool:
        with self._lock:
            if size <= self._room and body_bytes <= MAX_ANSWER_BYTES:
                self._room -= size
                return True
        most, each = format_size(MAX_RECORD_BYTES), format_size(MAX_ANSWER_BYTES)
        self.note(f"The record lacks some answers: it holds at most {most}, and {each} of one body.")
        return False


@op("journal.look")
def look(run: RunContext, kind: Literal["net", "function"], action: str, target: str) -> None:
    """The snippet has looked at a made-up answer. Only the guest can see that."""
    if journal := run.find(Journal):
        journal.add_gap("guessed", kind, action, target)


def _size_of(headers: list[tuple[str, str]]) -> int:
    return sum(_BYTES_PER_HEADER + len(name) + len(value) for name, value in headers)
