"""What becomes of the files that a snippet left: --save-files, or a note that they are gone."""

import errno
import os
import stat
from collections.abc import Collection, Iterator

from secure_exec_cli.budget import Budget
from secure_exec_cli.cli.invocation import Invocation
from secure_exec_cli.cli.written_files import files_read_by, seal_files
from secure_exec_cli.errors import UsageError
from secure_exec_cli.gates.files.confined import identity, os_error
from secure_exec_cli.gates.files.left import MAX_NAME_TOTAL_BYTES
from secure_exec_cli.gates.files.protected import IsTrusted, Protected, identities_above, trusted_paths
from secure_exec_cli.gates.files.saving import SaveFolder
from secure_exec_cli.limits import Limits, format_size
from secure_exec_cli.policy.mounts import WORKSPACE, Mount, MountPolicy, TrustedPath, is_within
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import EXIT_CODES, ErrorInfo, Result
from secure_exec_cli.runtime.run import with_packages
from secure_exec_cli.wording import first_few, quote, visible

_MOST_PROBLEMS = 10
_TOO_MUCH = (
    "the files pass limits.files when each hard link counts, "
    f"or their paths take more than {format_size(MAX_NAME_TOTAL_BYTES)}"
)


def describe_lost_files(names: Collection[str]) -> str:
    were, them = ("was", "it") if len(names) == 1 else ("were", "them")
    return (
        f"secure-exec: {first_few(names)} {were} left in the in-memory {WORKSPACE}, and not saved. "
        f"To keep {them}, add --save-files DIR or --mount .:rw"
    )


class FileSaver:
    """The folder of --save-files: checked before the run, and filled after it."""

    def __init__(self, invocation: Invocation, policy: Policy) -> None:
        """Raises `UsageError` unless files can be saved there. A real run makes the folder if need be."""
        assert invocation.save_files is not None
        self._path = path = invocation.save_files
        self._invocation, self._policy = invocation, policy
        if path in ("", "-"):
            raise UsageError("--save-files needs the name of a folder")
        if mount := policy.mounts.mount_of(WORKSPACE):
            raise UsageError(
                f"--save-files saves the in-memory {WORKSPACE}, but {mount.host} is mounted there. "
                "Mount single files instead, or give the folder another guest path, or write to it with :rw"
            )
        try:
            self._real_path = os.path.realpath(path)
            self._check()
            if not invocation.is_dry:
                os.makedirs(self._real_path, exist_ok=True)
            self._folder = SaveFolder(self._real_path) if os.path.isdir(self._real_path) else None
        except IsTrusted as refusal:
            raise UsageError(f"--save-files {path} would change {refusal.what}") from None
        except OSError as error:
            raise UsageError(f"Cannot write to --save-files {path}: {error.strerror}") from None

    def save(self, result: Result) -> Result:
        """Save all that can be saved. Gives the result, with whatever went wrong."""
        try:
            problems = list(self._save_each(result))
        finally:
            if self._folder:
                self._folder.close()
        if (more := len(problems) - _MOST_PROBLEMS) > 0:
            problems[_MOST_PROBLEMS:] = [f"Nor can {more} more be saved"]
        if result.outcome not in ("succeeded", "failed"):
            return result._replace(notes=(*result.notes, "No file was saved, since the run was stopped."))
        if result.dry_run:
            result = self._as_foreseen(result)
        if problems and result.exit_code == 0:
            error = ErrorInfo(code="ERR_INTERNAL", message="\n".join(problems))
            return result._replace(outcome="errored", exit_code=EXIT_CODES["errored"], error=error)
        return result._replace(notes=(*result.notes, *problems))

    def _save_each(self, result: Result) -> Iterator[str]:
        # Anew, since a trusted file may have been replaced meanwhile, and packages bring some of their own.
        protected = self._protect(with_packages(self._policy) if result._left_modes else self._policy)
        if result.files_truncated:
            yield f"Cannot save all in {self._path}: {_TOO_MUCH}"
        for name, mode in result._left_modes.items():
            try:
                if stat.S_ISLNK(mode):
                    yield self._problem(name, "the snippet made it a link, and none is saved")
                elif self._folder and result.dry_run:
                    self._folder.check(name, mode, protected)
                elif self._folder:
                    self._folder.save(name, mode, result.files.get(name, b""), protected)
            except IsTrusted as refusal:
                yield self._problem(name, f"it would change {refusal.what}")
            except OSError as error:
                yield self._problem(name, error.strerror or "")

    def _problem(self, name: str, cause: str) -> str:
        return f"Cannot save {quote(name)} in {self._path}: {visible(cause)}"

    def _as_foreseen(self, result: Result) -> Result:
        """A real run would not lose these files, so they are no gap."""
        unsaved = {gap.target for gap in result.gaps if gap.reason == "unsaved"}
        note = f"A real run would save {first_few(result.files)} in {self._path}."
        return result._replace(
            gaps=tuple(gap for gap in result.gaps if gap.reason != "unsaved"),
            access=tuple(
                each for each in result.access if each.action != "write" or each.target not in unsaved
            ),
            notes=(*result.notes, note) if result.files else result.notes,
        )

    def _check(self) -> None:
        """The folder, or the nearest above it that exists, must take a new entry."""
        folder = self._real_path
        while not os.path.lexists(folder):
            folder = os.path.dirname(folder)
        if not os.path.isdir(folder):
            raise os_error(errno.ENOTDIR)
        protected = self._protect(self._policy)
        protected.check([*identities_above(folder), identity(os.stat(folder))], "", None)
        protected.check_new_folder(self._real_path)
        if not os.access(folder, os.W_OK | os.X_OK):
            raise os_error(errno.EROFS if os.statvfs(folder).f_flag & os.ST_RDONLY else errno.EACCES)

    def _protect(self, policy: Policy) -> Protected:
        """All that a writable mount of the folder would keep, and what this command reads or writes."""
        invocation, mounts = self._invocation, policy.mounts
        protected = Protected((), Budget(Limits(timeout=None, cpu=None)))
        written = [
            (invocation.result_file, "the file of --result-file"),
            (invocation.record, "the file of --record"),
            (invocation.suggest_policy, "the file of --suggest-policy"),
        ]
        seal_files(protected, [*files_read_by(invocation), *written], invocation.flags.functions)
        for trusted in trusted_paths(MountPolicy(trusted=mounts.trusted)):
            protected.seal(trusted)
        for mount in mounts.mounts:
            host = os.path.realpath(mount.host)
            if not mount.write and host != self._real_path and is_within(host, self._real_path):
                protected.seal(TrustedPath(mount.host, f"the read-only mount {mount.guest}"))
        protected.guard_import_path(MountPolicy((Mount(self._real_path, WORKSPACE, True),)))
        return protected
