"""`[functions.COLLECTION.NAME]` and `[mcp.NAME]`, which both name a program to start."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.limits import format_duration
from secure_exec_cli.policy.commands import Command, CommandFunction, McpServer
from secure_exec_cli.policy.load.field import IDENTIFIER, Field, Section
from secure_exec_cli.policy.load.sections import env
from secure_exec_cli.policy.load.units import parse_duration
from secure_exec_cli.policy.mounts import TrustedPath
from secure_exec_cli.wording import quote

_COMMAND_KEYS = ("command", "cwd", "env", "timeout")
TOOL_PATTERN = r"[A-Za-z0-9_./:*-]{1,128}"


class _ChosenFolder(str):
    """A `cwd` that a file set. Until one does, it follows the file that gave the command."""


def _read_functions(section: Field, functions: tuple[CommandFunction, ...]) -> tuple[CommandFunction, ...]:
    merged = {(function.collection, function.name): function for function in functions}
    for collection, group in _named(section):
        for name, entry in _named(group):
            if isinstance(entry.value, str | list):
                entry.fail(f"each function needs a table, such as [functions.{collection}.list]")
            table = entry.table((*_COMMAND_KEYS, "description"))
            base = merged.get((collection, name))
            command = _read_command(entry, base.command if base else None)
            inherited = base.description if base else ""
            description = table["description"].text() if "description" in table else inherited
            merged[collection, name] = CommandFunction(collection, name, command, description)
    return tuple(merged.values())


def _read_servers(section: Field, servers: tuple[McpServer, ...]) -> tuple[McpServer, ...]:
    merged = {server.name: server for server in servers}
    for name, entry in _named(section):
        if isinstance(entry.value, str | list):
            entry.fail("each server needs a table with its name, such as [mcp.tracker]")
        table = entry.table((*_COMMAND_KEYS, "tools"))
        base = merged.get(name)
        command = _read_command(entry, base.command if base else None)
        added = map(_tool, table["tools"].items() if "tools" in table else [])
        if not (tools := (*(base.tools if base else ()), *added)):
            entry.fail('name the tools that a snippet may call, such as tools = ["search_*"]')
        merged[name] = McpServer(name, command, tools)
    return tuple(merged.values())


def _named(parent: Field) -> Iterator[tuple[str, Field]]:
    for name, entry in parent.table().items():
        if not re.fullmatch(IDENTIFIER, name):
            entry.fail('a snippet uses this name in code: write it with letters, digits and "_"')
        yield name, entry


def _tool(field: Field) -> str:
    if not re.fullmatch(TOOL_PATTERN, pattern := field.text("a tool's name")):
        field.fail(f"{quote(pattern)} is not a tool's name. The only wildcard is *.")
    return pattern


def _read_command(entry: Field, base: Command | None) -> Command:
    table = entry.table()
    if "command" in table:  # a single value, though it is spelled as a list
        argv, cwd = _argv(table["command"]), os.path.realpath(entry.folder)
        command = base._replace(argv=argv, cwd=cwd) if base else Command(argv, cwd)
        if base and isinstance(base.cwd, _ChosenFolder) and "cwd" not in table:
            _trust_namesakes(entry, command, base.cwd)
            command = command._replace(cwd=base.cwd)
    elif base:
        command = base
    else:
        entry.fail('say what to start, such as command = ["./program", "--flag"]')
    if "cwd" in table:
        if not os.path.isdir(cwd := table["cwd"].path()):
            table["cwd"].reject_path(cwd, f"{cwd} is not a folder")
        command = command._replace(cwd=_ChosenFolder(os.path.realpath(cwd)))
    if "env" in table:
        command = command._replace(env=env.SECTION.read(table["env"]._replace(known_keys=tuple), command.env))
    if "timeout" in table:
        if table["timeout"].value == "none":
            table["timeout"].fail("leave it out, and only the run's own timeout applies")
        if not (timeout_s := table["timeout"].parse(parse_duration, 'a duration with a unit, such as "10s"')):
            table["timeout"].fail("no call can finish in no time")
        command = command._replace(timeout_s=timeout_s)
    return command


def _trust_namesakes(entry: Field, command: Command, cwd: str) -> None:
    """A script beside this file will be looked for in a base's `cwd`, so no snippet may put one there."""
    for path in command.code_paths():
        for each in (path, os.path.join(cwd, path.removeprefix(os.path.join(command.cwd, "")))):
            entry.trusted.append(TrustedPath(each, f"part of the command of [{entry.key}]"))


def _argv(field: Field) -> tuple[str, ...]:
    if isinstance(field.value, str):
        words = ", ".join(map(quote, field.value.split()))
        field.fail(f"there is no shell, so give the program and its arguments as a list: [{words}]")
    items = field.items()
    if not items or not (program := items[0].system_text()):
        field.fail("the list must start with a program")
    return (items[0].path() if "/" in program else program, *(item.system_text() for item in items[1:]))


def _check(entries: Iterable[CommandFunction | McpServer], others: Mapping[str, Any]) -> None:
    collections = {function.collection for function in others.get("functions", ())}
    for entry in entries:
        if isinstance(entry, McpServer) and entry.name in collections:
            raise PolicyError(f"{entry.key}: [functions.{entry.name}] has the same name. Rename one.")
        for secret in others.get("secrets", ()):
            if (secret.from_env, None) in entry.command.env:
                problem = f"passing {secret.from_env} would reveal the secret {secret.name}"
                raise PolicyError(f"{entry.key}.env: {problem}. Give the command a variable of its own.")


def _trusted(entries: Iterable[CommandFunction | McpServer]) -> list[TrustedPath]:
    """Taken from merged entries, since one file may give the command and another its folder."""
    return [
        TrustedPath(path, f"part of the command of [{entry.key}]")
        for entry in entries
        for path in entry.command.code_paths()
    ]


def write_entry(entry: CommandFunction | McpServer) -> dict[str, object]:
    command = entry.command
    own = {"tools": list(entry.tools)} if isinstance(entry, McpServer) else {"description": entry.description}
    table = {"command": list(command.argv), "cwd": command.cwd, "env": env.SECTION.write(command.env), **own}
    table["timeout"] = format_duration(command.timeout_s) if command.timeout_s else ""
    return {key: value for key, value in table.items() if value}


def _write_functions(functions: tuple[CommandFunction, ...]) -> dict[str, dict[str, object]]:
    collections: dict[str, dict[str, object]] = {}
    for function in functions:
        collections.setdefault(function.collection, {})[function.name] = write_entry(function)
    return collections


FUNCTIONS = Section[tuple[CommandFunction, ...]](
    keys=(),
    empty=(),
    read=_read_functions,
    write=_write_functions,
    check=_check,
    trusted=_trusted,
)

MCP = Section[tuple[McpServer, ...]](
    keys=(),
    empty=(),
    read=_read_servers,
    write=lambda servers: {server.name: write_entry(server) for server in servers},
    check=_check,
    trusted=_trusted,
)
