"""The four ways to run code, and the check of their arguments."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, BinaryIO, TypedDict, Unpack, get_args

from secure_exec_cli.cancel import Cancel
from secure_exec_cli.compiler.program import Language
from secure_exec_cli.errors import UsageError
from secure_exec_cli.gates.basics.lifecycle import ValueMode
from secure_exec_cli.result import Access, Result
from secure_exec_cli.runtime.request import WASM_MAGIC, RunRequest, Source

_LANGUAGES = get_args(Language)


class RunOptions(TypedDict, total=False):
    """The keyword arguments of a run. docs/reference/python.md describes each."""

    filename: str | None
    language: Language | None
    args: Sequence[str]
    inputs: Mapping[str, Any] | None
    stdin: bytes | str | BinaryIO
    on_stdout: Callable[[bytes], object] | None
    on_stderr: Callable[[bytes], object] | None
    on_access: Callable[[Access], object] | None
    capture_output: bool
    read_value: bool
    cancel: Cancel | None
    dry_run: bool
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
        return self._perform(to_request(source, value_mode, options), options.get("cancel"))

    async def _run_async(self, source: Source, value_mode: ValueMode, options: RunOptions) -> Result:
        import asyncio

        from secure_exec_cli.runtime.asynchronous import off_the_loop

        loop = asyncio.get_running_loop()

        def run(cancel: Cancel) -> Result:  # large inputs take a while to encode, so that is off the loop too
            return self._perform(to_request(source, value_mode, options)._replace(loop=loop), cancel)

        return await off_the_loop(run, options.get("cancel"))

    def _perform(self, request: RunRequest, cancel: Cancel | None) -> Result:
        raise NotImplementedError


def to_request(source: Source, value_mode: ValueMode, options: RunOptions) -> RunRequest:
    if unknown := options.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if not isinstance(source, str | bytes | os.PathLike) and not hasattr(source, "read"):
        raise UsageError(
            f"source must be text, bytes, a path or a binary stream, not {type(source).__name__}"
        )
    language = options.get("language")
    if language is not None and language not in _LANGUAGES:
        raise UsageError(f"language must be one of {', '.join(_LANGUAGES)}, not {language!r}")
    args = options.get("args", ())
    if isinstance(args, str) or not all(isinstance(arg, str) for arg in args):
        raise UsageError("args must be a list of strings")
    seed = options.get("seed")
    if seed is not None and type(seed) is not int:
        raise UsageError(f"seed must be an integer, not {seed!r}")
    return RunRequest(
        source,
        _filename(source, options.get("filename"), language),
        language,
        value_mode if options.get("read_value", True) else "none",
        args,
        _inputs_json(options.get("inputs")),
        _stdin(options.get("stdin", b"")),
        options.get("on_stdout"),
        options.get("on_stderr"),
        options.get("on_access"),
        options.get("capture_output", True),
        dry_run=bool(options.get("dry_run")),
        seed=seed,
    )


def _filename(source: Source, given: str | None, language: Language | None) -> str:
    is_wasm = isinstance(source, bytes) and source.startswith(WASM_MAGIC)
    default = "tool.wasm" if is_wasm else f"snippet.{language or 'ts'}"
    name = os.fspath(given or (source if isinstance(source, os.PathLike) else default))
    if "\0" in name:
        raise UsageError("A file's name cannot hold a NUL character")
    return name


def _stdin(given: bytes | str | BinaryIO) -> bytes | BinaryIO:
    if isinstance(given, str):
        return given.encode(errors="replace")
    if not isinstance(given, bytes | bytearray | memoryview) and not hasattr(given, "read"):
        raise UsageError(f"stdin must be bytes, text or a binary stream, not {type(given).__name__}")
    return given


def _inputs_json(inputs: Mapping[str, Any] | None) -> str:
    if inputs is None or inputs == {}:
        return "{}"
    if not isinstance(inputs, Mapping):
        raise UsageError(f"inputs must map names to values, not be a {type(inputs).__name__}")
    from secure_exec_cli.ops.values import CannotCross, encode_value

    try:
        return encode_value(inputs, "inputs")
    except CannotCross as error:
        raise UsageError(f"inputs must be JSON values: {error}") from None
