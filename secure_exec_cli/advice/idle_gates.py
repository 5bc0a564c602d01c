"""Asking a gate while no snippet runs."""

import stat
from typing import NamedTuple

from secure_exec_cli.budget import Budget
from secure_exec_cli.gates.files.gate import PathGate, Target
from secure_exec_cli.gates.files.mounted import Mounted
from secure_exec_cli.gates.files.scratch import Scratch
from secure_exec_cli.gates.files.volume import FileQuota
from secure_exec_cli.isolation.in_process import IN_PROCESS
from secure_exec_cli.limits import Limits
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.mounts import Action
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import AccessKind


class Explanation(NamedTuple):
    """The entry that a run would have in its access log, and the reason in words."""

    kind: AccessKind
    action: str
    target: str
    allowed: bool
    rule: str | None
    reason: str


def idle_run(policy: Policy, log: AccessLog) -> RunContext:
    """What a gate needs to be asked, with no snippet."""
    return RunContext(policy, Budget(Limits(timeout=None, cpu=None)), IN_PROCESS, log, is_dry=True)


def new_gate(policy: Policy, log: AccessLog) -> PathGate:
    run = idle_run(policy, log)
    quota = FileQuota(run.budget)
    scratch = Scratch(quota)
    for folder in policy.mounts.fixed_folders():
        scratch.provide(folder, stat.S_IFDIR | 0o755)
    return PathGate(run, scratch, quota)


def try_target(target: Target, action: Action) -> None:
    if isinstance(target.volume, Mounted):
        if action == "read":
            target.volume.open(target.checked, ["read"], 0).close()
        else:
            target.volume.check_write(target.checked)
