"""A run's journal, from its start to the result and the file that keeps it."""

import os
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


class Journaling:
    def __init__(self, run: RunContext, request: RunRequest) -> None:
        """Raises `UsageError` if the record cannot be written."""
        self._record = request.record and _check_record(request.record)
        self._journal = Journal(run, request.answers, sends_reads=request.live_reads)
        self._secrets = run.policy.secrets
        self._vault = run.get(Vault) if self._secrets else None
        run.provide(self._journal)

    def end(self) -> dict[str, Any]:
        """Save the record, however the run ended. Gives fields of the result."""
        fields, hide = self._journal.findings(), self._hider()
        notes = (hide(note.encode(errors="replace")).decode() for note in fields["notes"])
        fields["notes"] = tuple(note[:MAX_TEXT_CHARS] for note in notes)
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
    try:
        Draft(target, None, _PRIVATE).close()
    except OSError as error:
        raise UsageError(_cannot_write(path, error)) from None
    return target


def _cannot_write(path: str, error: OSError) -> str:
    return f"Cannot write the record {path}: {error.strerror}"
