"""What a snippet left in the in-memory /workspace.

Links and nested folders can make a list of it far larger than what the run was charged for. The list is
then cut, and says so.
"""

import stat
import sys
from typing import Any

from secure_exec_cli.budget import Budget
from secure_exec_cli.gates.files.scratch import Node, Scratch
from secure_exec_cli.limits import MIB
from secure_exec_cli.policy.mounts import WORKSPACE, MountPolicy

MAX_NAME_TOTAL_BYTES = 16 * MIB


def left_in(scratch: Scratch, mounts: MountPolicy, budget: Budget) -> dict[str, Any]:
    """Fields of the result. Each content is the file's own bytes, which a later write would copy first."""
    leaves, is_cut = workspace_leaves(scratch, mounts)
    files, modes, seen = {}, {}, set()
    room = budget.remaining("files") + budget.used("files")
    for name, node in sorted(leaves.items()):
        if node.given_as == name:
            continue
        if stat.S_ISREG(node.mode):
            if node in seen and node.size > room:  # or one large file could be saved under thousands of names
                is_cut = True
                continue
            seen.add(node)
            files[name], room = node.content, room - node.size
        modes[name] = node.mode
    fields = {"files": files, "files_truncated": is_cut, "_left_modes": modes}
    return {name: value for name, value in fields.items() if value}


def workspace_leaves(scratch: Scratch, mounts: MountPolicy) -> tuple[dict[str, Node], bool]:
    """Its files, links and empty folders, by their names in /workspace, and whether some are left out."""
    top = scratch.find(WORKSPACE)
    leaves, size, is_cut = {}, 0, False
    pending = list(reversed(top.children.items())) if top else []
    while pending:
        name, node = pending.pop()
        for last, child in reversed(node.children.items()):
            if is_cut := is_cut or size > MAX_NAME_TOTAL_BYTES:
                break
            pending.append((f"{name}/{last}", child))
            size += sys.getsizeof(pending[-1][0])
        if node.is_listed and not node.children and not mounts.is_fixed(f"{WORKSPACE}/{name}"):
            leaves[name] = node
    return leaves, is_cut
