"""The grants that are only looked up by name, and so need no decisions of their own."""

from typing import NamedTuple

PROGRAM_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.+-]{0,127}"


class Variable(NamedTuple):
    name: str
    value: str | None  # None takes the host's value when a run starts


class ModuleRoot(NamedTuple):
    path: str  # absolute, with links resolved
    written: str


class Tool(NamedTuple):
    name: str
    wasm: str  # absolute, with links resolved

    @property
    def key(self) -> str:
        return tool_key(self.name)


Variables = tuple[Variable, ...]
Roots = tuple[ModuleRoot, ...]


def find_tool(tools: tuple[Tool, ...], name: str) -> Tool | None:
    return next((tool for tool in tools if tool.name == name), None)


def tool_key(name: str) -> str:
    return f'tools."{name}"' if "." in name or "+" in name else f"tools.{name}"
