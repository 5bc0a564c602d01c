"""What a REPL asks of its session: to run an entry, and to list the names that may follow a dot."""

from secure_exec_cli import Cancel, Result, Sandbox, Session
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import SourceSyntaxError
from secure_exec_cli.gates.basics.lifecycle import CallPurpose
from secure_exec_cli.gates.basics.stdio import OutputCallback
from secure_exec_cli.limits import format_duration
from secure_exec_cli.runner import RunOptions, to_request
from secure_exec_cli.source.compile import compile_source

_PATIENCE_S = 2.0  # for a getter that completion meets


def enter(
    session: Session,
    text: str,
    on_stdout: OutputCallback,
    on_stderr: OutputCallback,
    cancel: Cancel,
    *,
    color: bool,
) -> Result:
    """Run `text`, which prints its own value."""
    options = RunOptions(on_stdout=on_stdout, on_stderr=on_stderr, capture_output=False, cancel=cancel)
    return _call(session, text, "colored_entry" if color else "entry", options)


def names_of(session: Session, expression: str) -> set[str]:
    """It is a dry run in a fork, so a getter on the way has no effect."""
    with session.fork() as twin:
        seconds = min(twin._policy.limits.timeout or _PATIENCE_S, _PATIENCE_S)
        twin._policy, twin._recovers = twin._policy.with_overrides(timeout=format_duration(seconds)), False
        names = _call(twin, expression, "names", RunOptions(dry_run=True, capture_output=False)).value
    return {name for name in names if isinstance(name, str)} if isinstance(names, list) else set()


def is_unfinished(text: str, sandbox: Sandbox) -> bool:
    """Whether the compiler reaches the end of `text` and wants more, as statements or as an object."""
    return _wants_more(text, sandbox) or (
        text.lstrip().startswith("{") and _wants_more(f"0, {text}", sandbox)
    )


def _wants_more(text: str, sandbox: Sandbox) -> bool:
    budget, backend = Budget(sandbox.policy.limits), sandbox._backend
    try:
        backend.prepare(budget)
        compile_source(f"{text}\n", "entry.ts", budget, backend, is_in_session=True)
    except SourceSyntaxError as error:
        return error.line > text.count("\n") + 1
    except Exception:  # a worker may claim any failure, and running the entry reports it
        pass
    return False


def _call(session: Session, text: str, purpose: CallPurpose, options: RunOptions) -> Result:
    request = to_request(text, "last_expression", options)._replace(purpose=purpose)
    return session._perform(request, options.get("cancel"))
