"""The grants of a policy that may give more than its author meant, and why."""

import os
import re
from collections.abc import Iterator

from secure_exec_cli.advice.describe import PolicySource, to_policy
from secure_exec_cli.packages.pins import lock_fault
from secure_exec_cli.policy.addresses import is_address, is_local, is_public
from secure_exec_cli.policy.mounts import FileMount, is_within
from secure_exec_cli.policy.network_rules import NetworkRule
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.policy.raised_limits import raised_limits
from secure_exec_cli.wording import quote

UNCONFINED_RISK = "removes the commands' confined process, so only WebAssembly keeps a snippet in"

_CREDENTIAL_NAME = (
    r"(?i)token|secret|passw|passphrase|credential|apikey|cookie"
    r"|(^|_)(keys?|auth|authorization|pass|pat|jwt|dsn)($|_)|_pwd$|(database|db|redis|mongo\w*|webhook)_ur[il]"
)
_HOME_PARENTS = ("/home", "/Users")
_SYSTEM_FOLDERS = ("/etc", "/proc", "/sys", "/dev", "/usr", "/var", "/run", "/opt", "/tmp")
_CREDENTIAL_ENTRIES = (".ssh", ".aws", ".gnupg", ".kube", ".docker", ".env", ".netrc", ".npmrc", ".pypirc")
_RUN_BY_HOST = (".git", ".github", ".venv", "venv", "node_modules")
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "fish", "xargs")


def policy_warnings(policy: PolicySource) -> list[str]:
    """The grants that deserve a second look, each starting with its key."""
    policy = to_policy("policy", policy)
    parts = (_limits, _runtime, _network, _variables, _folders, _packages, _programs)
    return list(dict.fromkeys(warning for part in parts for warning in part(policy)))


def _limits(policy: Policy) -> Iterator[str]:
    for key, _, value in raised_limits(Policy(), policy):
        if value is None:
            yield f"limits.{key}: the limit is lifted, so a snippet can use any amount"


def _runtime(policy: Policy) -> Iterator[str]:
    if policy.isolation == "none":
        yield f'runtime.isolation: "none" {UNCONFINED_RISK}'


def _network(policy: Policy) -> Iterator[str]:
    hosts = {f"secrets.{secret.name}.hosts": secret.hosts for secret in policy.secrets}
    for key, rules in {"network.allow": policy.network.allow, **hosts}.items():
        yield from (f"{key}: {quote(rule.text)} {risk}" for rule in rules for risk in _of_rule(rule))
    if ca_file := policy.network.ca_file:
        yield f"network.ca_file: the authorities in {quote(ca_file)} can vouch for any allowed host"
    if proxy := policy.network.proxy:
        yield (
            f"network.proxy: {quote(proxy.origin)} can read plain http, and it resolves names itself,"
            " so only it can keep them from private or denied addresses"
        )


def _variables(policy: Policy) -> Iterator[str]:
    variables = policy._entries("env")
    fixed = {name for name, value in variables if value is not None}
    for name, value in dict(variables).items():
        if is_credential_name(name):
            key = "env.pass" if value is None else "env.set"
            yield f"{key}: {quote(name)} looks like a credential, and the snippet can read it. Use [secrets]"
        if value is None and name in fixed:
            yield f"env.pass: where the host lacks {quote(name)}, a base's value applies, which is not shown"


def _folders(policy: Policy) -> Iterator[str]:
    for mount in policy.mounts.mounts:
        power = "change it" if isinstance(mount, FileMount) else "change or delete its files"
        found = [f"is writable: a snippet can {power}"] if mount.write else []
        found += folder_risks(mount.host, write=mount.write)
        yield from (f"mounts: {quote(mount.guest)}, from {quote(mount.host)}, {risk}" for risk in found)
    for root in policy.module_roots:
        yield from (f"modules.roots: {quote(root.path)} {risk}" for risk in _of_breadth(root.path))


def _packages(policy: Policy) -> Iterator[str]:
    if (packages := policy._packages) is None:
        return
    if fault := lock_fault(packages):
        yield f"packages: no run can start. {fault}"
    elif packages.lock is None:
        for spec in packages.declared:
            if not spec.is_exact:
                yield f"packages: {quote(spec.text)} can differ by machine. Pin it with secure-exec install"


def _programs(policy: Policy) -> Iterator[str]:
    for function in policy.functions:
        program, *arguments = function.command.argv
        if os.path.basename(program) in _SHELLS and not arguments:
            yield f"{function.key}.command: {quote(program)} runs its input, which the snippet writes"
    for server in policy.mcp:
        if any(not pattern.strip("*") for pattern in server.tools):
            yield f'{server.key}.tools: "*" allows every tool, and those that the server adds later'
    for tool in policy.tools:
        if os.path.exists(tool.wasm) and os.stat(tool.wasm).st_mode & 0o002:
            yield f"{tool.key}.wasm: {quote(tool.wasm)} can be changed by every user of this machine"


def _of_rule(rule: NetworkRule) -> Iterator[str]:
    if rule.subdomains:
        yield "is a wildcard: it covers every subdomain, whoever runs it"
    elif is_local(rule.host):
        yield "is loopback: it reaches a service on this machine"
    elif is_address(rule.host) and not is_public(rule.host):
        yield "is a private address: it reaches inside your network"
    if re.search(r"/(?::\w+|\{\w+\})(?:/|$)", rule.text):
        yield 'has a placeholder in its path, which matches only itself. Write "*" for any one segment'
    if rule.private:
        yield "has private = true: it may resolve to this machine or to your own network"


def is_credential_name(name: str) -> bool:
    return bool(re.search(_CREDENTIAL_NAME, name))


def folder_risks(path: str, *, write: bool) -> list[str]:
    """Why mounting the host folder `path` deserves a second look. Each completes "it ..."."""
    return [*_of_breadth(path), *_of_contents(path, write=write)]


def _of_breadth(path: str) -> Iterator[str]:
    """Whether the host folder `path` holds far more than one job needs."""
    real = os.path.realpath(path)
    homes = (os.path.realpath(os.path.expanduser("~")), "/root", *_HOME_PARENTS)
    if real == "/":
        yield "is the whole file system"
    elif any(is_within(home, real) for home in homes) or os.path.dirname(real) in _HOME_PARENTS:
        yield "covers a home folder, with its keys and tokens"
    elif real in map(os.path.realpath, _SYSTEM_FOLDERS) or is_within(real, "/proc"):
        yield "is a system folder"


def _of_contents(path: str, *, write: bool) -> Iterator[str]:
    """What well-known entries the host folder `path` holds at its top, or lies inside."""
    real = os.path.realpath(path)

    def found(names: tuple[str, ...]) -> str:
        parts = real.split("/")
        return ", ".join(name for name in names if name in parts or os.path.lexists(f"{real}/{name}"))

    if names := found(_CREDENTIAL_ENTRIES):
        yield f"covers {names}, where credentials are kept"
    if found((".git",)):
        yield "covers .git, with the whole history and any token in its config"
    if write and (names := found(_RUN_BY_HOST)):
        yield f"can change {names}, and so the code that the host later runs"
