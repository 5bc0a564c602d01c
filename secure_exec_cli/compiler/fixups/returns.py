"""Carries a top-level `return` through esbuild, which rejects one in an ES module, as a marked `throw`."""

from secure_exec_cli.compiler.edits import Edit
from secure_exec_cli.compiler.fixups.first_use import tokens_of
from secure_exec_cli.system.waiting import Check

ERROR = "Top-level return cannot be used inside an ECMAScript module"
DISGUISED = "throw {}return"  # with the marker
# The operand stays, so that a line break which esbuild puts after the comma cannot end the statement.
RESTORED = "return void 0"


def disguise(source: str, offset: int, marker: str, check: Check) -> Edit:
    """The edit for the `return` keyword at `offset`."""
    end = offset + len("return")
    following = next(tokens_of(source, check, end), None)
    joint = "" if not following or following.text in (";", "}") else ";" if following.starts_line else ","
    return Edit(offset, end, DISGUISED.format(marker) + joint)
