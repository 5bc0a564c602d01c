"""What the gates would say of the targets that a source names. `None` is what only a run can tell."""

import os
import posixpath
import re
from typing import Literal, NamedTuple

from secure_exec_cli.advice.explain import explain_path
from secure_exec_cli.gates.files.gate import check_text
from secure_exec_cli.policy.mounts import WORKSPACE, Action, FileMount, MountPolicy, normalise
from secure_exec_cli.policy.network import NetworkPolicy
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.path_denials import describe_denied_path
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.policy.tool_denials import describe_denied_tool
from secure_exec_cli.policy.urls import MAX_URL_CHARS, Url, parse_url

# "read" and "write" open the file, "look" and "change" do not, and "ensure" makes a folder if need be.
PathUse = Literal["read", "write", "read or write", "look", "change", "ensure"]

DENIED = "ERR_ACCESS_DENIED"

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_LONGEST_METHOD = 64
_HTTP = re.compile(r"[\0- ]*https?:", re.IGNORECASE)
_TRY_IT = "use run --dry-run to see if the policy allows it"


class Finding(NamedTuple):
    code: str
    message: str


def has_literal_path(url: str, is_whole: bool) -> bool:
    """Whatever is added to a path can climb out of it with `..`, until a query or a fragment has begun."""
    return is_whole or "?" in url or "#" in url


def judge_request(network: NetworkPolicy, url: str, is_whole: bool, method: str | None) -> Finding | None:
    """Unless `is_whole`, `url` is empty or reaches past its origin. A denial holds however it goes on."""
    computed = Finding("NOTE_COMPUTED_URL", f"This request's URL is computed: {_TRY_IT}")
    if not (url or is_whole) or len(url) > MAX_URL_CHARS:
        return computed
    if not _HTTP.match(url):
        return None
    is_literal = has_literal_path(url, is_whole)
    try:
        parsed = parse_url(url)
    except ValueError as error:
        return Finding("ERR_INVALID_URL", f"No request can be sent to this URL: {error}")
    named = (each for rule in network.allow for each in rule.methods or ())
    methods = [method[:_LONGEST_METHOD].upper()] if method else [*_METHODS, *named]
    if not is_literal:
        network, parsed = _for_any_path(network), parsed._replace(path=parsed.path.rpartition("/")[0] + "/")
    denials = [_denial(network, each, parsed) for each in methods]
    if all(denials):
        return Finding(DENIED, denials[0])
    if not is_literal:
        return computed
    return (
        computed._replace(message=f"This request's method is computed: {_TRY_IT}") if any(denials) else None
    )


def guest_path(text: str) -> str | None:
    """None for what is no path at all, which fails in a run before any policy is asked."""
    try:
        return normalise(posixpath.join(WORKSPACE, check_text(text)))
    except OSError:
        return None


def judge_path(policy: Policy, path: str | None, use: PathUse) -> Finding | None:
    if path is None:
        return Finding("NOTE_COMPUTED_PATH", f"This path is computed: {_TRY_IT}")
    if use == "read or write":
        flags = Finding("NOTE_COMPUTED_PATH", f"The flags that open this file are computed: {_TRY_IT}")
        return judge_path(policy, path, "read") or (flags if judge_path(policy, path, "write") else None)
    action: Action = "read" if use in ("read", "look") else "write"
    verdict = policy.mounts.decide(path, action)
    if not verdict.allowed:
        is_harmless = use == "ensure" and _may_be_folder(policy.mounts, path)
        return None if is_harmless else Finding(DENIED, describe_denied_path(action, path, verdict.reason))
    if verdict.rule and use in ("read", "write") and os.path.exists(verdict.rule.host):
        on_disk = explain_path(policy, action, path)  # which knows of links, secrets and protected files
        return None if on_disk.allowed else Finding(DENIED, on_disk.reason)
    return None


def judge_program(policy: Policy, name: str | None) -> Finding | None:
    if name is None:
        return Finding("NOTE_COMPUTED_PROGRAM", f"This program's name is computed: {_TRY_IT}")
    is_granted = any(tool.name == name for tool in policy.tools)
    return None if is_granted else Finding(DENIED, describe_denied_tool(name))


def _for_any_path(network: NetworkPolicy) -> NetworkPolicy:
    """It denies a request only if `network` denies every path of its origin."""
    return network._replace(
        allow=tuple(rule._replace(path="", pattern=(), exact=False) for rule in network.allow),
        deny=tuple(rule for rule in network.deny if not rule.path and not rule.exact),
    )


def _denial(network: NetworkPolicy, method: str, url: Url) -> str:
    try:
        checked = network.check_url(method, url)
        if url.is_address:
            network.check_addresses(checked, [url.host])
    except NetworkDenied as denied:
        return denied.message
    return ""


def _may_be_folder(mounts: MountPolicy, path: str) -> bool:
    mount = mounts.mount_of(path)
    if isinstance(mount, FileMount):
        return False
    if mount is None or mounts.is_fixed(path):
        return mounts.is_fixed(path)
    return not os.path.exists(mount.host) or os.path.isdir(mount.host + path.removeprefix(mount.guest))
