"""What a caller asks to have run."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import UsageError
from secure_exec_cli.gates.basics.lifecycle import CallPurpose, Pipeline, ValueMode
from secure_exec_cli.gates.basics.stdio import OutputCallback
from secure_exec_cli.gates.basics.stream_reader import read_stream
from secure_exec_cli.result import Access, AccessQuestion
from secure_exec_cli.source.compile import decode_source
from secure_exec_cli.source.program import Language, Objects
from secure_exec_cli.system.sizes import utf8_size

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from secure_exec_cli.gates.files.given import GivenFiles
    from secure_exec_cli.ops.answers import Answers
else:
    # A quoted annotation in a NamedTuple starts Python's compiler: a millisecond.
    AbstractEventLoop = Answers = GivenFiles = object

WASM_MAGIC = b"\0asm"

Source = str | bytes | os.PathLike[str] | BinaryIO


class RunRequest(NamedTuple):
    source: Source
    filename: str
    language: Language | None
    value_mode: ValueMode
    args: Sequence[str]
    inputs_json: str
    stdin: bytes | BinaryIO
    on_stdout: OutputCallback | None
    on_stderr: OutputCallback | None
    on_access: Callable[[Access], object] | None
    capture_output: bool
    dry_run: bool = False
    seed: int | None = None
    source_path: str | None = None  # of a source that is already read: its imports start there
    loop: AbstractEventLoop | None = None  # where async host functions run
    files: GivenFiles | None = None
    answers: Answers | None = None  # these two only in a dry run
    live_reads: bool = False
    record: str | None = None  # only in a real one
    ask: Callable[[AccessQuestion], object] | None = None
    purpose: CallPurpose = "value"  # only in a session
    is_eval: bool = False  # its code has `require` and the built-in modules by name, and may be an object
    pipeline: Pipeline | None = None

    @property
    def objects(self) -> Objects:
        """A pipeline and the REPL take one-liners, which have few blocks."""
        if self.pipeline is not None or self.purpose != "value":
            return "likely"
        return "unmistakable" if self.is_eval else "none"

    @property
    def has_records(self) -> bool:
        return bool(self.pipeline and (self.pipeline["each"] or self.pipeline["slurp"]))


def read_source(request: RunRequest, budget: Budget) -> str:
    program = read_program(request, budget)
    if isinstance(program, bytes):
        raise UsageError(f"{request.filename} is a WebAssembly module, not JavaScript or TypeScript")
    return program


def read_program(request: RunRequest, budget: Budget) -> str | bytes:
    """The text of a snippet, or the bytes of a WebAssembly module."""
    source = request.source
    quota = "wasm" if request.filename.endswith(".wasm") else "source"
    if isinstance(source, str):
        budget.check_size("source", len(source))  # at once, if it is huge
        budget.check_size("source", utf8_size(source))
        return source
    try:
        if isinstance(source, bytes):
            data = source
            budget.check_size("wasm" if data.startswith(WASM_MAGIC) else quota, len(data))
        elif isinstance(source, os.PathLike):
            with open(source, "rb", buffering=0, opener=_open_without_waiting) as file:
                data = read_stream(file, budget, quota)
        else:
            data = read_stream(source, budget, quota)
    except OSError as error:
        raise UsageError(f"Cannot read {request.filename}: {error.strerror or error}") from None
    return data if quota == "wasm" or data.startswith(WASM_MAGIC) else decode_source(data)


def _open_without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)
