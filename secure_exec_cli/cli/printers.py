"""The three ways to show a run: plain output, one result document, or a stream of events."""

import threading
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING

from secure_exec_cli import Cancel
from secure_exec_cli.cli.inert import json_line, json_pieces
from secure_exec_cli.cli.report import print_failure
from secure_exec_cli.cli.streams import STDERR, STDOUT, write_all
from secure_exec_cli.result import EXIT_CODES, EXIT_OUTPUT_CLOSED, Access, ErrorInfo, Result, output_fields

if TYPE_CHECKING:
    from secure_exec_cli.cli.result_file import ResultFile

# How long a stalled reader may delay the exit of a run that was cancelled or is out of time.
_PATIENCE_S = 0.25


class Printer:
    """Takes a run's callbacks while it lasts, then its result."""

    on_stdout: Callable[[bytes], None] | None = None
    on_stderr: Callable[[bytes], None] | None = None
    on_access: Callable[[Access], None] | None = None

    def __init__(self, cancel: Cancel) -> None:
        self.write_live: Callable[[int, bytes], None] = write_all
        self._cancel = cancel
        self._failure: tuple[int, OSError] | None = None
        # Held for each live write, so lines never mix. Still held at the end if the reader stalled.
        self._writing = threading.Lock()

    def finish(self, result: Result, result_file: "ResultFile | None") -> int:
        """Show the result and save it. Returns the process's exit code."""
        if self._failure:
            result = _after_failed_write(result, *self._failure)
        elif (ending := self._ending(result)) and self._writing.acquire(timeout=_PATIENCE_S):
            try:
                for piece in ending:
                    write_all(STDOUT, piece, _PATIENCE_S if result.outcome == "cancelled" else None)
            except TimeoutError:
                pass  # the exit code still tells how the run ended
            except OSError as error:
                self._failure = STDOUT, error
                result = _after_failed_write(result, STDOUT, error)
        exit_code = result.exit_code
        if result_file and not result_file.save(result):
            exit_code = EXIT_CODES["errored"]
        if result.error and self._should_report(result):
            print_failure(result.error, _PATIENCE_S if result.outcome != "failed" else None)
        return exit_code

    def _ending(self, result: Result) -> Iterable[bytes]:
        """What follows the live output on stdout."""
        raise NotImplementedError

    def _should_report(self, result: Result) -> bool:
        return self._failure is not None and result.outcome == "errored"

    def _write(self, fd: int, data: bytes) -> None:
        with self._writing:
            if self._failure is None:
                try:
                    self.write_live(fd, data)
                except OSError as error:
                    self._failure = fd, error
                    self._cancel.cancel()


class PlainPrinter(Printer):
    """The snippet's bytes as they are written, and a report on stderr if it fails."""

    def __init__(self, cancel: Cancel, *, prints_value: bool) -> None:
        super().__init__(cancel)
        self._prints_value = prints_value
        self._is_mid_line = False

    def on_stdout(self, data: bytes) -> None:
        self._is_mid_line = not data.endswith(b"\n")
        self._write(STDOUT, data)

    def on_stderr(self, data: bytes) -> None:
        self._write(STDERR, data)

    def _ending(self, result: Result) -> Iterable[bytes]:
        if not (self._prints_value and result.has_value):
            return ()
        return chain([b"\n" * self._is_mid_line], json_pieces(result.value))

    def _should_report(self, result: Result) -> bool:
        is_broken_pipe = (result.outcome, result.exit_code) == ("cancelled", EXIT_OUTPUT_CLOSED)
        return result.error is not None and result.error.code != "ERR_EXIT" and not is_broken_pipe


class JsonPrinter(Printer):
    def _ending(self, result: Result) -> Iterable[bytes]:
        return json_pieces(result._document())


class EventPrinter(Printer):
    def on_stdout(self, data: bytes) -> None:
        self._emit("stdout", output_fields(data, "text", "base64"))

    def on_stderr(self, data: bytes) -> None:
        self._emit("stderr", output_fields(data, "text", "base64"))

    def on_access(self, access: Access) -> None:
        self._emit("access", access.to_dict())

    def _emit(self, kind: str, fields: Mapping[str, object]) -> None:
        self._write(STDOUT, json_line({"type": kind, **fields}))

    def _ending(self, result: Result) -> Iterable[bytes]:
        return json_pieces({"type": "result", **result._document()})


def _after_failed_write(result: Result, fd: int, error: OSError) -> Result:
    """Output was lost, which outranks however the snippet ended."""
    stream = "stdout" if fd == STDOUT else "stderr"
    if isinstance(error, BrokenPipeError | ConnectionResetError):
        info = ErrorInfo(code="ERR_CANCELLED", message=f"The reader of {stream} closed it")
        ending = {"outcome": "cancelled", "exit_code": EXIT_OUTPUT_CLOSED}
    else:
        info = ErrorInfo(code="ERR_INTERNAL", message=f"Cannot write to {stream}: {error.strerror}")
        ending = {"outcome": "errored", "exit_code": EXIT_CODES["errored"]}
    return result._replace(**ending, error=info)
