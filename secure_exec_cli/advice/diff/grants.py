"""Gains in limits, isolation, variables, host programs and tools."""

import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase

from secure_exec_cli.advice.diff.changes import Gain, first_example, place_of, shown_path
from secure_exec_cli.advice.verdicts import Gates
from secure_exec_cli.policy.commands import INHERITED, Command
from secure_exec_cli.policy.expectations import Probe
from secure_exec_cli.policy.grants import Variables, find_tool
from secure_exec_cli.policy.load.sections.limits import write_limit
from secure_exec_cli.policy.raised_limits import is_raised, raised_limits

# From the strictest. Unset is between: commands confine the VM as far as they can, and the library does not.
_ISOLATION_ORDER = ("process", None, "none")


def limit_gains(before: Gates, after: Gates) -> Iterator[Gain]:
    for key, old, new in raised_limits(before.policy, after.policy):
        step = f"{write_limit(key, old)} -> {write_limit(key, new)}"
        yield Gain(f"limits.{key}", "the limit is raised", "the limit is lowered", step, is_step=True)


def runtime_gains(before: Gates, after: Gates) -> Iterator[Gain]:
    old, new = before.policy.isolation, after.policy.isolation
    if _ISOLATION_ORDER.index(new) > _ISOLATION_ORDER.index(old):
        step = f"{old or 'unset'} -> {new or 'unset'}"
        yield Gain(
            "runtime.isolation", "the VM is less confined", "the VM is more confined", step, is_step=True
        )


def variable_gains(before: Gates, after: Gates) -> Iterator[Gain]:
    (was_passed, was_set), (passed, fixed) = (
        _meaning(each.policy._entries("env")) for each in (before, after)
    )
    for name in sorted(passed - was_passed):
        words = "a variable of the host can be read", "a variable of the host is no longer passed"
        yield Gain("env.pass", *words, name, first_example(before, after, [Probe("env", name)]))
    for name, value in fixed.items():
        if name not in was_set:
            example = first_example(before, after, [Probe("env", name)])
            yield Gain("env.set", "a variable is set", "a variable is no longer set", name, example)
        elif value != was_set[name]:
            yield Gain("env.set", "a variable has another value", None, name)


def function_gains(before: Gates, after: Gates) -> Iterator[Gain]:
    olds = {function.key: function for function in before.policy.functions}
    for new in after.policy.functions:
        if old := olds.get(new.key):
            yield from _command_gains(new.key, old.command, new.command, _unhidden(before, after))
        else:
            example = first_example(before, after, [Probe("call", f"{new.collection}.{new.name}")])
            yield Gain(new.key, "a function is added", "a function is removed", _shown(new.command), example)


def server_gains(before: Gates, after: Gates) -> Iterator[Gain]:
    olds = {server.name: server for server in before.policy.mcp}
    for new in after.policy.mcp:
        if old := olds.get(new.name):
            yield from _command_gains(new.key, old.command, new.command, _unhidden(before, after))
        known = dict.fromkeys(old.tools if old else ())
        for pattern in dict.fromkeys(new.tools):
            # Only a star matches a star, so a pattern that matches another's text matches all of its names.
            if pattern not in known and not any(fnmatchcase(pattern, other) for other in known):
                calls = (
                    Probe("call", f"{new.name}.{pattern.replace('*', word)}") for word in ("x", "Q9", "")
                )
                words = "more tools can be called", "fewer tools can be called"
                detail = pattern if old else f"{pattern} of the server {_shown(new.command)}"
                yield Gain(f"{new.key}.tools", *words, detail, first_example(before, after, calls))


def tool_gains(before: Gates, after: Gates) -> Iterator[Gain]:
    for new in after.policy.tools:
        if not (old := find_tool(before.policy.tools, new.name)):
            example = first_example(before, after, [Probe("run", new.name)])
            yield Gain(new.key, "a tool is added", "a tool is removed", shown_path(new.wasm), example)
        elif old.wasm != new.wasm:
            detail = f"{shown_path(old.wasm)} -> {shown_path(new.wasm)}"
            yield Gain(f"{new.key}.wasm", "another module runs", None, detail)


def _command_gains(key: str, old: Command, new: Command, unhidden: set[str]) -> Iterator[Gain]:
    """Nobody can tell what a program does with less: without READ_ONLY=1, it may do more."""
    if _shown(old) != _shown(new):
        yield Gain(f"{key}.command", "another command runs", None, f"{_shown(old)} -> {_shown(new)}")
    if old.cwd != new.cwd:
        detail = f"{shown_path(old.cwd)} -> {shown_path(new.cwd)}"
        yield Gain(f"{key}.cwd", "the program runs in another folder", None, detail)
    (was_passed, was_set), (passed, fixed) = _meaning(old.variables), _meaning(new.variables)
    if names := (was_passed ^ passed) | {name for name, _ in was_set.items() ^ fixed.items()} | unhidden:
        yield Gain(f"{key}.env", "the program gets other variables", None, ", ".join(sorted(names)))
    if is_raised(old.timeout_s, new.timeout_s):
        detail = " -> ".join(str(write_limit("timeout", each.timeout_s)) for each in (old, new))
        yield Gain(f"{key}.timeout", "the limit is raised", "the limit is lowered", detail, is_step=True)


def _unhidden(before: Gates, after: Gates) -> set[str]:
    """The variables that a program inherits now, and did not while they held a secret."""
    was, now = ({secret.from_env for secret in each.policy.secrets} for each in (before, after))
    return {name for name in INHERITED if name in was - now}


def _meaning(variables: Variables) -> tuple[set[str], dict[str, str]]:
    """The names that take the host's value, and the fixed values, which apply too where the host has none."""
    passed = {name for name, value in dict(variables).items() if value is None}
    return passed, {name: value for name, value in variables if value is not None}


def _shown(command: Command) -> str:
    program, *arguments = command.argv
    return shlex.join([shown_path(place_of(program)) if "/" in program else program, *arguments])
