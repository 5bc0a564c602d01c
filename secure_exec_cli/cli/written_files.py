"""No file that a command writes may be one that it trusts or reads, under any name."""

import os
import stat
import sys
from collections.abc import Mapping, Sequence

from secure_exec_cli.budget import Budget
from secure_exec_cli.cli.invocation import Invocation
from secure_exec_cli.cli.result_file import ResultFile
from secure_exec_cli.errors import UsageError
from secure_exec_cli.gates.files.protected import IsTrusted, Protected, identities_above, trusted_paths
from secure_exec_cli.limits import Limits
from secure_exec_cli.policy.mounts import NAMED_BY_CALLER, FileMount, MountPolicy, TrustedPath, is_within
from secure_exec_cli.policy.policy import Policy


def check_files_of_run(
    invocation: Invocation, policy: Policy, *, new_policy: str | None = None
) -> tuple[ResultFile | None, ResultFile | None]:
    """Gives the files of --result-file and --suggest-policy. `new_policy` is that of --save-policy."""
    result, draft = invocation.result_file, invocation.suggest_policy
    suggestion = None if draft is None else ResultFile(draft, flag="--suggest-policy", is_new=True)
    written = {
        "--result-file": result,
        "--record": invocation.record,
        "--suggest-policy": draft,
        "--save-policy": new_policy,
    }
    read = [*files_read_by(invocation), ("-" if invocation.has_records else None, "the file of the records")]
    check_written_files(written, read, invocation.flags.functions, policy)
    return None if result is None else ResultFile(result), suggestion


def check_written_files(
    written: Mapping[str, str | None],
    read: Sequence[tuple[str | None, str]],
    function_files: Sequence[str],
    policy: Policy,
) -> None:
    """`written` has each path by its flag. `read` has paths, where `-` is stdin, and what each is."""
    protected = Protected(_trusted(policy), Budget(Limits(timeout=None, cpu=None)))
    mounted = [(each.host, "a mounted file") for each in policy.mounts.mounts if isinstance(each, FileMount)]
    seal_files(protected, [*read, *mounted], function_files)
    for flag, path in written.items():
        if path and path != "-":
            try:
                _check(path, protected)
            except IsTrusted as refusal:
                raise UsageError(f"{flag} {path} would overwrite {refusal.what}") from None
            except OSError:
                continue  # it cannot be written at all, and its writer says why
            protected.seal(TrustedPath(os.path.realpath(path), f"the same file as {flag}"))


def files_read_by(invocation: Invocation) -> list[tuple[str | None, str]]:
    read = [(invocation.source_file, "the snippet"), (invocation.inputs_file, "the file of --inputs")]
    return read + [(path, "a file of --answers") for path in invocation.answers]


def seal_files(
    protected: Protected, files: Sequence[tuple[str | None, str]], function_files: Sequence[str]
) -> None:
    for path, what in (*files, *((path, "a file of --functions") for path in function_files)):
        if path:
            protected.seal(TrustedPath(os.path.realpath("/dev/stdin" if path == "-" else path), what))


def _trusted(policy: Policy) -> list[TrustedPath]:
    """What no snippet may change, less the folders that are only mounted and the written files themselves."""
    paths = trusted_paths(MountPolicy(trusted=policy.mounts.trusted))
    # A project may be its own virtual environment. Its packages and its Python are listed apart.
    project = sys.prefix if is_within(os.path.realpath(os.curdir), os.path.realpath(sys.prefix)) else None
    return [trusted for trusted in paths if trusted.what != NAMED_BY_CALLER and trusted.path != project]


def _check(path: str, protected: Protected) -> None:
    status = os.stat(path) if os.path.exists(path) else None
    if status is None or stat.S_ISREG(status.st_mode):  # a terminal or a pipe holds nothing to lose
        real_path = os.path.realpath(path)
        protected.check(identities_above(real_path), os.path.basename(real_path), status)
