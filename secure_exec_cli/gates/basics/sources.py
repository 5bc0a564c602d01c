"""The code that a run executes, and positions in it."""

import posixpath

from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import op
from secure_exec_cli.source.program import Program
from secure_exec_cli.system.waiting import Check

WORKSPACE = "/workspace"
_RECORD_BYTES = 2048


class Sources(Capability):
    """Every file that the guest has been given, by the path that the guest knows it by."""

    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self.entry_path = ""
        self._programs: dict[str, Program] = {}
        self._size = 0
        self._held: dict[str, int] = {}  # in this run's ledger

    def add_entry(self, program: Program, path: str | None = None) -> None:
        # By default, only the last part of its name: the guest never learns a host path.
        self.entry_path = path or f"{WORKSPACE}/{posixpath.basename(program.filename)}"
        self.add(self.entry_path, program)

    def add(self, path: str, program: Program) -> None:
        self._forget(path)
        self.run.budget.hold(size := _size_of(path, program), "its modules")
        self._programs[path], self._held[path] = program, size
        self._size += size
        if program.note and program.note not in self.run.notes:
            self.run.notes.append(program.note)

    def move_to(self, run: RunContext) -> None:
        """A call is not charged for the sources of earlier ones, which `forget_oldest` bounds."""
        super().move_to(run)
        self._held.clear()

    def forget_oldest(self, most_bytes: int) -> None:
        while self._size > most_bytes:
            self._forget(next(iter(self._programs)))

    def fork(self) -> "Sources":
        twin = Sources(self.run)
        twin._programs, twin._size = self._programs.copy(), self._size
        return twin

    def get(self, path: str) -> Program | None:
        return self._programs.get(path)

    def original_position(
        self, path: str, line: int, byte_column: int, check: Check | None = None
    ) -> tuple[int, int]:
        """Where a position from QuickJS, which counts columns in bytes, is in the source as written."""
        program = self._programs.get(path)
        if program is None or line < 1 or byte_column < 1:
            return line, byte_column
        code, column = program.code_text, byte_column
        if not code.value.isascii():
            line, column = code.position(code.offset(line, byte_column, in_bytes=True))
        return program.original_position(line, column, check or self.run.budget.check_progress)

    def _forget(self, path: str) -> None:
        if program := self._programs.pop(path, None):
            self._size -= _size_of(path, program)
            self.run.budget.release(self._held.pop(path, 0))


def _size_of(path: str, program: Program) -> int:
    return _RECORD_BYTES + path.__sizeof__() + program.filename.__sizeof__() + program.size


@op("program.source_line")
def source_line(run: RunContext, path: str, line: int) -> str:
    program = run.get(Sources).get(path)
    if program is None or not 1 <= line <= program.source_text.line_count:
        return ""
    return program.source[slice(*program.source_text.line_span(line))]


@op("program.code_at")
def code_at(run: RunContext, path: str, line: int, byte_column: int) -> tuple[str, int]:
    """The code that the VM was given, and where a position from QuickJS is in it, as JavaScript counts."""
    program = run.get(Sources).get(path)
    if program is None:
        return "", 0
    before = program.code[: program.code_text.offset(line, byte_column, in_bytes=True)]
    return program.code, len(before.encode("utf-16-le", "surrogatepass")) // 2


@op("program.locate")
def locate(run: RunContext, path: str, line: int, column: int) -> tuple[int, int]:
    return run.get(Sources).original_position(path, line, column)
