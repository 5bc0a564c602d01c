"""`secure-exec policy`."""

import json
import os
import re
from typing import Annotated

import typer

from secure_exec_cli.advice import describe, risks
from secure_exec_cli.advice.explain import explain_path, explain_url
from secure_exec_cli.advice.schema import json_schema
from secure_exec_cli.cli.inert import inert_text, inert_toml, json_line
from secure_exec_cli.cli.streams import STDERR, STDOUT, write_all
from secure_exec_cli.errors import UsageError
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import EXIT_DENIED
from secure_exec_cli.wording import quote

_STARTER = os.path.join(os.path.dirname(describe.__file__), "starter.toml")
_EXPLAIN_EXAMPLES = """Examples:

secure-exec policy explain policy.toml https://api.example.com/v1/orders --method POST

secure-exec policy explain policy.toml /data/report.csv --write
"""

app = typer.Typer(name="policy", no_args_is_help=True, help="Write a policy, and see what it allows.")

PolicyFile = Annotated[str, typer.Argument(metavar="FILE", help="A TOML policy.")]


@app.command()
def init(
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="A new file to write. Default: stdout.")
    ] = None,
) -> None:
    """Write a commented starter policy, which grants nothing."""
    with open(_STARTER, "rb") as source:
        starter = source.read()
    if file is None or file == "-":
        write_all(STDOUT, starter)
        return
    try:
        with open(file, "xb") as target:
            target.write(starter)
    except FileExistsError:
        raise UsageError(f"{quote(file)} already exists, and is left as it is. Name a new file.") from None
    except OSError as error:
        raise UsageError(f"Cannot write {quote(file)}: {error.strerror}") from None


@app.command()
def show(
    file: PolicyFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of TOML.")] = False,
) -> None:
    """Print the effective policy, after extends. Warnings for risky grants go to stderr."""
    import tomli_w

    policy = _load(file)
    document = describe.effective_document(policy)
    try:
        output = json_line(document) if as_json else inert_toml(tomli_w.dumps(document)).encode()
    except UnicodeEncodeError:
        raise UsageError("A path in the policy is not UTF-8, which TOML cannot hold. Use --json.") from None
    write_all(STDOUT, output)
    write_all(STDERR, b"".join(_line(f"warning: {warning}") for warning in risks.warnings(policy)))


@app.command(epilog=_EXPLAIN_EXAMPLES)
def explain(
    file: PolicyFile,
    targets: Annotated[
        list[str], typer.Argument(metavar="TARGET...", help="A URL, or a path as the snippet would write it.")
    ],
    method: Annotated[str, typer.Option("--method", metavar="METHOD", help="The method for URLs.")] = "GET",
    write: Annotated[bool, typer.Option("--write", help="Ask about writing paths, not reading.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each target.")] = False,
) -> None:
    """Print the verdict and deciding rule for each target. Exits 0 if all are allowed, else 3."""
    policy = _load(file)
    if write and all(map(_is_url, targets)):
        raise UsageError("--write is for paths. For a URL, name a method, as in --method POST.")
    answers = [
        explain_url(policy, method.upper(), target)
        if _is_url(target)
        else explain_path(policy, "write" if write else "read", target)
        for target in targets
    ]
    for answer in answers:
        lines = (
            f"{'allowed' if answer.allowed else 'denied'}: {answer.action} {answer.target}",
            f"  rule: {answer.rule or 'none'}",
            f"  why:  {answer.reason}",
        )
        write_all(STDOUT, json_line(answer._asdict()) if as_json else b"".join(map(_line, lines)))
    raise typer.Exit(0 if all(answer.allowed for answer in answers) else EXIT_DENIED)


@app.command()
def schema() -> None:
    """Print the JSON Schema of a policy, for editors."""
    write_all(STDOUT, f"{json.dumps(json_schema(), indent=2)}\n".encode())


def _load(file: str) -> Policy:
    policy = Policy.load(file, allow_missing=True)
    _note_missing(policy)
    return policy


def _note_missing(policy: Policy) -> None:
    notes = (f"note: {problem}. A real run needs it." for problem in dict.fromkeys(policy._missing))
    write_all(STDERR, b"".join(map(_line, notes)))


def _is_url(target: str) -> bool:
    """A bare word could be a host or a file, and a guess would answer the wrong question."""
    if target.startswith(("/", "./", "../")) or target in (".", ".."):
        return False
    if re.match(r"(?i)[a-z][a-z0-9+.-]*://|https?:", target):
        return True
    raise UsageError(f"{quote(target)} is ambiguous. Start a URL with https://, and a path with / or ./")


def _line(text: str) -> bytes:
    return (inert_text(text.replace("\n", "\\n")) + "\n").encode()
