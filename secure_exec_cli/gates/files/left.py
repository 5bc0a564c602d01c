"""What a snippet left in the in-memory /workspace."""

import stat
import sys
from collections.abc import Iterator
from typing import Any

from secure_exec_cli.budget import Budget
from secure_exec_cli.gates.files.scratch import Node, Scratch
from secure_exec_cli.limits import MIB, format_size
from secure_exec_cli.policy.mounts import WORKSPACE

MAX_NAME_TOTAL_BYTES = 16 * MIB  # an entry is charged for its own name, but a path repeats its folders'


def left_in(scratch: Scratch, budget: Budget) -> dict[str, Any]:
    """Fields of the result. Each content is the file's own bytes, which a later write would copy first."""
    files, links = {}, []
    for name, node in workspace_entries(scratch, budget):
        if stat.S_ISLNK(node.mode):
            links.append(name)
        elif not node.is_folder and node.given_as != name:
            files[name] = node.content
    # Whoever saves them would otherwise write one large file under thousands of names.
    if sum(map(len, files.values())) > budget.remaining("files") + budget.used("files"):
        budget.exceed("files", " with the files that it left, where each hard link counts")
    fields = {"files": dict(sorted(files.items())), "_links": tuple(sorted(links))}
    return {name: value for name, value in fields.items() if value}


def workspace_entries(scratch: Scratch, budget: Budget) -> Iterator[tuple[str, Node]]:
    """All that a listing would show below /workspace, by its name relative to that."""
    top, size = scratch.find(WORKSPACE), 0
    pending = list(reversed(top.children.items())) if top else []
    while pending:
        name, node = pending.pop()
        for last, child in reversed(node.children.items()):
            pending.append((f"{name}/{last}", child))
            if (size := size + sys.getsizeof(pending[-1][0])) > MAX_NAME_TOTAL_BYTES:
                budget.exceed(
                    "files", f": the paths in {WORKSPACE} may take {format_size(MAX_NAME_TOTAL_BYTES)}"
                )
        if node.is_listed:
            yield name, node
