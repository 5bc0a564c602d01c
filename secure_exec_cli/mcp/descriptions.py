"""What a model is told of the tools. Grants appear by their guest names: no host path, and no value."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from secure_exec_cli.limits import LIMITS, Limits, format_duration, format_size
from secure_exec_cli.mcp.replies import MOST_CHARACTERS
from secure_exec_cli.policy.network_rules import NetworkRule
from secure_exec_cli.policy.packages import PackageSpec
from secure_exec_cli.policy.policy import Policy

_RUN = f"""\
Run TypeScript or JavaScript in a sandbox, and get its output and its value: the last expression, a \
top-level `return` or `export default`, awaited and converted to JSON. Top-level await, fetch and most \
node: modules work. Each call gets a fresh VM, so no variable or scratch file lasts to the next. Output and \
values over {MOST_CHARACTERS:,} characters are cut: filter and summarise in the code."""
_AMOUNTS: dict[str, Callable[[Any, str], str]] = {
    "duration": lambda seconds, name: f"{format_duration(seconds)} {name}",
    "size": lambda size, name: f"{format_size(size)} of {name}",
    "count": lambda count, name: f"{count:,} {name}",
}


def of_run(policy: Policy, declarations: str) -> str:
    grants = [
        *_network(policy),
        *_files(policy),
        *_environment(policy),
        *_tools(policy),
        _limits(policy.limits),
    ]
    parts = [_RUN, "The policy is fixed, and denies all else:\n" + "\n".join(f"- {line}" for line in grants)]
    if declarations.strip():
        parts.append(
            "These globals call the host. Chain as many calls as you need in one program.\n"
            f"```ts\n{declarations.strip()}\n```"
        )
    return "\n\n".join(parts)


def of_check(run_tool: str) -> str:
    return (
        "Find syntax errors, type errors, and what a run would be denied or not find, without running the "
        f"code. It applies the policy and the declarations in the description of {run_tool}. Use it before "
        "running code whose effects cannot be undone."
    )


def _network(policy: Policy) -> Iterator[str]:
    allow, deny = policy.network.allow, policy.network.deny
    if not allow:
        yield "Network: none."
    else:
        yield f"Network: {_rules(allow)}." + (f" But never: {_rules(deny)}." if deny else "")


def _rules(rules: Iterable[NetworkRule]) -> str:
    return ", ".join(map(_rule, rules))


def _rule(rule: NetworkRule) -> str:
    conditions = [*(rule.methods or ()), *["no longer path"] * rule.exact]
    return f"{rule.text} ({', '.join(conditions)})" if conditions else rule.text


def _files(policy: Policy) -> Iterator[str]:
    mounts = policy.mounts.mounts
    places = [f"{mount.guest} ({'writable, lasting' if mount.write else 'read-only'})" for mount in mounts]
    scratch = [path for path in ("/workspace", "/tmp") if not policy.mounts.mount_of(path)]
    places += [f"{path} (scratch)" for path in scratch]
    yield f"Files: {', '.join(places)}. The working folder is /workspace."
    if specs := ", ".join(PackageSpec(*each).text for each in policy.packages.items()):
        others = ", and the files and packages that the operator provides" * bool(policy.module_roots)
        yield f"Imports: built-in modules, the npm packages {specs}{others}. Nothing else can be installed."
    elif policy.module_roots:
        yield "Imports: built-in modules, and the files and npm packages that the operator provides."
    else:
        yield "Imports: built-in modules. No npm packages."


def _environment(policy: Policy) -> Iterator[str]:
    if names := sorted(policy.environment().keys() - {secret.name for secret in policy.secrets}):
        yield f"Variables in process.env: {', '.join(names)}."
    for secret in policy.secrets:
        yield (
            f"Secret: process.env.{secret.name} is a placeholder, which becomes the real value "
            f"in the headers of a request to {_rules(secret.hosts)}."
        )


def _tools(policy: Policy) -> Iterator[str]:
    if names := ", ".join(tool.name for tool in policy.tools):
        yield f"Programs for node:child_process, which see the same files: {names}. There is no shell."


def _limits(limits: Limits) -> str:
    amounts = [
        _AMOUNTS[LIMITS[key].unit](value, key.replace("_", " "))
        for key, value in limits._asdict().items()
        if value is not None
    ]
    return f"Limits for each run: {', '.join(amounts) or 'none'}."
