"""What the gates would say of a URL or a guest path. Nothing is looked up, sent, run or changed."""

import contextlib
import os
import posixpath

from secure_exec_cli.advice.idle_gates import Explanation, new_gate, try_target
from secure_exec_cli.advice.model_disk import ModelDisk
from secure_exec_cli.errors import AccessDenied, OpError, UsageError
from secure_exec_cli.gates.files.gate import check_text
from secure_exec_cli.gates.net.messages import parse_request
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.policy.mounts import WORKSPACE, Action, is_within, normalise
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.packages import PACKAGE_FOLDER, PACKAGES_RULE
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.wording import quote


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
    if answer := explain_package_path(policy, action, path):
        return answer
    log = AccessLog()
    resolved = normalise(path if path.startswith("/") else f"{WORKSPACE}/{path}")
    denial, failure = None, ""
    with contextlib.closing(new_gate(policy, log)) as gate:
        try:
            with gate.reach(path, action) as target:
                resolved = target.checked.path
                try_target(target, action)
        except AccessDenied as error:
            denial = error.message
        except OSError as error:
            if isinstance(error, FileNotFoundError) and (
                foreseen := _denial_once_present(policy, action, resolved)
            ):
                return foreseen
            failure = f" As things stand, it would fail: {error.strerror}."
    if not (entries := log.entries()):  # the gate logs no use of what lives in memory
        return Explanation("file", action, resolved, True, None, "It is in the VM's memory, not on the host.")
    entry = entries[-1]
    reason = denial or f"It is inside this mount.{failure}"
    return Explanation("file", action, entry.target, entry.allowed, entry.rule, reason)


def explain_package_path(policy: Policy, action: Action, path: str) -> Explanation | None:
    """The gates know of packages only once they are fetched, which a review never does."""
    path = normalise(posixpath.join(WORKSPACE, path))
    mount = policy.mounts.mount_of(path)
    if (
        not policy.packages
        or not is_within(path, PACKAGE_FOLDER)
        or (mount and is_within(mount.guest, PACKAGE_FOLDER))
    ):
        return None
    reason = "It is among the files of [packages], which can be read and never written."
    return Explanation("file", action, path, action == "read", PACKAGES_RULE, reason)


def _denial_once_present(policy: Policy, action: Action, path: str) -> Explanation | None:
    """A secret's file, or a whole mount, may be absent here and present where the policy runs."""
    mount = policy.mounts.mount_of(path)
    if not mount or (action == "write" and os.path.exists(mount.host)):
        return None
    with contextlib.closing(ModelDisk(policy, os.path.realpath)) as disk:
        answer = disk.explain(action, path)
    return None if answer.allowed else answer


def _without_credentials(url: str) -> str:
    scheme, slashes, rest = url.partition("//")
    authority, slash, path = rest.partition("/")
    return scheme + slashes + authority.rpartition("@")[2] + slash + path
