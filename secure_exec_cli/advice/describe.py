"""A policy as plain data again, for `policy show` and for suggestions."""

import os
from typing import Any

from secure_exec_cli.arguments import check_text_path
from secure_exec_cli.policy.load.draft import SECTIONS, VERSION, find_section
from secure_exec_cli.policy.policy import Policy

PolicySource = Policy | str | os.PathLike[str]


def to_policy(name: str, source: PolicySource) -> Policy:
    """The argument `name` of a function that reviews a policy, and so needs none of its folders."""
    if isinstance(source, Policy):
        return source
    return Policy.load(check_text_path(name, source), allow_missing=True)


def effective_document(policy: Policy) -> dict[str, Any]:
    """One document, with absolute paths and no `extends`, that has the same limits and grants."""
    written = {name: find_section(name).write(policy._get(name)) for name in SECTIONS}
    return {"version": VERSION, **{name: value for name, value in written.items() if value}}
