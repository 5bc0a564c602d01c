"""Files that a source expects in the in-memory `/workspace`, which starts empty and is thrown away."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Generic, TypeVar

from secure_exec_cli.advice.check.verdicts import Finding, PathUse
from secure_exec_cli.policy.mounts import WORKSPACE, MountPolicy, is_within

Where = TypeVar("Where")

_CODE = "NOTE_IN_MEMORY"


class WorkspaceUses(Generic[Where]):
    """These are only notes: no gate refuses them, and another file may write what this one reads."""

    def __init__(self, mounts: MountPolicy) -> None:
        self._mounts = mounts
        self._read: dict[str, Where] = {}
        self._written: dict[str, Where] = {}
        self._changed: set[str] = set()
        self._is_complete = True

    def add(self, path: str | None, use: PathUse, where: Where, *, is_probed: bool) -> None:
        if path is None:
            self._is_complete = False
        elif not is_within(path, WORKSPACE) or self._mounts.mount_of(path) or self._mounts.is_fixed(path):
            return
        elif use == "write":
            self._written.setdefault(path, where)
        elif use == "read" and not is_probed:
            self._read.setdefault(path, where)
        elif use not in ("read", "look"):
            self._changed.add(path)

    def notes(self, entry_path: str) -> Iterator[tuple[Where, Finding]]:
        """Of files that are only read or only written. A computed path could be any of them."""
        if not self._is_complete:
            return
        for path, where in self._read.items():
            is_made = not self._changed.isdisjoint([path, *map(str, PurePosixPath(path).parents)])
            if path not in self._written and path != entry_path and not is_made:
                cure = "To read a file of the host, pass --mount with the file or its folder"
                yield where, Finding(_CODE, f"{path} is in memory, where nothing here writes it. {cure}")
        for path, where in self._written.items():
            if path not in self._read and path not in self._changed:
                cure = "To keep it, pass --save-files DIR or --mount DIR:rw"
                yield (
                    where,
                    Finding(_CODE, f"{path} is written to memory, and lost when the run ends. {cure}"),
                )
