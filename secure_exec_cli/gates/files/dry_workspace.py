"""Lists a dry run's uses of the in-memory /workspace whose author probably meant real files."""

import contextlib
import time
from collections.abc import Iterator

from secure_exec_cli.gates.files.left import workspace_leaves
from secure_exec_cli.gates.files.scratch import Scratch
from secure_exec_cli.ops.access import MAX_ENTRIES
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.journal import Journal
from secure_exec_cli.policy.mounts import WORKSPACE, Action, MountPolicy
from secure_exec_cli.result import GapReason


class DryWorkspace:
    def __init__(self, run: RunContext, scratch: Scratch) -> None:
        self._access = run.access
        self._journal = run.get(Journal)
        self._scratch = scratch
        self._first_write_ns: int | None = None  # what is older was given to the run
        self._missed_writes: dict[str, None] = {}

    @contextlib.contextmanager
    def watch(self, path: str, action: Action) -> Iterator[None]:
        if action == "write" and self._first_write_ns is None:
            self._first_write_ns = time.time_ns()
        try:
            yield
        except FileNotFoundError:
            if action == "read":
                self.add("missing", action, path)
            elif len(self._missed_writes) < MAX_ENTRIES:
                self._missed_writes[path] = (
                    None  # listed last, since the snippet may make its folder and retry
                )
            raise
        if action == "write":
            self._missed_writes.pop(path, None)

    def add(self, reason: GapReason, action: Action, path: str) -> None:
        self._journal.add_gap(reason, "file", action, path)
        self._access.record("file", action, path, allowed=True, rule=None)

    def close(self, mounts: MountPolicy) -> None:
        for path in self._missed_writes:
            self.add("missing", "write", path)
        if self._first_write_ns is not None:
            leaves, is_cut = workspace_leaves(self._scratch, mounts)
            for name, node in leaves.items():
                if node.changed_ns >= self._first_write_ns:
                    self.add("unsaved", "write", f"{WORKSPACE}/{name}")
                if self._access.truncated:
                    return
            self._access.truncated |= is_cut
