"""From an error or a stack as the guest describes it to an error with positions in the sources as written."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from secure_exec_cli.errors import RunStopped, SourceSyntaxError
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.limits import MIB
from secure_exec_cli.result import ErrorInfo
from secure_exec_cli.source.frame import code_frame
from secure_exec_cli.source.program import Program
from secure_exec_cli.source.text import Text
from secure_exec_cli.system.waiting import Check, cpu_deadline

_MOST_FRAMES = 50
_MOST_CAUSES = 8
# Placing a stop delays a result that is already due. Counting a file's lines cannot be cut short.
_PLACING_CPU_S = 0.02
_MOST_COUNTED_BYTES = 2 * MIB

GuestFrame = tuple[str, str, int, int]  # a function's name, a path, a line, and a column in bytes


class Thrown(TypedDict):
    """An error as the guest describes it."""

    name: str
    message: str
    frames: list[GuestFrame]


class _Place(NamedTuple):
    function: str
    file: str
    line: int
    column: int
    source: Text

    def __str__(self) -> str:
        return _stack_line(self.function, f"{self.file}:{self.line}:{self.column}")


def describe_thrown(chain: Sequence[Thrown], programs: Sources, code: str = "ERR_UNCAUGHT") -> ErrorInfo:
    """`chain` is the error, and then its causes."""
    if not chain:
        return ErrorInfo(code=code, message="")
    thrown, *causes = chain[:_MOST_CAUSES]
    places = _places(thrown, programs)
    lines = [str(place) for place in places]
    for cause in causes:
        lines += [f"Caused by {cause['name']}: {cause['message']}", *map(str, _places(cause, programs))]
    place = places[0] if places else None
    return _error_at(place, code, thrown["name"], thrown["message"], "\n".join(lines))


def describe_syntax_error(error: SourceSyntaxError) -> ErrorInfo:
    place = _Place("", error.file, error.line, error.column, Text(error.source))
    return _error_at(place, "ERR_SYNTAX", "SyntaxError", error.message, str(place))


def describe_stop(reason: RunStopped, frames: Sequence[GuestFrame], programs: Sources) -> ErrorInfo:
    """The position is the innermost outside any package. A frame that is slow to place has only its file."""
    check = cpu_deadline(_PLACING_CPU_S)
    places: list[_Place | None] = []
    lines: dict[GuestFrame, str] = {}
    for frame in sorted(dict.fromkeys(frames), key=lambda frame: "/node_modules/" in frame[1]):
        if program := _program_of(frame, programs):
            places.append(place := _place_quickly(frame, program, programs, check))
            lines[frame] = str(place or _stack_line(frame[0], program.filename))
    stack = "\n".join(lines[frame] for frame in frames if frame in lines)
    place = places[0] if places else None
    is_small = place is not None and len(place.source.value) <= _MOST_COUNTED_BYTES
    return _error_at(place, reason.code, "Error", reason.message, stack, with_frame=is_small)


def _place_quickly(frame: GuestFrame, program: Program, programs: Sources, check: Check) -> _Place | None:
    function, path, line, column = frame
    is_as_written = program.code is program.source and program.code.isascii()
    if program.size > _MOST_COUNTED_BYTES and not is_as_written:
        return None
    try:
        check()
        position = programs.original_position(path, line, column, check)
    except TimeoutError:
        return None
    return _Place(function, program.filename, *position, program.source_text)


def _stack_line(function: str, position: str) -> str:
    return f"at {function} ({position})" if function else f"at {position}"


def _places(thrown: Thrown, programs: Sources) -> list[_Place]:
    places = []
    for frame in thrown["frames"][:_MOST_FRAMES]:
        if program := _program_of(frame, programs):
            function, path, line, column = frame
            position = programs.original_position(path, max(line, 1), max(column, 1))
            places.append(_Place(function, program.filename, *position, program.source_text))
    return places


def _program_of(frame: GuestFrame, programs: Sources) -> Program | None:
    """None unless the frame is in code that the snippet's own files hold."""
    _, path, line, column = frame
    program = programs.get(path)
    return program if program and (max(line, 1), max(column, 1)) >= program.own_start else None


def _error_at(
    place: _Place | None, code: str, name: str, message: str, stack: str, *, with_frame: bool = True
) -> ErrorInfo:
    if place is None:
        return ErrorInfo(code=code, name=name, message=message, stack=stack)
    frame = code_frame(place.source, place.line, place.column) if with_frame else None
    position = {"file": place.file, "line": place.line, "column": place.column, "frame": frame}
    return ErrorInfo(code=code, name=name, message=message, stack=stack, **position)
