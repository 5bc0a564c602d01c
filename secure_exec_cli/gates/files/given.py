"""The files that a caller puts in the in-memory /workspace before a run starts."""

import errno
from collections.abc import Iterator, Mapping
from typing import NoReturn

from secure_exec_cli.arguments import check_text_path, refuse
from secure_exec_cli.errors import UsageError
from secure_exec_cli.gates.files.confined import MAX_DEPTH, split
from secure_exec_cli.gates.files.file_system import FileSystem
from secure_exec_cli.gates.files.gate import check_text
from secure_exec_cli.gates.files.scratch import Scratch
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.mounts import WORKSPACE, MountPolicy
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
        for name in self:  # first, so that a session gets all of them or none
            run.budget.check()
            _check_place(name, mounts, files.scratch)
        for name, content in self.items():
            run.budget.check()
            files.quota.charge_bytes(len(content))
            for folder in _folders_of(name):
                if not files.scratch.find(folder := f"{WORKSPACE}/{folder}"):
                    files.scratch.make_folder(mounts.check(folder, "write"), 0o755)
            path = mounts.check(f"{WORKSPACE}/{name}", "write")
            if files.scratch.find(path.path):  # from an earlier call of the session
                files.scratch.remove(path, folder=False)
            file = files.scratch.open(path, ["create", "exclusive"], 0o644)
            file.content, file.given_as = content, name


def read_given_files(given: object) -> GivenFiles:
    """From the `files` option of a run."""
    if not isinstance(given, Mapping):
        refuse("files", "a mapping of names to bytes or text", given)
    contents = {}
    for spelling, content in given.items():
        name = check_text_path("each name in files", spelling)
        if not isinstance(content, str | bytes | bytearray | memoryview):
            refuse(f"files[{quote(name)}]", "bytes or text", content)
        if name in contents:
            raise UnfitFile(name, "another of its names is the same file")
        contents[name] = content.encode(errors="replace") if isinstance(content, str) else bytes(content)
    return GivenFiles.of(contents)


def _check_place(name: str, mounts: MountPolicy, scratch: Scratch) -> None:
    path = f"{WORKSPACE}/{name}"
    if mount := mounts.mount_of(path):
        raise UnfitFile(name, f"the mount {mount.guest} covers it, and these files stay in memory")
    try:
        node = scratch.find(path)
    except FileNotFoundError:
        return
    except NotADirectoryError:
        raise UnfitFile(name, "a file or a link is in its way") from None
    if node and (node.is_folder or not node.is_listed):
        raise UnfitFile(name, "the program's own file, a folder or a mount is in its way")


def _check_name(spelling: str) -> str:
    def reject(problem: str) -> NoReturn:
        raise UnfitFile(spelling, problem) from None

    name = spelling.removeprefix(f"{WORKSPACE}/")
    if name.startswith("/"):
        reject(f"it is outside {WORKSPACE}")
    if name.rpartition("/")[2] in ("", "."):
        reject("it names no file")
    try:
        parts = split(check_text(f"{WORKSPACE}/{name}"))
    except OSError as error:
        is_long = error.errno == errno.ENAMETOOLONG
        reject("it is too long" if is_long else "it has a NUL or another character that no name can")
    if ".." in parts:
        reject('a name may not have ".." in it')
    if len(parts) > MAX_DEPTH:
        reject("it is nested too deeply")
    return "/".join(parts[1:])


def _folders_of(name: str) -> Iterator[str]:
    """Outermost first."""
    end = 0
    while (end := name.find("/", end + 1)) > 0:
        yield name[:end]
