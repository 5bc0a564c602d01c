"""What a person reads on stderr when something goes wrong."""

import contextlib
import itertools
import os
from collections.abc import Iterator, Sequence

from secure_exec_cli.cli.inert import inert_text
from secure_exec_cli.cli.streams import STDERR, write_all
from secure_exec_cli.result import STOP_OUTCOMES, ErrorInfo

BOLD_RED = "1;31"
CYAN = "36"
DIM = "2"
_MOST_HOST_ERRORS = 10
_PATIENCE_S = 1.0


class Painter:
    """Makes text inert, and colours it if the stream `fd` is a terminal that wants colour."""

    def __init__(self, fd: int) -> None:
        is_wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self.has_colour = is_wanted and os.isatty(fd)

    def __call__(self, text: str, style: str) -> str:
        text = inert_text(text)
        return f"\x1b[{style}m{text}\x1b[0m" if self.has_colour and style and text else text


def print_failure(error: ErrorInfo, patience_s: float | None = None) -> None:
    _print(describe_failure(error, Painter(STDERR)), patience_s)


def describe_failure(error: ErrorInfo, paint: Painter) -> str:
    """Why a run did not succeed: the message, the position, the code frame and the stack."""
    heading = "secure-exec" if error.code in STOP_OUTCOMES else error.name
    lines = [_heading(heading, error.message, paint)]
    position = ":".join(str(part) for part in (error.file, error.line, error.column) if part is not None)
    if position:
        lines.append(paint(f"  --> {position}", CYAN))
    if error.frame:
        lines += ["", inert_text(error.frame.rstrip("\n"))]
    frames = [line.strip() for line in error.stack.split("\n") if line.strip()]
    if frames and frames != [f"at {position}"]:
        lines += ["", *(_stack_line(frame, paint) for frame in _without_repeats(frames))]
    return "\n".join(lines)


def print_problem(message: str) -> None:
    """Print something that went wrong outside the snippet, such as bad usage."""
    _print(_heading("secure-exec", message, Painter(STDERR)), None)


def print_lines(lines: Sequence[str]) -> None:
    """Print plain text, which may be a snippet's."""
    _print(inert_text("\n".join(lines)), _PATIENCE_S)


def print_host_errors(errors: Sequence[BaseException]) -> None:
    """Print what went wrong in host functions, which the snippet was not told."""
    import traceback

    paint = Painter(STDERR)
    package = os.path.dirname(os.path.dirname(__file__)) + os.sep
    for error in errors[:_MOST_HOST_ERRORS]:
        summary = "".join(traceback.format_exception_only(error)).strip()
        frames = [
            each
            for each in traceback.extract_tb(error.__traceback__)
            if not each.filename.startswith(package)
        ]
        stack = [
            _stack_line(f"at {each.name} ({each.filename}:{each.lineno})", paint) for each in reversed(frames)
        ]
        _print("\n".join([_heading("host error", summary, paint), *_without_repeats(stack)]), _PATIENCE_S)
    if (more := len(errors) - _MOST_HOST_ERRORS) > 0:
        _print(_heading("host error", f"and {more} more", paint), _PATIENCE_S)


def _heading(label: str, message: str, paint: Painter) -> str:
    # Made inert as a whole, since two harmless parts can join into a command.
    text = inert_text(": ".join(part for part in (label, message) if part))
    label, colon, message = text.partition(": ")
    return paint(label, BOLD_RED) + colon + message


def _without_repeats(lines: list[str]) -> Iterator[str]:
    """Runaway recursion would otherwise push the message off the screen."""
    for line, repeats in itertools.groupby(lines):
        yield f"{line} (repeated)" if len(list(repeats)) > 1 else line


def _stack_line(line: str, paint: Painter) -> str:
    return paint(f"    {line}", DIM) if line.startswith("at ") else inert_text(line)


def _print(text: str, patience_s: float | None) -> None:
    with contextlib.suppress(OSError):  # there is nowhere left to complain
        write_all(STDERR, f"{text}\n".encode(), patience_s)
