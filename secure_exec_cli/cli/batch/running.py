"""What `batch` and `test` both do around their jobs."""

from collections.abc import Iterable, Iterator

from secure_exec_cli import Cancel, JobResult, Policy
from secure_exec_cli.sandbox import execute

_MOST_HOST_ERRORS = 10


def check_secrets(policy: Policy) -> None:
    """Refuse a missing one now. It would be every job's result, and be resumed as such."""
    if policy.secrets:
        execute("", language="js", policy=policy)


def until_stopped(
    results: Iterable[JobResult], cancel: Cancel, host_errors: list[BaseException]
) -> Iterator[JobResult]:
    """Pass on the results, and add the first errors of host functions to `host_errors`."""
    for result in results:
        if cancel.cancelled:  # whatever failed from here on may have failed because of that
            return
        host_errors += result.host_errors[: _MOST_HOST_ERRORS - len(host_errors)]
        yield result


def stop_code(cancel: Cancel) -> int | None:
    """The exit code, if a signal or a closed pipe has stopped the jobs."""
    return cancel._reason.exit_code if cancel._reason else None
