"""Comparing two policies by their meaning. It is sound: what cannot be shown harmless is a widening."""

import os
from collections.abc import Callable, Iterator

from secure_exec_cli.advice.describe import PolicySource, to_policy
from secure_exec_cli.advice.diff import files, grants, network, packages
from secure_exec_cli.advice.diff.changes import Gain, PolicyChange, PolicyDiff, shown_path
from secure_exec_cli.advice.verdicts import Gates
from secure_exec_cli.arguments import check_text_path
from secure_exec_cli.policy.load.draft import is_stream
from secure_exec_cli.policy.policy import Policy

# Every section that grants something. Each runs both ways: a gain of the old policy is a narrowing.
GAINS: dict[str, Callable[[Gates, Gates], Iterator[Gain]]] = {
    "network": network.network_gains,
    "secrets": network.secret_gains,
    "mounts": files.mount_gains,
    "modules": files.module_gains,
    "packages": packages.package_gains,
    "env": grants.variable_gains,
    "functions": grants.function_gains,
    "mcp": grants.server_gains,
    "tools": grants.tool_gains,
    "limits": grants.limit_gains,
    "runtime": grants.runtime_gains,
}


def diff_policies(old: PolicySource, new: PolicySource) -> PolicyDiff:
    """What `new` allows that `old` does not, and the reverse. Each is a `Policy` or the path of a file."""
    return compare(*load_pair(old, new))


def load_pair(old: PolicySource, new: PolicySource) -> tuple[Policy, Policy]:
    """Two files are read as versions of one, so that a relative path means the same in both."""
    if isinstance(old, Policy):
        return old, to_policy("new", new)
    old_path = check_text_path("old", old)
    if isinstance(new, Policy):
        return Policy._load_as(old_path, new.files[0] if new.files else old_path, shared=new.files), new
    if not is_stream(new_path := check_text_path("new", new)):
        policy = to_policy("new", new_path)
        return Policy._load_as(old_path, new_path, shared=policy.files), policy
    if not is_stream(old_path):
        return to_policy("old", old_path), Policy._load_as(new_path, os.path.realpath(old_path))
    return Policy._load_as(old_path, "policy.toml"), Policy._load_as(new_path, "policy.toml")


def compare(old: Policy, new: Policy) -> PolicyDiff:
    with Gates(old, os.path.realpath) as before, Gates(new, os.path.realpath) as after:
        widenings = [gain.as_widening() for gains in GAINS.values() for gain in gains(before, after)]
        narrowings = [gain.as_narrowing() for gains in GAINS.values() for gain in gains(after, before)]
    notes = (*_notes(old, new), *packages.lock_notes(new), *network.idle_denials(old, new, widenings))
    return PolicyDiff(widenings=tuple(widenings), narrowings=tuple(filter(None, narrowings)), notes=notes)


def _notes(old: Policy, new: Policy) -> Iterator[PolicyChange]:
    """What allows nothing more, and still deserves a reviewer's look."""
    kept = {(test.expected, test.probe) for test in new._entries("tests")}
    for expected, probe in dict.fromkeys((test.expected, test.probe) for test in old._entries("tests")):
        if expected == "deny" and (expected, probe) not in kept:
            yield PolicyChange(key="tests", summary="a deny test is removed", detail=probe.text)
    descriptions = {function.key: function.description for function in old.functions}
    for function in new.functions:
        if descriptions.get(function.key, function.description) != function.description:
            summary = "the description that an agent reads is changed"
            yield PolicyChange(
                key=f"{function.key}.description", summary=summary, detail=function.description
            )
    for path in old.files[1:]:
        if path in new.files[1:]:
            summary = "both read this one file, so no change to it shows"
            yield PolicyChange(key="extends", summary=summary, detail=shown_path(path))
