"""The scratch files of a session, between its calls."""

import copy
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from secure_exec_cli.gates.files.file_system import FileSystem
from secure_exec_cli.gates.files.open_files import OpenFile
from secure_exec_cli.gates.files.scratch import DraftNode, Node


class KeptFiles(NamedTuple):
    root: Node
    next_inode: int
    entries: int
    held_bytes: int
    working_folder: str
    umask: int
    open_files: dict[int, OpenFile]
    lowest_descriptor: int

    @classmethod
    def take_from(cls, files: FileSystem, earlier: "KeptFiles | None") -> "KeptFiles":
        """Each call may write as much as the `files` limit, so what they leave in all is held to it too."""
        root, files.scratch.root = files.scratch.root, Node(0, 0)
        open_files, lowest = files.descriptors.in_scratch()
        entries, budget = files.quota.entries, files.run.budget
        if budget.used("files") or entries != (earlier.entries if earlier else 0):
            nodes = list(_nodes(root, open_files))
            entries = min(entries, len(nodes))
            if sum(node.size for node in nodes if node.is_listed) > (
                budget.remaining("files") + budget.used("files")
            ):
                budget.exceed("files", " with the scratch files of its session")
        inode, held = next(files.scratch.inodes), files.quota.held_bytes
        return cls(root, inode, entries, held, files.gate.working_folder, files.umask, open_files, lowest)

    def give_to(self, files: FileSystem) -> None:
        files.scratch.root, files.scratch.inodes = self.root, itertools.count(self.next_inode)
        files.quota.entries = self.entries
        files.quota.hold(self.held_bytes)
        files.gate.working_folder, files.umask = self.working_folder, self.umask
        for file in self.open_files.values():
            if isinstance(file.node, DraftNode):
                file.node.volume = files.scratch
        files.descriptors.reopen(self.open_files, self.lowest_descriptor, files.quota)

    def fork(self) -> "KeptFiles":
        twins = {node: copy.copy(node) for node in _nodes(self.root, self.open_files)}
        for node, twin in twins.items():
            twin.content = node.content
            twin.children = {name: twins[child] for name, child in twin.children.items()}
        open_files = {
            number: file._replace(node=twins[file.node]) for number, file in self.open_files.items()
        }
        return self._replace(root=twins[self.root], open_files=open_files)


def _nodes(root: Node, open_files: dict[int, OpenFile]) -> Iterator[Node]:
    """Each once, however many links it has. An open file may have none."""
    seen, pending = set(), [root, *(file.node for file in open_files.values())]
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            pending += node.children.values()
            yield node
