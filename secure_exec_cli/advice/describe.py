"""A policy as plain data again, for `policy show` and for suggestions."""

from typing import Any

from secure_exec_cli.policy.load.draft import SECTIONS, VERSION, find_section
from secure_exec_cli.policy.policy import Policy


def effective_document(policy: Policy) -> dict[str, Any]:
    """One document, with absolute paths and no `extends`, that has the same limits and grants."""
    written = {name: find_section(name).write(policy._get(name)) for name in SECTIONS}
    return {"version": VERSION, **{name: value for name, value in written.items() if value}}
