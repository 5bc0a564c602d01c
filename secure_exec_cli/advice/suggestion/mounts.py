"""`[[mounts]]`: the user's that were used, and one, switched off, for the files that none of them holds."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from secure_exec_cli.advice.attempts import Attempt
from secure_exec_cli.advice.risks import folder_risks
from secure_exec_cli.advice.suggestion.evidence import Evidence
from secure_exec_cli.advice.toml_text import is_text, toml
from secure_exec_cli.policy.mounts import DEVICE_FOLDER, WORKSPACE, Mount, is_scratch, is_within
from secure_exec_cli.policy.packages import PACKAGES_RULE

_MOST_APART = 3  # more folders than this under one top folder get a single mount


def mount_blocks(evidence: Evidence) -> Iterator[list[str]]:
    used = defaultdict[Mount, bool](bool)  # whether it was written to
    unmounted = []
    for attempt in _file_attempts(evidence):
        is_write = attempt.action == "write"
        if mount := evidence.policy.mounts.mount_of(attempt.target):
            is_answered = attempt.allowed or (is_write and not mount.write)
            used[mount] |= is_write and is_answered
            if not is_answered:
                evidence.left.append(attempt)
        elif _can_be_mounted(attempt, evidence):
            unmounted.append(attempt)
        elif not attempt.allowed:
            evidence.left.append(attempt)
    yield from _kept(used, evidence)
    for guest, attempts in _by_mount(unmounted).items():
        yield _new(guest, attempts, evidence)


def _file_attempts(evidence: Evidence) -> Iterator[Attempt]:
    for attempt in evidence.of_kind("file"):
        if (attempt.rule, attempt.allowed) != (PACKAGES_RULE, True):  # [packages] covers those
            yield attempt
    for gap in evidence.attempts.gaps:
        if gap.kind == "file" and gap.reason != "guessed":
            action = "write" if gap.reason == "unsaved" else gap.action
            yield Attempt("file", action, gap.target, allowed=True, rule=None)


def _kept(used: dict[Mount, bool], evidence: Evidence) -> Iterator[list[str]]:
    for mount in evidence.policy.mounts.mounts:
        # An inner mount hides or protects a part of the outer one, so it stays even if unused.
        if any(is_within(mount.guest, outer.guest) for outer in used):
            lines = ["[[mounts]]", f"host = {evidence.path(mount.host)}", f"guest = {toml(mount.guest)}"]
            if used.get(mount):
                lines.append("write = true" if mount.write else "# write = true")
            yield lines


def _can_be_mounted(attempt: Attempt, evidence: Evidence) -> bool:
    path = attempt.target
    if attempt.rule or not path.startswith("/") or not is_text(path) or is_within(path, DEVICE_FOLDER):
        return False
    if is_scratch(path) and not attempt.allowed:
        return False  # it was refused for something that no mount changes
    folder = attempt._replace(target=_folder_of(path))
    return not (
        folder.target == "/" or evidence.is_broken(folder) or evidence.credentials.are_in(folder.target)
    )


def _folder_of(path: str) -> str:
    if is_within(path, WORKSPACE):
        return WORKSPACE
    is_top_folder = posixpath.dirname(path) == "/" and not re.search(r"\.\w+$", path)
    return path if is_top_folder else posixpath.dirname(path)


def _by_mount(attempts: list[Attempt]) -> dict[str, list[Attempt]]:
    """The fewest guest folders that hold them, with none writable that need not be."""
    folders = {_folder_of(attempt.target) for attempt in attempts}
    trees = defaultdict[str, dict[str, list[Attempt]]](dict)
    for attempt in attempts:
        # A folder can be listed in a mount of its own. To make or remove it takes one of its parent.
        is_listed = attempt.action == "read" and attempt.target in folders
        folder = attempt.target if is_listed else _folder_of(attempt.target)
        trees[folder.split("/")[1]].setdefault(folder, []).append(attempt)
    mounts: dict[str, list[Attempt]] = {}
    for _, tree in sorted(trees.items()):
        tops: dict[str, list[Attempt]] = {}
        for folder, found in sorted(_with_crowds_joined(tree).items()):
            outer = (top for top in tops if is_within(folder, top) and _writes(tops[top]) >= _writes(found))
            tops.setdefault(next(outer, folder), []).extend(found)
        mounts |= tops
    return mounts


def _with_crowds_joined(tree: dict[str, list[Attempt]]) -> dict[str, list[Attempt]]:
    """Folders that are only read are joined apart from those that are written to."""
    joined = defaultdict[str, list[Attempt]](list)
    for is_written in (False, True):
        folders = [folder for folder, found in tree.items() if _writes(found) == is_written]
        common = posixpath.commonpath(folders) if len(folders) > _MOST_APART else None
        for folder in folders:
            joined[common or folder] += tree[folder]
    return joined


def _new(guest: str, attempts: list[Attempt], evidence: Evidence) -> list[str]:
    write = _writes(attempts)
    if guest == WORKSPACE:
        host, remark = (
            os.getcwd(),
            "Relative paths lead to an empty folder in memory. This is the working folder.",
        )
    elif found := _existing_folder(guest, attempts):
        host, remark = found, "host is a folder that seems to be the one that the snippet meant."
    else:
        host, remark = (
            os.getcwd() + guest,
            "host must be a folder that exists: make this one, or name another.",
        )
    risks = folder_risks(host, write=write) if _is_folder(host) else []
    if not is_within(host, os.getcwd()):
        risks.append("is outside the working folder, and only the snippet named it")
    return [
        f"## {remark}",
        *(f"## Warning: it {risk}." for risk in risks),
        "# [[mounts]]",
        f"# host = {toml(host if host == guest != WORKSPACE else os.path.relpath(host, evidence.folder))}",
        f"# guest = {toml(guest)}",
        *(["# write = true"] if write else []),
    ]


def _existing_folder(guest: str, attempts: list[Attempt]) -> str | None:
    """For /data: ./data, or /data itself, or the working folder if a file that was read is there."""
    here = os.getcwd()
    if _is_folder(here + guest):
        return here + guest
    # The snippet chose this path, so it must not lead the reader to mount /etc or a home folder.
    if _is_folder(guest) and not folder_risks(guest, write=False) and "/." not in guest:
        return guest
    read = [each.target.removeprefix(guest) for each in attempts if each.action == "read"]
    return here if any(os.path.isfile(here + path) for path in read) else None


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and os.access(path, os.R_OK | os.X_OK)


def _writes(attempts: list[Attempt]) -> bool:
    return any(attempt.action == "write" for attempt in attempts)
