"""`[tools.NAME]`: the WASI programs that a snippet may start."""

import re

from secure_exec_cli.policy.grants import PROGRAM_NAME, Tool, tool_key
from secure_exec_cli.policy.load.field import Field, Section

_KEYS = ("wasm",)


def _read(section: Field, tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
    merged = {tool.name: tool for tool in tools}
    for name, entry in section.table().items():
        if not re.fullmatch(PROGRAM_NAME, name):
            entry.fail('a program\'s name has letters, digits and "_", and after the first also ".+-"')
        if isinstance(entry.value, str):
            entry.fail('each tool needs a table, such as [tools.jq] with wasm = "jq.wasm"')
        if field := entry.table(_KEYS).get("wasm"):
            merged[name] = Tool(name, field.trusted_file(f"the module of [{tool_key(name)}]"))
        elif name not in merged:
            entry.fail(f'name its module, such as wasm = "{name}.wasm"')
    return tuple(merged.values())


SECTION = Section[tuple[Tool, ...]](
    keys=(),
    empty=(),
    read=_read,
    write=lambda tools: {tool.name: {"wasm": tool.wasm} for tool in tools},
)
