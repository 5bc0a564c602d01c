"""What the gates would say of a URL or a guest path. Nothing is looked up, sent, run or written."""

import contextlib
import stat
from typing import NamedTuple

from secure_exec_cli.errors import AccessDenied, OpError, UsageError
from secure_exec_cli.gates.files.gate import PathGate, Target, check_text
from secure_exec_cli.gates.files.mounted import Mounted
from secure_exec_cli.gates.files.scratch import Scratch
from secure_exec_cli.gates.files.volume import FileQuota
from secure_exec_cli.gates.net.messages import parse_request
from secure_exec_cli.limits import Budget, Limits
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.mounts import WORKSPACE, Action, normalise
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import AccessKind
from secure_exec_cli.wording import quote


class Explanation(NamedTuple):
    """The entry that a run would have in its access log, and the reason in words."""

    kind: AccessKind
    action: str
    target: str
    allowed: bool
    rule: str | None
    reason: str


def explain_url(policy: Policy, method: str, text: str) -> Explanation:
    try:
        url = parse_request(method, text, [], None, "follow", False).url
    except OpError as refusal:
        return Explanation("net", method, _without_credentials(text), False, None, refusal.message)
    try:
        rule = policy.network.check_url(method, url).rule
    except NetworkDenied as denial:
        return Explanation("net", method, url.href, False, denial.rule, denial.message)
    reasons = ["It matches this rule of network.allow."]
    if not url.is_address:
        if not rule.private:
            kind = "loopback or public" if url.host == "localhost" else "public"
            reasons.append(f"The name must also resolve to {kind} addresses only.")
        if any(denier.block for denier in policy.network.deny):
            reasons.append("Its addresses must not match network.deny.")
    if proxy := policy.network.proxy_for(url):
        reasons.append(f"It goes through the proxy {proxy.origin}.")
        if not url.is_address:
            reasons.append("Addresses are checked only if this machine can resolve the name too.")
    if names := [secret.name for secret in policy.secrets if secret.rule_for(method, url, policy.network)]:
        reasons.append(f"Secrets that it may carry: {', '.join(names)}.")
    return Explanation("net", method, url.href, True, rule.text, " ".join(reasons))


def explain_path(policy: Policy, action: Action, path: str) -> Explanation:
    """Links and protected files count as they are on disk now."""
    try:
        path = check_text(path)
    except OSError as error:
        raise UsageError(f"{quote(path)} is not a path: {error.strerror}") from None
    log = AccessLog()
    resolved = normalise(path if path.startswith("/") else f"{WORKSPACE}/{path}")
    denial, failure = None, ""
    with contextlib.closing(_new_gate(policy, log)) as gate:
        try:
            with gate.reach(path, action) as target:
                resolved = target.checked.path
                _try(target, action)
        except AccessDenied as error:
            denial = error.message
        except OSError as error:
            failure = f" As things stand, it would fail: {error.strerror}."
    if not (entries := log.entries()):  # the gate logs no use of what lives in memory
        return Explanation("file", action, resolved, True, None, "It is in the VM's memory, not on the host.")
    entry = entries[-1]
    reason = denial or f"It is inside this mount.{failure}"
    return Explanation("file", action, entry.target, entry.allowed, entry.rule, reason)


def _new_gate(policy: Policy, log: AccessLog) -> PathGate:
    run = RunContext(policy, Budget(Limits(timeout=None, cpu=None)), log, is_dry=True)
    quota = FileQuota(run.budget)
    scratch = Scratch(quota)
    for folder in policy.mounts.fixed_folders():
        scratch.provide(folder, stat.S_IFDIR | 0o755)
    return PathGate(run, scratch, quota)


def _try(target: Target, action: Action) -> None:
    if isinstance(target.volume, Mounted):
        if action == "read":
            target.volume.open(target.checked, ["read"], 0).close()
        else:
            target.volume.check_write(target.checked)


def _without_credentials(url: str) -> str:
    scheme, slashes, rest = url.partition("//")
    authority, slash, path = rest.partition("/")
    return scheme + slashes + authority.rpartition("@")[2] + slash + path
