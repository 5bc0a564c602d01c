"""From an error as the guest describes it to one with positions in the sources as written."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from secure_exec_cli.compiler.frame import code_frame
from secure_exec_cli.compiler.text import Text
from secure_exec_cli.errors import SourceSyntaxError
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.result import ErrorInfo

_MOST_FRAMES = 50
_MOST_CAUSES = 8


class Thrown(TypedDict):
    """An error as the guest describes it. A frame is a function's name, a path, a line and a column."""

    name: str
    message: str
    frames: list[tuple[str, str, int, int]]


class _Place(NamedTuple):
    function: str
    file: str
    line: int
    column: int
    source: Text

    def __str__(self) -> str:
        position = f"{self.file}:{self.line}:{self.column}"
        return f"at {self.function} ({position})" if self.function else f"at {position}"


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


def _places(thrown: Thrown, programs: Sources) -> list[_Place]:
    """The frames that are in the snippet's own files, as written."""
    places = []
    for function, path, line, column in thrown["frames"][:_MOST_FRAMES]:
        if program := programs.get(path):
            position = programs.original_position(path, max(line, 1), max(column, 1))
            places.append(_Place(function, program.filename, *position, program.source_text))
    return places


def _error_at(place: _Place | None, code: str, name: str, message: str, stack: str) -> ErrorInfo:
    if place is None:
        return ErrorInfo(code=code, name=name, message=message, stack=stack)
    frame = code_frame(place.source, place.line, place.column)
    position = {"file": place.file, "line": place.line, "column": place.column, "frame": frame}
    return ErrorInfo(code=code, name=name, message=message, stack=stack, **position)
