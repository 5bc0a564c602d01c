"""`[tools.NAME]`: the WASI programs that a snippet may start."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from secure_exec_cli.policy.load import schema
from secure_exec_cli.policy.load.field import Field, Section, quote
from secure_exec_cli.policy.mounts import TrustedPath

NAME = r"[A-Za-z0-9_][A-Za-z0-9_.+-]{0,127}"
_KEYS = ("wasm",)


class Tool(NamedTuple):
    name: str
    wasm: str  # absolute, with links resolved

    @property
    def key(self) -> str:
        return key_of(self.name)


Tools = tuple[Tool, ...]


def key_of(name: str) -> str:
    return f'tools."{name}"' if "." in name or "+" in name else f"tools.{name}"


def _read(section: Field, tools: Tools) -> Tools:
    merged = {tool.name: tool for tool in tools}
    for name, entry in section.table().items():
        if not re.fullmatch(NAME, name):
            entry.fail('a program\'s name has letters, digits and "_", and after the first also ".+-"')
        if isinstance(entry.value, str):
            entry.fail('each tool needs a table, such as [tools.jq] with wasm = "jq.wasm"')
        if field := entry.table(_KEYS).get("wasm"):
            if not os.path.isfile(path := field.path()) or not os.access(path, os.R_OK):
                field.fail(f"{path} is not a readable file")
            merged[name] = Tool(name, os.path.realpath(path))
        elif name not in merged:
            entry.fail(f'name its module, such as wasm = "{name}.wasm"')
    return tuple(merged.values())


def _trusted(section: Field) -> Iterator[TrustedPath]:
    for name, entry in section.table().items():
        if field := entry.table().get("wasm"):
            yield TrustedPath(field.path(), f"the module of [{key_of(name)}]")


def _warnings(tools: Tools) -> Iterator[str]:
    for tool in tools:
        if os.path.exists(tool.wasm) and os.stat(tool.wasm).st_mode & 0o002:
            yield f"{tool.key}.wasm: {quote(tool.wasm)} can be changed by every user of this machine"


def _schema() -> schema.Schema:
    wasm = schema.string("A WASI preview 1 command. A relative path starts at this file.")
    return {
        "description": "WebAssembly programs that a snippet may start through node:child_process.",
        "type": "object",
        "propertyNames": {"pattern": f"^{NAME}$"},
        "additionalProperties": schema.table("One program.", {"wasm": wasm}),
    }


SECTION = Section[Tools](
    name="tools",
    keys=(),
    empty=(),
    read=_read,
    flags={},
    write=lambda tools: {tool.name: {"wasm": tool.wasm} for tool in tools},
    warnings=_warnings,
    schema=_schema,
    trusted=_trusted,
)
