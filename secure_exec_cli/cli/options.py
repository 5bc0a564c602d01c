"""The options that commands share, each declared once.

A group is a function that is never called: its signature is the declaration. Each parameter is named
after the field of `Invocation` or `PolicyFlags` that it fills.
"""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from typer import Option

from secure_exec_cli.cli.invocation import POLICY_VARIABLE

F = TypeVar("F", bound=Callable[..., None])


def takes(*groups: Callable[..., None]) -> Callable[[F], F]:
    """Give a command the options of `groups`. It receives them in its `**options`."""

    def extend(command: F) -> F:
        own = inspect.signature(command).parameters.values()
        parameters = [parameter for parameter in own if parameter.kind is not parameter.VAR_KEYWORD]
        for group in groups:
            parameters += inspect.signature(group).parameters.values()
        vars(command)["__signature__"] = inspect.Signature(parameters)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return extend


def given(**options: Any) -> dict[str, Any]:
    """Only the options that the user gave, so that the fields keep their defaults."""
    return {name: value for name, value in options.items() if value is not None}


def _option(panel: str, *names: str, **settings: Any) -> Any:
    return Option(*names, rich_help_panel=panel, show_default=False, **settings)


def policy_options(
    policy: Annotated[
        str | None,
        _option(
            "Policy",
            "--policy",
            "-p",
            metavar="FILE",
            envvar=POLICY_VARIABLE,
            help="A TOML policy. With none, the snippet gets no network, host files or environment.",
        ),
    ] = None,
    timeout: Annotated[
        str | None,
        _option("Policy", metavar="DURATION", help="Wall time, such as 500ms, 2s or none. Default: 30s."),
    ] = None,
    memory: Annotated[
        str | None,
        _option("Policy", metavar="SIZE", help="Memory, such as 64MiB, 1GB or none. Default: 256MiB."),
    ] = None,
    isolation: Annotated[
        str | None,
        _option(
            "Policy",
            metavar="process|none",
            help="Run the VM in a confined process, or in this one. Default: a confined process.",
        ),
    ] = None,
    allow_net: Annotated[
        list[str] | None,
        _option(
            "Policy",
            metavar="RULE",
            help="Allow a host, host:port, *.domain or URL prefix. The policy's deny still wins. Repeatable.",
        ),
    ] = None,
    modules: Annotated[
        list[str] | None,
        _option(
            "Policy", metavar="DIR", help="Allow imports of the files and packages under DIR. Repeatable."
        ),
    ] = None,
    packages: Annotated[
        list[str] | None,
        _option(
            "Policy",
            "--with",
            metavar="SPEC",
            help="Fetch an npm package, such as lodash@4, and allow imports of it. Repeatable.",
        ),
    ] = None,
    mount: Annotated[
        list[str] | None,
        _option(
            "Policy",
            metavar="HOST[:GUEST][:rw]",
            help="Show a host folder or file, by default in /workspace. Read-only unless :rw. Repeatable.",
        ),
    ] = None,
    env: Annotated[
        list[str] | None,
        _option(
            "Policy", "--env", metavar="NAME[=VALUE]", help="Pass on a variable, or set one. Repeatable."
        ),
    ] = None,
    functions: Annotated[
        list[str] | None,
        _option(
            "Policy",
            metavar="FILE.py",
            help="Grant a Python file's public functions, as a global named after it. Repeatable.",
        ),
    ] = None,
) -> None: ...


def input_options(
    inputs: Annotated[
        list[str] | None,
        _option("Input", "--input", metavar="NAME=JSON", help="Set inputs.NAME in the snippet. Repeatable."),
    ] = None,
    inputs_file: Annotated[
        str | None,
        _option("Input", "--inputs", metavar="FILE", help="Read inputs from a JSON object. - is stdin."),
    ] = None,
    seed: Annotated[
        int | None,
        _option("Input", "--seed", metavar="N", help="Seed Math.random, and use a clock that skips waits."),
    ] = None,
) -> None: ...


def pipeline_options(
    each: Annotated[
        str | None,
        _option(
            "Pipelines",
            metavar="FORMAT",
            help="Run for each json, line or csv record of stdin, as it and index.",
        ),
    ] = None,
    slurp: Annotated[
        str | None,
        _option(
            "Pipelines",
            metavar="FORMAT",
            help="Run once, with all the json, line, csv or text of stdin as it.",
        ),
    ] = None,
    raw: Annotated[
        bool, _option("Pipelines", "--raw", "-r", help="Print a value that is a string as it is.")
    ] = False,
    pretty: Annotated[bool, _option("Pipelines", "--pretty", help="Print values as indented JSON.")] = False,
    no_value: Annotated[bool, _option("Pipelines", "--no-value", help="Print no value.")] = False,
) -> None: ...


def output_options(
    json: Annotated[
        bool,
        _option("Output", "--json", help="Print one result document, with the snippet's output inside it."),
    ] = False,
    events: Annotated[
        bool,
        _option("Output", "--events", help="Print live JSON Lines: stdout, stderr, access, and last result."),
    ] = False,
    result_file: Annotated[
        str | None,
        _option("Output", metavar="FILE", help="Also write the result document to FILE, atomically."),
    ] = None,
    save_files: Annotated[
        str | None,
        _option("Output", metavar="DIR", help="Save the files that the snippet left in /workspace to DIR."),
    ] = None,
) -> None: ...


def dry_run_options(
    dry_run: Annotated[
        bool,
        _option("Dry run", "--dry-run", help="Send and change nothing; list what the snippet attempts."),
    ] = False,
    suggest_policy: Annotated[
        str | None,
        _option("Dry run", metavar="FILE", help="Do a dry run, and write a policy for it to a new FILE."),
    ] = None,
    answers: Annotated[
        list[str] | None,
        _option(
            "Dry run", metavar="FILE", help="Do a dry run with the answers in a HAR or TOML FILE. Repeatable."
        ),
    ] = None,
    live_reads: Annotated[
        bool,
        _option("Dry run", "--live-reads", help="Do a dry run that really sends the allowed GETs and HEADs."),
    ] = False,
    strict: Annotated[
        bool,
        _option("Dry run", "--strict", help="Exit 4 if a dry run is not complete, and has no denial."),
    ] = False,
) -> None: ...


def ask_options(
    ask: Annotated[
        bool,
        _option(
            "Asking", "--ask", help="Ask on the terminal before denying a request, a file or a variable."
        ),
    ] = False,
    save_policy: Annotated[
        str | None,
        _option(
            "Asking", metavar="FILE", help="With --ask, save the policy and all that you always allowed."
        ),
    ] = None,
) -> None: ...


def record_options(
    record: Annotated[
        str | None,
        _option(
            "Output", metavar="FILE.har", help="Save a real run's requests, calls and answers, for --answers."
        ),
    ] = None,
) -> None: ...
