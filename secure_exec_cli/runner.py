"""The four ways to run code, and the check of their arguments."""

import os
from collections.abc import Callable, Iterable, Mapping
from types import CodeType
from typing import TYPE_CHECKING, Any, BinaryIO, TypedDict, TypeVar, Unpack, get_args

from secure_exec_cli.arguments import (
    check_cancel,
    check_items,
    check_path,
    check_seed,
    check_text_path,
    refuse,
)
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.errors import UsageError
from secure_exec_cli.gates.basics.lifecycle import EachFormat, Pipeline, SlurpFormat, ValueMode
from secure_exec_cli.result import Access, AccessQuestion, Decision, Result
from secure_exec_cli.runtime.request import WASM_MAGIC, RunRequest, Source
from secure_exec_cli.source.program import Language

if TYPE_CHECKING:
    from secure_exec_cli.gates.files.given import GivenFiles
    from secure_exec_cli.ops.answers import Answers

T = TypeVar("T")
AnswerPaths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_LANGUAGES = get_args(Language)
_PIPELINE_OPTIONS = ("each", "slurp", "raw", "pretty", "color", "inert")
_ASYNC_FLAG = 0x80  # inspect.CO_COROUTINE, without the start time of inspect


class RunOptions(TypedDict, total=False):
    """The keyword arguments of a run. docs/reference/python.md describes each."""

    filename: str | None
    language: Language | None
    args: Iterable[str]
    inputs: Mapping[str, Any] | None
    stdin: bytes | str | BinaryIO
    files: Mapping[str, bytes | str] | None
    on_stdout: Callable[[bytes], object] | None
    on_stderr: Callable[[bytes], object] | None
    on_access: Callable[[Access], object] | None
    ask: Callable[[AccessQuestion], Decision] | None
    capture_output: bool
    read_value: bool
    each: EachFormat | None
    slurp: SlurpFormat | None
    raw: bool
    pretty: bool
    color: bool
    inert: bool
    cancel: Cancel | None
    dry_run: bool
    answers: AnswerPaths | None
    live_reads: bool
    record: str | os.PathLike[str] | None
    seed: int | None


class Runner:
    """The four ways to run code, which a `Sandbox` and a `Session` share."""

    def execute(self, source: Source, **options: Unpack[RunOptions]) -> Result:
        """Run a program. Its value is its `export default` or its top-level `return`."""
        return self._run(source, "declared", options)

    def evaluate(self, source: Source, **options: Unpack[RunOptions]) -> Result:
        """Run a program as `execute` does, but let its last expression be the value too."""
        return self._run(source, "last_expression", options)

    async def execute_async(self, source: Source, **options: Unpack[RunOptions]) -> Result:
        """As `execute`, without blocking the event loop. Cancelling the task stops the VM."""
        return await self._run_async(source, "declared", options)

    async def evaluate_async(self, source: Source, **options: Unpack[RunOptions]) -> Result:
        """As `evaluate`, without blocking the event loop. Cancelling the task stops the VM."""
        return await self._run_async(source, "last_expression", options)

    def _run(self, source: Source, value_mode: ValueMode, options: RunOptions) -> Result:
        return self._perform(to_request(source, value_mode, options), check_cancel(options.get("cancel")))

    async def _run_async(self, source: Source, value_mode: ValueMode, options: RunOptions) -> Result:
        import asyncio

        from secure_exec_cli.runtime.asynchronous import off_the_loop

        loop = asyncio.get_running_loop()

        def run(cancel: Cancel) -> Result:  # large inputs take a while to encode, so that is off the loop too
            return self._perform(to_request(source, value_mode, options)._replace(loop=loop), cancel)

        return await off_the_loop(run, check_cancel(options.get("cancel")))

    def _perform(self, request: RunRequest, cancel: Cancel | None) -> Result:
        raise NotImplementedError


def to_request(source: Source, value_mode: ValueMode, options: RunOptions) -> RunRequest:
    if unknown := options.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    path = None
    if not isinstance(source, str | bytes):
        if isinstance(source, os.PathLike):
            path = check_path("source", source)
        elif not hasattr(source, "read"):
            refuse("source", "text, bytes, a path or a binary stream", source)
    language = options.get("language")
    if language is not None and language not in _LANGUAGES:
        raise UsageError(f"language must be one of {', '.join(_LANGUAGES)}, not {language!r}")
    answers, record = options.get("answers"), options.get("record")
    live_reads = bool(options.get("live_reads"))
    dry_run = bool(options.get("dry_run")) or live_reads or answers is not None
    if dry_run and record is not None:
        raise UsageError("A record is of a real run, so it cannot be made in a dry one")
    ask = _callback("ask", options.get("ask"))
    if dry_run and ask is not None:
        raise UsageError("ask needs a real run: a dry run goes on after a denial, and lists it")
    pipeline = None if options.keys().isdisjoint(_PIPELINE_OPTIONS) else _pipeline(source, options)
    return RunRequest(
        source,
        _filename(source, options.get("filename") or path, language),
        language,
        value_mode if pipeline or options.get("read_value", True) else "none",
        _args(options["args"]) if "args" in options else (),
        _inputs_json(options.get("inputs")),
        _stdin(options.get("stdin", b"")),
        _callback("on_stdout", options.get("on_stdout")),
        _callback("on_stderr", options.get("on_stderr")),
        _callback("on_access", options.get("on_access")),
        options.get("capture_output", True),
        files=_files(options.get("files")),
        dry_run=dry_run,
        answers=None if answers is None else to_answers(answers),
        live_reads=live_reads,
        record=None if record is None else _record(record),
        seed=check_seed(options.get("seed")),
        ask=None if ask is None else _checking_answers(ask),
        is_eval=value_mode == "last_expression",
        pipeline=pipeline,
    )


