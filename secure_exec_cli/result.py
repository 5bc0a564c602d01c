"""The outcome of a run, and its JSON form."""

import codecs
import marshal
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from types import MappingProxyType
from typing import Any, Literal, NoReturn, Self

from secure_exec_cli.limits import LIMITS

SCHEMA = 1

_PIECE_BYTES = 3 << 14  # a multiple of three, so that pieces of base64 join
_JSON_FIELDS = ("value", "expected", "actual", "meta")

Outcome = Literal["succeeded", "failed", "timed_out", "limit_exceeded", "cancelled", "errored"]
AccessKind = Literal["net", "file", "module", "env", "secret", "function", "tool"]
Layer = Literal["wasm", "process", "seccomp", "landlock"]
GapReason = Literal["guessed", "missing", "unsaved"]
Decision = Literal["once", "always", "deny"]  # the answer to an `AccessQuestion`

EXIT_CODES: dict[Outcome, int] = {
    "succeeded": 0,
    "failed": 1,
    "timed_out": 124,
    "errored": 125,
    "cancelled": 130,
    "limit_exceeded": 137,
}

EXIT_DENIED = 3  # of a dry run, and of `policy explain`
EXIT_INCOMPLETE = 4  # of a dry run with --strict
EXIT_OUTPUT_CLOSED = 141  # as if by SIGPIPE

# The codes that only the host can give. Any other code is the snippet's own failure.
STOP_OUTCOMES: dict[str, Outcome] = {
    **{
        limit.code: "timed_out" if limit.unit == "duration" else "limit_exceeded"
        for limit in LIMITS.values()
        if limit.code
    },
    "ERR_CANCELLED": "cancelled",
    "ERR_INTERNAL": "errored",
}


class Record:
    """A read-only value whose fields are its public annotations.

    Importing `dataclasses` would cost every command a tenth of its start time, and a named
    tuple could never gain a field without breaking callers that unpack it.
    """

    def __init__(self, **fields: object) -> None:
        self.__dict__.update(fields)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is read-only")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is read-only")

    def __eq__(self, other: object) -> bool:
        return other._fields() == self._fields() if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        """JSON values, files and exceptions are left out, since they may have no hash."""
        unhashable = (*_JSON_FIELDS, "host_errors", "grant", "files")
        return hash(tuple(getattr(self, name) for name in self._names() if name not in unhashable))

    def __copy__(self) -> Self:
        return self

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._fields().items())
        return f"{type(self).__name__}({fields})"

    def to_dict(self) -> dict[str, Any]:
        """The form that a result document holds."""
        return self._fields()

    def _replace(self, **fields: object) -> Self:
        return type(self)(**{**vars(self), **fields})

    def _fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._names()}

    @classmethod
    @cache
    def _names(cls) -> list[str]:
        kinds = (kind for kind in cls.__mro__ if issubclass(kind, Record))
        return [name for kind in kinds for name in kind.__annotations__ if not name.startswith("_")]


class Portable(Record):
    """Pickling or copying it marshals its JSON fields, which may nest deeper than pickle can follow."""

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        for name in _JSON_FIELDS:
            if type(state.get(name)) in (list, dict):
                with suppress(ValueError):  # a record that its caller made may hold anything
                    state[f"marshalled {name}"] = marshal.dumps(state[name], 4)
                    del state[name]
        if errors := state.get("host_errors"):
            state["host_errors"] = tuple(map(_picklable, errors))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        for key, value in state.items():
            name = key.removeprefix("marshalled ")
            vars(self)[name] = value if name == key else marshal.loads(value)


class ErrorInfo(Record):
    """Why a run did not succeed. Positions are 1-based and refer to the source as written."""

    code: str
    name: str = "Error"
    message: str
    stack: str = ""
    file: str | None = None
    line: int | None = None
    column: int | None = None
    frame: str | None = None  # the lines around the position, as plain text


class Access(Record):
    """Something outside the VM that the snippet asked for, and the verdict."""

    kind: AccessKind
    action: str
    target: str
    allowed: bool
    rule: str | None
    count: int


class AccessQuestion(Record):
    """An attempt that would be denied, and the grant that would allow it. Its text may be the snippet's."""

    kind: AccessKind
    action: str
    target: str
    detail: str  # what else a person needs in order to decide
    scope: str  # all that the grant allows, in words
    grant: dict[str, Any]  # shaped like a policy file


class Gap(Record):
    """Where a dry run fell short of what the snippet's author meant.

    The snippet looked at a made-up answer (`guessed`), looked for a file that no mount gives (`missing`),
    or left a file in the in-memory /workspace (`unsaved`).
    """

    reason: GapReason
    kind: AccessKind
    action: str
    target: str


class Diagnostic(Record):
    """What a check found in a source. A note is advice, not a finding. Positions are 1-based."""

    code: str
    message: str
    severity: Literal["error", "warning", "note"] = "error"
    file: str
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None  # just past its last character


class Usage(Record):
    """What a run consumed."""

    wall_ms: float
    cpu_ms: float
    peak_memory_bytes: int


