"""The outcome of a run, and its JSON form."""

from typing import Any, Literal, NoReturn

from secure_exec_cli.limits import LIMITS

SCHEMA = 1

Outcome = Literal["succeeded", "failed", "timed_out", "limit_exceeded", "cancelled", "errored"]
AccessKind = Literal["net", "file", "module", "env", "secret", "function", "tool"]

EXIT_CODES: dict[Outcome, int] = {
    "succeeded": 0,
    "failed": 1,
    "timed_out": 124,
    "errored": 125,
    "cancelled": 130,
    "limit_exceeded": 137,
}

EXIT_DENIED = 3  # of a dry run, and of `policy explain`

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
    """A read-only value whose fields are its annotations.

    Importing `dataclasses` would cost every command a tenth of its start time, and a named
    tuple could never gain a field without breaking callers that unpack it.
    """

    def __init__(self, **fields: object) -> None:
        self.__dict__.update(fields)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is read-only")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other._fields() == self._fields()

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._fields().items())
        return f"{type(self).__name__}({fields})"

    def to_dict(self) -> dict[str, Any]:
        """The form that a result document holds."""
        return self._fields()

    def _fields(self) -> dict[str, Any]:
        kinds = (kind for kind in type(self).__mro__ if issubclass(kind, Record))
        return {name: getattr(self, name) for kind in kinds for name in kind.__annotations__}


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


class Diagnostic(Record):
    """What a check found in a source. A note is advice, not a finding. Positions are 1-based."""

    code: str
    message: str
    severity: Literal["error", "warning", "note"] = "error"
    file: str
    line: int | None = None
    column: int | None = None


class Usage(Record):
    """What a run consumed."""

    wall_ms: float
    cpu_ms: float
    peak_memory_bytes: int


class Result(Record):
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
    dry_run: bool = False
    host_errors: tuple[BaseException, ...] = ()  # for the caller alone: never in the result document

    @property
    def stopped_early(self) -> bool:
        """Whether the snippet ended before its last line, so that it may have had more to ask for."""
        return self.exited or (self.error is not None and self.error.code != "ERR_EXIT")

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
            **({"dry_run": True, "stopped_early": self.stopped_early} if self.dry_run else {}),
            "usage": self.usage.to_dict(),
        }


def output_fields(data: bytes, text_key: str, exact_key: str) -> dict[str, str]:
    """Output as text, and also as base64 when the text alone would lose bytes."""
    try:
        return {text_key: data.decode()}
    except UnicodeDecodeError:
        import binascii

        exact = binascii.b2a_base64(data, newline=False).decode()
        return {text_key: data.decode(errors="replace"), exact_key: exact}
