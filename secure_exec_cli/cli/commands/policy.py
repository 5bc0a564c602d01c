"""`secure-exec policy`."""

import json
import os
import re
from typing import Annotated, Literal

import typer

from secure_exec_cli.advice import describe, risks
from secure_exec_cli.advice.diff.compare import compare, load_pair
from secure_exec_cli.advice.explain import explain_path, explain_url
from secure_exec_cli.advice.policy_tests import PolicyTestResult, run_policy_tests
from secure_exec_cli.advice.schema import json_schema
from secure_exec_cli.cli.diff_formats import FORMATS
from secure_exec_cli.cli.inert import inert_text, inert_toml, json_line
from secure_exec_cli.cli.streams import STDERR, STDOUT, write_all
from secure_exec_cli.errors import SecureExecError, UsageError
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import EXIT_DENIED
from secure_exec_cli.wording import quote

_STARTER = os.path.join(os.path.dirname(describe.__file__), "starter.toml")
_EXIT_FOUND, _EXIT_BAD_FILE = 1, 2
# A remark, since to print either value would give a policy that means something else.
_UNSET_ISOLATION = (
    "\n# runtime.isolation is unset: commands use a confined process, and the library does not.\n"
)
_DIFF_EXAMPLES = """Examples:

git show main:policy.toml | secure-exec policy diff - policy.toml

secure-exec policy diff ../main/policy.toml policy.toml --format markdown
"""
_EXPLAIN_EXAMPLES = """Examples:

secure-exec policy explain policy.toml https://api.example.com/v1/orders --method POST

secure-exec policy explain policy.toml /data/report.csv --write
"""

app = typer.Typer(
    name="policy", no_args_is_help=True, help="Write a policy, see what it allows, test it and compare it."
)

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
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if there are warnings.")] = False,
) -> None:
    """Print the effective policy, after extends. Warnings for risky grants go to stderr."""
    import tomli_w

    policy = _load(file)
    document = describe.effective_document(policy)
    remark = _UNSET_ISOLATION if policy.isolation is None else ""
    try:
        output = json_line(document) if as_json else inert_toml(tomli_w.dumps(document) + remark).encode()
    except UnicodeEncodeError:
        raise UsageError("A path in the policy is not UTF-8, which TOML cannot hold. Use --json.") from None
    write_all(STDOUT, output)
    warnings = risks.policy_warnings(policy)
    write_all(STDERR, b"".join(_line(f"warning: {warning}") for warning in warnings))
    raise typer.Exit(_EXIT_FOUND if strict and warnings else 0)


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
def test(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="TOML policies.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each file.")] = False,
) -> None:
    """Check each policy's tests. Exits 1 if one does not hold, and 2 if a file is bad or has none."""
    raise typer.Exit(max(_test_file(file, as_json) for file in files))


@app.command(epilog=_DIFF_EXAMPLES)
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The policy before the change, or - for stdin.")],
    new: Annotated[
        str, typer.Argument(metavar="NEW", help="The policy after it. Relative paths of both start here.")
    ],
    form: Annotated[
        Literal["text", "json", "markdown"], typer.Option("--format", help="markdown is for a pull request.")
    ] = "text",
) -> None:
    """Compare what two policies allow. Exits 1 if NEW may allow more, raises a limit or is less confined."""
    if old == new == "-":
        raise UsageError("OLD and NEW cannot both come from stdin")
    before, after = load_pair(*("/dev/stdin" if file == "-" else file for file in (old, new)))
    _note_missing(after)
    changes = compare(before, after)
    write_all(STDOUT, FORMATS[form](changes))
    raise typer.Exit(_EXIT_FOUND if changes.widenings else 0)


@app.command()
def schema() -> None:
    """Print the JSON Schema of a policy, for editors."""
    write_all(STDOUT, f"{json.dumps(json_schema(), indent=2)}\n".encode())


def _test_file(file: str, as_json: bool) -> int:
    results, error = [], None
    try:
        results = run_policy_tests(_load(file), file)
    except SecureExecError as problem:
        error = str(problem) if file in str(problem) else f"{file}: {problem}"
        write_all(STDERR, _line(f"error: {error}"))
    failed = [result for result in results if not result.holds]
    if as_json:
        tests = [_test_document(result) for result in results]
        write_all(
            STDOUT, json_line({"file": file, "ok": not (error or failed), "error": error, "tests": tests})
        )
    elif not error:
        for result in results:
            place = file if result.test.origin == file else f"{file} (from {result.test.origin})"
            if not result.holds:
                write_all(STDOUT, _line(f"FAIL {place}: {result.failure}"))
            elif result.doubt:
                write_all(STDERR, _line(f"note: {place}: {result.test.probe.text}: {result.doubt}"))
        write_all(STDOUT, _line(f"{file}: {len(results) - len(failed)} passed, {len(failed)} failed"))
    return _EXIT_BAD_FILE if error else _EXIT_FOUND if failed else 0


def _test_document(result: PolicyTestResult) -> dict[str, object]:
    test, answer = result.test, result.answer
    return {
        "test": test.probe.text,
        "expected": test.expected,
        "holds": result.holds,
        "rule": answer.rule,
        "reason": answer.reason,
        "origin": test.origin,
        "note": result.doubt,
    }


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