def to_answers(given: AnswerPaths) -> "Answers":
    from secure_exec_cli.answer_files.load import load_answers

    paths = (
        [given] if isinstance(given, str | os.PathLike) else check_items("answers", "a list of paths", given)
    )
    return load_answers([check_path("answers", path) for path in paths])


def _pipeline(source: Source, options: RunOptions) -> Pipeline | None:
    each, slurp, prints = options.get("each"), options.get("slurp"), bool(options.get("read_value", True))
    for name, given, formats in (("each", each, EachFormat), ("slurp", slurp, SlurpFormat)):
        if given is not None and given not in get_args(formats):
            raise UsageError(f"{name} must be one of {', '.join(get_args(formats))}, not {given!r}")
    if each and slurp:
        raise UsageError("each and slurp both read all of stdin: choose one")
    if (each or slurp) and hasattr(source, "read") and source is options.get("stdin"):
        raise UsageError("The snippet and its records cannot both come from stdin")
    if not (each or slurp or (prints and any(map(options.get, _PIPELINE_OPTIONS)))):
        return None
    return Pipeline(
        each=each,
        slurp=slurp,
        raw=bool(options.get("raw")),
        pretty=bool(options.get("pretty")),
        color=bool(options.get("color")),
        inert=bool(options.get("inert")),
        prints=prints,
        keeps_value=bool(options.get("capture_output", True)),
    )


def _files(given: object) -> "GivenFiles | None":
    if given is None:
        return None
    from secure_exec_cli.gates.files.given import read_given_files

    return read_given_files(given)


def _record(given: object) -> str:
    if (path := check_path("record", given)) in ("", "-"):
        raise UsageError("A record needs a file name")
    return path


def _filename(source: Source, given: str | None, language: Language | None) -> str:
    if not given:
        is_wasm = isinstance(source, bytes) and source.startswith(WASM_MAGIC)
        return "tool.wasm" if is_wasm else f"snippet.{language or 'ts'}"
    name = check_text_path("filename", given)
    if "\0" in name:
        raise UsageError("A filename cannot hold a NUL character")
    return name


def _args(given: Iterable[str]) -> tuple[str, ...]:
    args = tuple(check_items("args", "a list of strings", given))
    for arg in args:
        if not isinstance(arg, str):
            refuse("each of args", "a string", arg)
    return args


def _callback(name: str, given: Callable[[T], object] | None) -> Callable[[T], object] | None:
    if given is not None:
        if not callable(given):
            refuse(name, "a function", given)
        code = getattr(given, "__code__", None)
        if isinstance(code, CodeType) and code.co_flags & _ASYNC_FLAG:
            raise UsageError(f"{name} must not be async: it is called on another thread, and never awaited")
    return given


def _checking_answers(callback: Callable[[AccessQuestion], object]) -> Callable[[AccessQuestion], object]:
    def ask(question: AccessQuestion) -> object:
        if (answer := callback(question)) not in get_args(Decision):
            raise UsageError(f'ask must return "once", "always" or "deny", not {answer!r:.80}')
        return answer

    return ask


def _stdin(given: bytes | str | BinaryIO) -> bytes | BinaryIO:
    if isinstance(given, str):
        return given.encode(errors="replace")
    if isinstance(given, bytes | bytearray | memoryview):
        return bytes(given)
    if not hasattr(given, "read"):
        refuse("stdin", "bytes, text or a binary stream", given)
    return given


def _inputs_json(inputs: Mapping[str, Any] | None) -> str:
    if inputs is not None and not isinstance(inputs, Mapping):
        raise UsageError(f"inputs must map names to values, not be a {type(inputs).__name__}")
    if not inputs:
        return "{}"
    from secure_exec_cli.ops.values import CannotCross, encode_value

    try:
        return encode_value(inputs, "inputs")
    except CannotCross as error:
        raise UsageError(f"inputs must be JSON values: {error}") from error.__cause__