class Result(Portable):
    """What happened in a run. Only `outcome` is authoritative: a snippet can exit with any code."""

    outcome: Outcome
    exit_code: int
    exited: bool = False
    error: ErrorInfo | None = None
    has_value: bool = False
    value: Any = None
    stdout_bytes: bytes = b""
    stderr_bytes: bytes = b""
    access: tuple[Access, ...] = ()
    access_truncated: bool = False
    usage: Usage
    isolation: tuple[Layer, ...] = ()  # the walls that were in force; none if nothing ran
    dry_run: bool = False
    gaps: tuple[Gap, ...] = ()
    access_before_guess: int | None = None  # the later entries of `access` may be built from a guess
    printed_error: str | None = None  # in a dry run, a crash that the snippet caught and printed
    notes: tuple[str, ...] = ()  # for a person: a near miss among answers, or a --mount that would help
    files: Mapping[str, bytes] = MappingProxyType({})  # left in the in-memory /workspace, by their name there
    files_truncated: bool = False
    _left_modes: Mapping[str, int] = MappingProxyType({})  # of those, and of links and empty folders
    host_errors: tuple[BaseException, ...] = ()  # for the caller alone: never in the result document

    @property
    def stopped_early(self) -> bool:
        """Whether the snippet ended before its last line, so that it may have had more to ask for."""
        has_crashed = self.error is not None and self.error.code != "ERR_EXIT"
        return self.exited or has_crashed or self.printed_error is not None

    @property
    def guessed(self) -> tuple[str, ...]:
        """The targets whose made-up answer the snippet looked at."""
        return tuple(dict.fromkeys(gap.target for gap in self.gaps if gap.reason == "guessed"))

    @property
    def complete(self) -> bool:
        """Whether `access` lists all that the snippet would ask for, given the answers that it had."""
        return not (self.gaps or self.access_truncated or self.stopped_early)

    @property
    def stdout(self) -> str:
        """Standard output as text. Bytes that are not UTF-8 become replacement characters."""
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self) -> str:
        """Standard error as text. Bytes that are not UTF-8 become replacement characters."""
        return self.stderr_bytes.decode(errors="replace")

    def to_dict(self) -> dict[str, Any]:
        """The result document, ready for `json.dumps`."""
        return {key: as_text(value) for key, value in self._document().items()}

    def _document(self) -> dict[str, Any]:
        """The same for writers, with long output as `LongText`."""
        return {
            "schema": SCHEMA,
            "outcome": self.outcome,
            "exit_code": self.exit_code,
            "exited": self.exited,
            "error": self.error.to_dict() if self.error else None,
            **({"value": self.value} if self.has_value else {}),
            **output_fields(self.stdout_bytes, "stdout", "stdout_base64"),
            **output_fields(self.stderr_bytes, "stderr", "stderr_base64"),
            "access": [entry.to_dict() for entry in self.access],
            **({"access_truncated": True} if self.access_truncated else {}),
            **({"files": [{"path": n, "size": len(d)} for n, d in self.files.items()]} if self.files else {}),
            **({"files_truncated": True} if self.files_truncated else {}),
            **(self._dry_run_fields() if self.dry_run else {}),
            **({"notes": list(self.notes)} if self.notes else {}),
            "isolation": list(self.isolation),
            "usage": self.usage.to_dict(),
        }

    def _dry_run_fields(self) -> dict[str, Any]:
        return {
            "dry_run": True,
            "stopped_early": self.stopped_early,
            "complete": self.complete,
            "guessed": list(self.guessed),
            "gaps": [gap.to_dict() for gap in self.gaps],
            "access_before_guess": self.access_before_guess,
            **({"printed_error": self.printed_error} if self.printed_error else {}),
        }


class LongText:
    """Bytes as text, made a piece at a time. Whole, it would take up to four times their size."""

    def __init__(self, data: bytes, *, is_base64: bool = False) -> None:
        self._data = data
        self._is_base64 = is_base64

    def pieces(self, errors: str = "replace") -> Iterator[str]:
        decoder = codecs.getincrementaldecoder("utf-8")(errors)
        for at in range(0, len(self._data), _PIECE_BYTES):
            piece, is_last = self._data[at : at + _PIECE_BYTES], at + _PIECE_BYTES >= len(self._data)
            yield _base64(piece) if self._is_base64 else decoder.decode(piece, is_last)

    def __str__(self) -> str:
        return _base64(self._data) if self._is_base64 else self._data.decode(errors="replace")

    def __len__(self) -> int:
        return sum(map(len, self.pieces()))

    def __getitem__(self, span: slice) -> str:
        start, end, _ = span.indices(len(self))
        parts = []
        for piece in self.pieces():
            parts.append(piece[max(start, 0) : max(end, 0)])
            start, end = start - len(piece), end - len(piece)
        return "".join(parts)


def as_text(value: object) -> Any:
    """A member of a document, whole if it is a `LongText`."""
    return str(value) if type(value) is LongText else value


def output_text(data: bytes, *, is_base64: bool = False) -> str | LongText:
    text = LongText(data, is_base64=is_base64)
    return text if len(data) > _PIECE_BYTES else str(text)


def output_fields(data: bytes, text_key: str, exact_key: str) -> dict[str, str | LongText]:
    """Output as text, and also as base64 when the text alone would lose bytes."""
    fields = {text_key: output_text(data)}
    try:
        if not data.isascii():
            for _ in LongText(data).pieces("strict"):
                pass
    except UnicodeDecodeError:
        fields[exact_key] = output_text(data, is_base64=True)
    return fields


def _base64(data: bytes) -> str:
    import binascii  # a plain run needs none

    return binascii.b2a_base64(data, newline=False).decode()


def _picklable(error: BaseException) -> BaseException:
    import pickle  # a plain run needs none

    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
    return error
