"""One `run` or `eval`, from its parsed command line to its exit code."""

import os
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from secure_exec_cli import Cancel, Policy, Sandbox
from secure_exec_cli.cli import head_start, optional, signals
from secure_exec_cli.cli.invocation import Invocation, PolicyFlags
from secure_exec_cli.cli.printers import EventPrinter, JsonPrinter, PlainPrinter, Printer
from secure_exec_cli.cli.report import Painter, print_host_errors, print_lines
from secure_exec_cli.cli.streams import STDERR, STDOUT
from secure_exec_cli.errors import UsageError
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.result import EXIT_CODES, EXIT_DENIED, EXIT_INCOMPLETE, Result

if TYPE_CHECKING:
    from secure_exec_cli.cli.result_file import ResultFile
    from secure_exec_cli.policy.policy import Isolation


def run_and_report(invocation: Invocation) -> int:
    """Run the snippet and report on it. Bad usage raises `SecureExecError` before anything runs."""
    invocation.check_strict()
    invocation.check_stdin()
    cancel = Cancel()
    printer = _choose_printer(invocation, cancel)
    own_files = invocation.result_file, invocation.save_policy
    policy = load_policy(invocation.flags, *own_files, allow_missing=invocation.is_dry)
    saver = None if invocation.save_files is None else optional.FileSaver(invocation, policy)
    result_file, suggestion = _check_written_files(invocation, policy)
    is_asking = invocation.ask or invocation.save_policy is not None
    interview = optional.Interview(invocation, policy, printer, cancel) if is_asking else None
    source = _source(invocation)
    inputs = _inputs(invocation, policy)
    wants_document = invocation.json or invocation.events or result_file is not None
    has_value = wants_document or invocation.command == "eval" or invocation.is_pipeline

    sandbox = make_sandbox(policy, invocation.flags)
    start = sandbox.evaluate if invocation.command == "eval" else sandbox.execute
    with sandbox, signals.cancel_on_signals(cancel), interview or nullcontext():
        result = start(
            source,
            args=[os.fsencode(arg).decode(errors="replace") for arg in invocation.args],
            inputs=inputs,
            seed=invocation.seed,
            stdin=sys.stdin.buffer if sys.stdin and invocation.source_file != "-" else b"",
            on_stdout=printer.on_stdout,
            on_stderr=printer.on_stderr,
            on_access=printer.on_access,
            capture_output=wants_document,
            read_value=has_value and not invocation.no_value,
            cancel=cancel,
            dry_run=invocation.is_dry,
            answers=invocation.answers or None,
            live_reads=invocation.live_reads,
            record=invocation.record,
            ask=interview.ask if interview else None,
            **_pipeline_options(invocation, printer, is_asking),
        )
    if saver:
        result = saver.save(result)
    if interview and not interview.save():
        result = result._replace(exit_code=EXIT_CODES["errored"])
    if invocation.strict and not result.complete:
        result = _as_incomplete(result)
    if result.host_errors:
        print_host_errors(result.host_errors)
    exit_code = printer.finish(result, result_file)
    if not result.dry_run:
        _print_hints(invocation, result)
        return exit_code
    report = optional.DryReport(invocation, invocation.flags, suggestion)
    return exit_code if report.finish_run(invocation, policy, result) else EXIT_CODES["errored"]


def load_policy(flags: PolicyFlags, *protected: str | None, allow_missing: bool = False) -> Policy:
    """`protected` are the command's own files, which no mount may let a snippet change."""
    if flags.policy is not None:
        policy = Policy.load(flags.policy, allow_missing=allow_missing)
    else:
        policy = Policy.from_dict({}, allow_missing=True) if allow_missing else Policy()
    return policy.with_overrides(
        timeout=flags.timeout,
        memory=flags.memory,
        isolation=cast("Isolation | None", flags.isolation),  # which it checks
        allow_net=flags.allow_net,
        modules=flags.modules,
        packages=flags.packages,
        env=flags.env,
        mount=flags.mount,
        protect=[path for path in (*protected, *flags.functions) if path],
    )


def make_sandbox(policy: Policy, flags: PolicyFlags) -> Sandbox:
    """A sandbox with the functions of `--functions`. `policy` must come from `load_policy`."""
    if policy.packages:
        optional.fetch_packages(policy)
    if not flags.functions:
        return _CommandSandbox(policy)
    return _CommandSandbox(policy, functions=optional.load_function_files(flags.functions))


def _as_incomplete(result: Result) -> Result:
    keeps_code = result.exit_code == EXIT_DENIED or result.outcome in ("cancelled", "errored")
    return result if keeps_code else result._replace(exit_code=EXIT_INCOMPLETE)


def _print_hints(invocation: Invocation, result: Result) -> None:
    if result.notes and not (invocation.json or invocation.events):
        print_lines(result.notes)
    if result.files and invocation.save_files is None and os.isatty(STDERR):
        print_lines([optional.describe_lost_files(result.files)])


def _choose_printer(invocation: Invocation, cancel: Cancel) -> Printer:
    if invocation.json and invocation.events:
        raise UsageError("--json and --events both take over stdout: choose one")
    if invocation.json:
        return JsonPrinter(cancel)
    if invocation.events:
        return EventPrinter(cancel)
    return PlainPrinter(cancel, prints_value=invocation.command == "eval" and not invocation.is_pipeline)


def _pipeline_options(invocation: Invocation, printer: Printer, is_asking: bool) -> dict[str, Any]:
    if not invocation.is_pipeline:
        return {}
    is_on_terminal = isinstance(printer, PlainPrinter) and os.isatty(STDOUT)
    options = {name: getattr(invocation, name) for name in ("each", "slurp", "raw", "pretty")}
    has_colour = is_on_terminal and Painter(STDOUT).has_colour and not is_asking  # which escapes all output
    return {**options, "inert": is_on_terminal, "color": has_colour}


def _check_written_files(invocation: Invocation, policy: Policy) -> "tuple[ResultFile | None, ...]":
    if invocation.result_file is invocation.suggest_policy is invocation.record is None:
        return None, None
    return optional.check_files_of_run(invocation, policy)


def _source(invocation: Invocation) -> "bytes | _Path | BinaryIO":
    if invocation.command == "eval":
        return os.fsencode(invocation.target)
    if not invocation.target:
        raise UsageError("The snippet's file name is empty")
    if invocation.target != "-":
        return _Path(invocation.target)
    if sys.stdin is None:
        raise UsageError("Cannot read the snippet from stdin: it is closed")
    return sys.stdin.buffer


def _inputs(invocation: Invocation, policy: Policy) -> dict[str, Any] | None:
    if not invocation.inputs and invocation.inputs_file is None:
        return None
    if invocation.inputs_file == invocation.source_file == "-":
        raise UsageError("The snippet and --inputs cannot both come from stdin")
    return optional.load_inputs(invocation.inputs_file, invocation.inputs, max_bytes=policy.limits.memory)


class _CommandSandbox(Sandbox):
    def _open_backend(self, isolation: "Isolation | None") -> Backend:
        return head_start.take(isolation)


class _Path(os.PathLike[str]):
    """Tells the library that text is a path, without the start time of `pathlib`."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __fspath__(self) -> str:
        return self._path
