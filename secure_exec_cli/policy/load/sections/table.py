"""The table of a policy's sections. Each is imported when a policy first uses it.

To add one, declare a `field.Section` in a file of this folder, list it here, and give `Policy` a
property for it. Key checks, `extends`, flags and `policy show` all follow from the declaration.
Then save the output of `secure-exec policy schema` as secure_exec_cli/policy.schema.json.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from secure_exec_cli.policy.load.field import Section

# Each section's module, and its name there.
SECTION_HOMES = {
    "limits": ("limits", "SECTION"),
    "network": ("network", "SECTION"),
    "env": ("env", "SECTION"),
    "secrets": ("secrets", "SECTION"),
    "mounts": ("mounts", "SECTION"),
    "modules": ("modules", "SECTION"),
    "functions": ("commands", "FUNCTIONS"),
    "mcp": ("commands", "MCP"),
    "tools": ("tools", "SECTION"),
}


def find_section(name: str) -> "Section[Any]":
    module, attribute = SECTION_HOMES[name]
    section: Section[Any] = getattr(importlib.import_module(f"{__package__}.{module}"), attribute)
    return section


def all_sections() -> "list[Section[Any]]":
    return [find_section(name) for name in SECTION_HOMES]
