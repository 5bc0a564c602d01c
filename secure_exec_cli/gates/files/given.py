"""The files that a caller puts in the in-memory /workspace before a run starts."""

import errno
from collections.abc import Iterator, Mapping
from typing import NoReturn

from secure_exec_cli.errors import UsageError
from secure_exec_cli.gates.files.confined import MAX_DEPTH, split
from secure_exec_cli.gates.files.file_system import FileSystem
from secure_exec_cli.gates.files.gate import check_text
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.mounts import WORKSPACE
from secure_exec_cli.wording import quote


class UnfitFile(UsageError):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f'"files" cannot hold {quote(name)}: {problem}')


class GivenFiles(dict[str, bytes]):
    """Contents by their name in /workspace. They place themselves, so a run with none imports nothing."""

    @classmethod
    def of(cls, given: Mapping[str, bytes]) -> "GivenFiles":
        files = cls()
        for spelling, content in given.items():
            if (name := _check_name(spelling)) in files:
                raise UnfitFile(spelling, "another of its names is the same file")
            files[name] = content
        for name in files:
            if folder := next(filter(files.__contains__, _folders_of(name)), None):
                raise UnfitFile(name, f"{quote(folder)} is a file")
        return files

    def give_to(self, run: RunContext) -> None:
        """They go straight to the scratch volume, so no name can lead to the host's disk."""
        mounts, files = run.policy.mounts, run.get(FileSystem)
        for name, content in self.items():
            run.budget.check()
            path = f"{WORKSPACE}/{name}"
            if mount := mounts.mount_of(path):
                raise UnfitFile(name, f"the mount {mount.guest} covers it, and these files stay in memory")
            files.quota.charge_bytes(len(content))
            try:
                for folder in _folders_of(name):
                    if not files.scratch.find(folder := f"{WORKSPACE}/{folder}"):
                        files.scratch.make_folder(mounts.check(folder, "write"), 0o755)
                file = files.scratch.open(mounts.check(path, "write"), ["create", "exclusive"], 0o644)
            except OSError:
                raise UnfitFile(name, "the program's own file or a mount's folder is in its way") from None
            file.write(content, 0)


def _check_name(spelling: str) -> str:
    def refuse(problem: str) -> NoReturn:
        raise UnfitFile(spelling, problem) from None

    name = spelling.removeprefix(f"{WORKSPACE}/")
    if name.startswith("/"):
        refuse(f"it is outside {WORKSPACE}")
    if name.rpartition("/")[2] in ("", "."):
        refuse("it names no file")
    try:
        parts = split(check_text(f"{WORKSPACE}/{name}"))
    except OSError as error:
        is_long = error.errno == errno.ENAMETOOLONG
        refuse("it is too long" if is_long else "it has a NUL or another character that no name can")
    if ".." in parts:
        refuse('a name may not have ".." in it')
    if len(parts) > MAX_DEPTH:
        refuse("it is nested too deeply")
    return "/".join(parts[1:])


def _folders_of(name: str) -> Iterator[str]:
    """Outermost first."""
    end = 0
    while (end := name.find("/", end + 1)) > 0:
        yield name[:end]
