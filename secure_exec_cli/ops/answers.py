"""Which of the answers that the user gave fits a request or a call: by method, URL and body, in order."""

import hashlib
import json
import re
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from secure_exec_cli.errors import OpError
from secure_exec_cli.limits import MIB
from secure_exec_cli.wording import nearest

CALL = "call"  # in place of a method, which is in capitals
ANY = "*"

_LONGEST_JSON_BYTES = MIB  # a longer body is compared byte for byte, since parsing cannot be interrupted
_MOST_COMPARED = 2000
_MULTIPART = re.compile(rb"(--[ -~]{1,70})\r\n")
_PARTS = ("method", "origin", "path", "query", "body")


class Question(NamedTuple):
    action: str  # a method, or CALL
    target: str  # a URL in normal form, or collection.function
    body: bytes  # of a call, its input
    headers: list[tuple[str, str]]  # never compared

    @classmethod
    def of_call(cls, name: str, input_json: str) -> "Question":
        return cls(CALL, name, input_json.encode(errors="surrogatepass"), [])


class Rejection(NamedTuple):
    """An `OpError` as data, so that it can be stored, and raised more than once."""

    code: str
    message: str
    name: str
    details: dict[str, Any]

    @classmethod
    def of(cls, error: OpError) -> "Rejection":
        return cls(error.code, error.message, error.name, error.details)

    def to_error(self) -> OpError:
        error = OpError(self.code, self.message, name=self.name)
        error.details = dict(self.details)
        return error


class Answer(NamedTuple):
    body: bytearray  # with no content coding; of a call, its value in the form of `values.py`
    headers: list[tuple[str, str]]
    status: int = 200
    reason: str = "OK"
    is_whole: bool = True  # a record may lack the body, or its end
    rejection: Rejection | None = None

    @classmethod
    def failing(cls, rejection: Rejection) -> "Answer":
        return cls(bytearray(), [], 0, "", rejection=rejection)


class GivenAnswer(NamedTuple):
    place: str  # in its file, for messages
    action: str
    target: str
    body: bytes | None  # None fits any
    answer: Answer
    is_written: bool = False  # by a person: its URL may have a *, and the last of its kind is never used up


class _Shape(NamedTuple):
    """What is compared of a question. `None` fits anything."""

    method: str
    origin: str
    path: tuple[str | None, ...]
    query: tuple[tuple[str, str], ...] | None
    body: bytes | None

    def differences(self, asked: "_Shape") -> list[str]:
        fitting = self._replace(path=asked.path) if self.steps_to(asked) == 0 else self
        return [part for part, own, its in zip(_PARTS, fitting, asked, strict=True) if own not in (None, its)]

    def steps_to(self, asked: "_Shape") -> int:
        """In how many segments the paths differ."""
        pairs = zip(self.path, asked.path, strict=False)
        others = sum(not its if own is None else own != its for own, its in pairs)
        return others + abs(len(self.path) - len(asked.path))


class _Queue(NamedTuple):
    rank: int
    shape: _Shape
    given: list[tuple[str, Answer]]
    target: str
    repeats: bool


class Answers:
    """It never changes, so runs can share it. Each keeps its own count of what it has taken."""

    def __init__(self, given: Iterable[GivenAnswer]) -> None:
        self._recorded: dict[_Shape, _Queue] = {}
        self._written: dict[_Shape, _Queue] = {}
        self._by_path: dict[tuple[str | None, ...], list[_Queue]] = {}
        for rank, each in enumerate(given):
            shape = _shape_of(each.action, each.target, each.body, is_pattern=each.is_written)
            queues = self._written if each.is_written else self._recorded
            if shape not in queues:
                queues[shape] = _Queue(rank, shape, [], each.target, each.is_written)
                self._by_path.setdefault(shape.path, []).append(queues[shape])
            queues[shape].given.append((each.place, each.answer))

    def take(self, question: Question, taken: dict[int, int]) -> Answer | None:
        asked = _shape_of(*question[:3])
        fitting = [queue for queue in self._written.values() if not queue.shape.differences(asked)]
        fitting += filter(None, map(self._recorded.get, (asked, asked._replace(body=None))))
        for queue in sorted(fitting):
            count = taken.get(queue.rank, 0)
            if count < len(queue.given) or queue.repeats:
                taken[queue.rank] = count + 1
                return queue.given[min(count, len(queue.given) - 1)][1]
        return None

    def near_miss(self, question: Question) -> str | None:
        """For a question that `take` did not answer. No body is shown, since one may hold a password."""
        asked = _shape_of(*question[:3])
        start = f"Near miss for {question.action} {question.target}"
        if queue := self._recorded.get(asked) or self._recorded.get(asked._replace(body=None)):
            return f"{start}: it was asked more often than it was recorded, last at {queue.given[-1][0]}."
        others = chain(self._by_path.get(asked.path, ()), self._written.values(), self._recorded.values())
        near = [
            (queue.shape.steps_to(asked), len(differences), queue.rank, differences, queue)
            for queue in islice(others, _MOST_COMPARED)
            if _is_near(queue.shape, asked, differences := queue.shape.differences(asked))
        ]
        if not near:
            return None
        *_, differences, queue = min(near)
        what = " and ".join(differences)
        if question.action == CALL:
            what = what.replace("path", "name").replace("body", "input")
        return (
            f"{start}: {queue.given[0][0]} is for {queue.shape.method} {queue.target}, with another {what}."
        )


def _is_near(shape: _Shape, asked: _Shape, differences: list[str]) -> bool:
    if "path" in differences:
        is_one_off = shape.steps_to(asked) == 1 < len(asked.path) and shape[:2] == asked[:2]
        return is_one_off and all(map(_is_alike, shape.path, asked.path))
    return differences[:2] != ["method", "origin"] and ("origin" not in differences or any(asked.path))


def _is_alike(own: str | None, its: str | None) -> bool:
    """Another id or a slip of the pen, but not another word."""
    if own is None or its is None or own == its:
        return True
    return all(re.search(r"\d|^undefined$", each) for each in (own, its)) or bool(nearest(own, [its], 0.8))


def _shape_of(action: str, target: str, body: bytes | None, *, is_pattern: bool = False) -> _Shape:
    digest = None if body is None else hashlib.sha256(_normal_form(body)).digest()
    if action == CALL:
        return _Shape(action, "", tuple(target.split(".", 1)), (), digest)
    url = urlsplit(target)  # safe here: it is in normal form, and an answer grants nothing
    path = [
        None if is_pattern and text == ANY else unquote(text, "latin-1") for text in url.path.split("/")[1:]
    ]
    pairs = parse_qsl(url.query, keep_blank_values=True, encoding="latin-1")
    query = None if is_pattern and url.query == ANY else tuple(sorted(pairs, key=lambda pair: pair[0]))
    return _Shape(action, f"{url.scheme}://{url.netloc}", tuple(path), query, digest)


def _normal_form(body: bytes) -> bytes:
    """Without what differs between two bodies that mean the same: JSON's layout, and a form's boundary."""
    if boundary := _MULTIPART.match(body):
        return body.replace(boundary[1], b"--")
    if len(body) <= _LONGEST_JSON_BYTES:
        try:
            return json.dumps(json.loads(body), sort_keys=True).encode()
        except (ValueError, RecursionError):
            pass
    return body
