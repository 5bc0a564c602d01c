"""A run's journal, from its start to the result and the file that keeps it."""

import os
import re
from collections.abc import Callable
from typing import Any

from secure_exec_cli.answer_files.har_writer import har_pieces
from secure_exec_cli.errors import UsageError
from secure_exec_cli.gates.basics.vault import Vault
from secure_exec_cli.gates.net.redaction import Needles, Redactor, spellings
from secure_exec_cli.ops.access import MAX_TEXT_CHARS
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.journal import Journal
from secure_exec_cli.result import EXIT_CODES, ErrorInfo
from secure_exec_cli.runtime.request import RunRequest
from secure_exec_cli.system.replace import Draft, replace_file

_PRIVATE = 0o600
# What the engine says of a mistake in the code. `main().catch(console.error)` prints one, and exits 0.
_CRASH = re.compile(
    rb"\b(?:is not (?:defined|a function|a constructor|(?:async )?iterable|valid JSON)"
    rb"|is not supported by secure-exec|Cannot (?:read|set) properties of|Cannot destructure"
    rb"|Unexpected end of JSON)\b"
)
_SHOWN_BYTES = 100  # on each side of that


class Journaling:
    def __init__(self, run: RunContext, request: RunRequest) -> None:
        """Raises `UsageError` if the record cannot be written."""
        self._record = request.record and _check_record(request.record)
        self._journal = Journal(run, request.answers, sends_reads=request.live_reads)
        self._secrets = run.policy.secrets
        self._vault = run.get(Vault) if self._secrets else None
        self._printed_error: str | None = None
        self._on_stderr = request.on_stderr
        run.provide(self._journal)

    def on_stderr(self, data: bytes) -> None:
        """Takes the place of the caller's own in a dry run."""
        if self._printed_error is None and (crash := _CRASH.search(data)):
            before = data[max(crash.start() - _SHOWN_BYTES, 0) : crash.start()].rpartition(b"\n")[2]
            after = data[crash.start() : crash.end() + _SHOWN_BYTES].partition(b"\n")[0]
            self._printed_error = (before + after).decode(errors="replace")
        if self._on_stderr:
            self._on_stderr(data)

    def end(self) -> dict[str, Any]:
        """Save the record, however the run ended. Gives fields of the result."""
        fields, hide = self._journal.findings(), self._hider()
        notes = (hide(note.encode(errors="replace")).decode() for note in fields["notes"])
        fields["notes"] = tuple(note[:MAX_TEXT_CHARS] for note in notes)
        fields["printed_error"] = self._printed_error
        if self._record:
            try:
                replace_file(self._record, har_pieces(list(self._journal.effects), hide), mode=_PRIVATE)
            except OSError as error:
                failure = ErrorInfo(code="ERR_INTERNAL", message=_cannot_write(self._record, error))
                fields.update(outcome="errored", exit_code=EXIT_CODES["errored"], error=failure)
        return fields

    def _hider(self) -> Callable[[bytes], bytes]:
        """A function, or a host that no secret is sent to, may know a value too. Nothing hid it there."""
        values = self._vault.values if self._vault else {}
        replacements = {
            text: secret.placeholder.encode()
            for secret in self._secrets
            if secret.name in values
            for text in spellings(values[secret.name])
        }
        if not replacements:
            return bytes
        needles = Needles(replacements)
        return lambda data: Redactor(lambda: needles, lambda: None).feed(data, is_last=True)


def _check_record(path: str) -> str:
    """Gives the path with its links resolved, so that a link is kept and its target is replaced."""
    target = os.path.realpath(path)
    if path.endswith(os.sep) or (os.path.exists(target) and not os.path.isfile(target)):
        raise UsageError(f"Cannot write the record {path}: it must be a regular file")
    if path.endswith(".toml"):  # such as a policy, or answers that a person wrote
        raise UsageError(f"Cannot write the record {path}: a record is HAR, so name it with .har")
    try:
        Draft(target, None, _PRIVATE).close()
    except OSError as error:
        raise UsageError(_cannot_write(path, error)) from None
    return target


def _cannot_write(path: str, error: OSError) -> str:
    return f"Cannot write the record {path}: {error.strerror}"
