"""A policy that allows what a dry run attempted, as commented TOML.

A line that starts with `## ` is a remark, and one that starts with `# ` is a grant that is switched off.
The snippet chose the targets, so its text appears only through `toml`.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator

from secure_exec_cli.advice.attempts import Attempt, Attempts
from secure_exec_cli.advice.describe import effective_document
from secure_exec_cli.advice.toml_text import array, is_text, section, toml, toml_path
from secure_exec_cli.errors import PolicyError
from secure_exec_cli.policy.addresses import is_local, is_public
from secure_exec_cli.policy.commands import CommandFunction, McpServer
from secure_exec_cli.policy.grants import PROGRAM_NAME, tool_key
from secure_exec_cli.policy.load.network_rules import parse_method, parse_rule
from secure_exec_cli.policy.load.sections import commands
from secure_exec_cli.policy.mounts import DEVICE_FOLDER, Mount, is_within
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.policy.url_paths import RequestPath
from secure_exec_cli.policy.urls import Url, parse_url

_HEADER = (
    "## Suggested by a dry run. The snippet chose these targets: read each before you use this file.",
    "## Risky grants are switched off. To switch one on, remove the # and the space that start its lines.",
)
_PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".home.arpa")
_LONGEST_PREFIX = 1000  # under the length at which the log cuts a target

Lines = Iterator[str]


def write_suggestion(
    policy: Policy,
    attempts: Attempts,
    folder: str,
    snippet_folder: str,
    literal_urls: frozenset[str] = frozenset(),
) -> str:
    """The text of a policy file that is to be kept in `folder`."""
    draft = _Draft(policy, attempts.counts, folder)
    blocks = [
        [*_HEADER, *(f"## {caveat}" for caveat in _caveats(attempts)), "version = 1"],
        section("limits", _limits(policy)),
        section("network", draft.network()),
        *draft.secrets(),
        section("env", draft.variables()),
        section("modules", draft.modules(snippet_folder)),
        *draft.kept_mounts(),
        *draft.new_mounts(),
        *draft.functions(),
        *draft.servers(),
        *draft.tools(),
        draft.leftovers(),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


class _Draft:
    """Each method writes one part, and takes the entries that it has dealt with off the list."""

    def __init__(self, policy: Policy, access: Iterable[Attempt], folder: str) -> None:
        self._policy = policy
        self._folder = folder
        self._left = dict(enumerate(access))

    def network(self) -> Lines:
        network = self._policy.network
        kept, methods = set(), dict[tuple[str, str], set[str]]()
        for index, entry in self._entries("net"):
            if entry.allowed:
                kept.add(entry.rule)
            elif entry.rule is None and (prefix := _prefix(entry)):
                methods.setdefault(prefix, set()).add(entry.action.upper())
            else:
                continue
            del self._left[index]
        allow = [f"  {toml(rule.as_written())}," for rule in network.allow if rule.text in kept]
        for (origin, path), used in sorted(methods.items()):
            allow += _network_grant(parse_url(origin), {"url": origin + path, "methods": sorted(used)})
        yield from array("allow", allow)
        yield from array("deny", [f"  {toml(rule.as_written())}," for rule in network.deny])
        if network.ca_file and allow:
            yield f"ca_file = {self._path(network.ca_file)}"
        if network.proxy:
            yield f"proxy = {toml(network.proxy.origin)}"

    def secrets(self) -> Iterator[list[str]]:
        """No host is ever added to a secret: a denied attempt stays among the leftovers."""
        for secret in self._policy.secrets:
            uses = [
                (index, entry)
                for index, entry in (*self._entries("secret"), *self._entries("env"))
                if entry.target == secret.name
            ]
            for index, entry in uses:
                if entry.allowed:
                    del self._left[index]
            if secret.from_file:  # kept even if unused, or a mount could show the file
                source = f"from_file = {self._path(secret.from_file)}"
            elif uses or any(map(_shows_processes, self._policy.mounts.mounts)):
                source = f"from_env = {toml(secret.from_env)}"
            else:
                continue
            hosts = toml([rule.as_written() for rule in secret.hosts])
            yield [f"[secrets.{secret.name}]", source, f"hosts = {hosts}"]

    def variables(self) -> Lines:
        granted = self._policy._get("env")
        hidden = {secret.from_env for secret in self._policy.secrets}
        passed, fixed = [], {}
        for index, entry in self._entries("env"):
            values = [value for name, value in granted if name == entry.target]
            if entry.target not in os.environ:  # then an earlier value applied, if there is one
                values = [value for value in values if value is not None] or values
            if values and values[-1] is not None:
                fixed[entry.target] = values[-1]
            elif values:
                passed.append(f"  {toml(entry.target)},")
            elif not entry.allowed and entry.target not in hidden and _is_variable(entry.target):
                passed.append(f"#   {toml(entry.target)},")
            elif not entry.allowed:
                continue
            del self._left[index]
        yield from array("pass", passed)
        if fixed:
            yield f"set = {toml(fixed)}"

    def modules(self, snippet_folder: str) -> Lines:
        entries = self._entries("module")
        roots = [f"  {self._path(root.path)}," for root in self._policy.module_roots if entries]
        for index, entry in entries:
            if entry.allowed or not self._policy.module_roots:
                del self._left[index]
        if entries and not roots:
            roots = [f"  ## To import {toml(entry.target)}" for _, entry in entries]
            roots.append(f"#   {self._path(snippet_folder)},")
        yield from array("roots", roots)

    def kept_mounts(self) -> Iterator[list[str]]:
        mounts = self._policy.mounts
        actions: dict[Mount, set[str]] = {}
        for index, entry in self._entries("file"):
            if mount := mounts.mount_of(entry.target):
                actions.setdefault(mount, set())
                if entry.allowed or (entry.action == "write" and not mount.write):
                    actions[mount].add(entry.action)
                    del self._left[index]
        for mount in mounts.mounts:
            # An inner mount hides or protects a part of the outer one, so it stays even if unused.
            if any(is_within(mount.guest, used.guest) for used in actions):
                lines = ["[[mounts]]", f"host = {self._path(mount.host)}", f"guest = {toml(mount.guest)}"]
                if "write" in actions.get(mount, ()):
                    lines.append("write = true" if mount.write else "# write = true")
                yield lines

    def new_mounts(self) -> Iterator[list[str]]:
        writes: dict[str, bool] = {}
        for index, entry in self._entries("file"):
            path = entry.target
            if entry.rule is None and path != "/" and not is_within(path, DEVICE_FOLDER) and is_text(path):
                guest = path if posixpath.dirname(path) == "/" else posixpath.dirname(path)
                writes[guest] = writes.get(guest, False) or entry.action == "write"
                del self._left[index]
        for guest, write in sorted(writes.items()):
            if not any(is_within(guest, top) and top != guest and writes[top] >= write for top in writes):
                yield [
                    "## host must be a folder that exists: make this one, or name another.",
                    "# [[mounts]]",
                    f"# host = {toml('.' + guest)}",
                    f"# guest = {toml(guest)}",
                    *(["# write = true"] if write else []),
                ]

    def functions(self) -> Iterator[list[str]]:
        for function in self._policy.functions:
            if self._take_allowed(f"{function.collection}.{function.name}"):
                yield self._program(function)

    def servers(self) -> Iterator[list[str]]:
        """Only the tools that were used stay. A denied one stays among the leftovers."""
        for server in self._policy.mcp:
            prefix = f"{server.name}."
            called = {entry.target for entry in self._left.values() if entry.target.startswith(prefix)}
            if used := [
                target.removeprefix(prefix) for target in sorted(called) if self._take_allowed(target)
            ]:
                yield self._program(server._replace(tools=tuple(used)))

    def tools(self) -> Iterator[list[str]]:
        modules = {tool.name: tool.wasm for tool in self._policy.tools}
        for index, entry in self._entries("tool"):
            if entry.target in modules:
                yield [f"[{tool_key(entry.target)}]", f"wasm = {self._path(modules[entry.target])}"]
            elif re.fullmatch(PROGRAM_NAME, entry.target):
                yield [
                    "## wasm must be a WASI build of this program. No host program can run as a tool.",
                    f"# [{tool_key(entry.target)}]",
                    f"# wasm = {toml(entry.target + '.wasm')}",
                ]
            else:
                continue
            del self._left[index]

    def _take_allowed(self, target: str) -> bool:
        found = [
            index for index, entry in self._entries("function") if entry.allowed and entry.target == target
        ]
        for index in found:
            del self._left[index]
        return bool(found)

    def _program(self, entry: CommandFunction | McpServer) -> list[str]:
        table = commands.write_entry(entry)
        return [f"[{entry.key}]", *(f"{key} = {toml(value)}" for key, value in table.items())]

    def leftovers(self) -> list[str]:
        lines = [
            f"##   {entry.kind} {toml(entry.action)} {toml(entry.target)}: "
            + ("allowed" if entry.allowed else "denied")
            + (f" by {toml(entry.rule)}" if entry.rule else "")
            for entry in self._left.values()
        ]
        return ["## Also attempted, but not granted here:", *lines] if lines else []

    def _entries(self, kind: str) -> list[tuple[int, Attempt]]:
        return [(index, entry) for index, entry in self._left.items() if entry.kind == kind]

    def _path(self, path: str) -> str:
        return toml_path(path, self._folder)


def _caveats(attempts: Attempts) -> Lines:
    for cause in attempts.stops:
        yield f"The snippet stopped early ({toml(cause)}), so the list may be short."
    if attempts.is_cut:
        yield "The list was capped: the snippet attempted more than it shows."


def _limits(policy: Policy) -> Lines:
    defaults = effective_document(Policy())["limits"]
    for key, value in effective_document(policy)["limits"].items():
        if value != defaults.get(key):
            yield f"{key} = {toml(value)}"


def _prefix(entry: Attempt) -> tuple[str, str] | None:
    """The origin and the longest path that a rule can name and that covers the request."""
    url = parse_url(entry.target)
    whole = re.match(r"[^*]*(?=/|$)", url.path[:_LONGEST_PREFIX] + "*" * (len(url.path) > _LONGEST_PREFIX))
    for path in (whole[0].rstrip("/") if whole else "", ""):
        try:
            rule, method = parse_rule(url.origin + path, deny=False), parse_method(entry.action)
        except ValueError:
            continue
        if rule.matches(method, url, RequestPath(url)):
            return url.origin, path
    return None


def _network_grant(url: Url, rule: dict[str, object]) -> list[str]:
    if is_local(url.host):
        return ["  ## Warning: this is a service on your own machine.", f"  {toml(rule)},"]
    if url.is_address and not is_public(url.host):
        return ["  ## A private or link-local address.", f"#   {toml(rule)},"]
    if not url.is_address and ("." not in url.host or url.host.endswith(_PRIVATE_ENDINGS)):
        return ["  ## A name on a private network.", f"#   {toml({**rule, 'private': True})},"]
    return [f"  {toml(rule)},"]


def _shows_processes(mount: Mount) -> bool:
    """The host's environment is a file there, which only a policy with a secret hides."""
    host = os.path.realpath(mount.host)
    return host == "/" or is_within(host, "/proc")


def _is_variable(name: str) -> bool:
    try:
        Policy.from_dict({"env": {"pass": [name]}})
    except PolicyError:
        return False
    return True
