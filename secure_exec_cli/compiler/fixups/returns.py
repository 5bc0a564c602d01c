"""Carries a top-level `return` through esbuild, which rejects one in an ES module, as a marked `throw`."""

import re

from secure_exec_cli.compiler.edits import Edit

ERROR = "Top-level return cannot be used inside an ECMAScript module"
# The operand stays, so that a line break which esbuild puts after the comma cannot end the statement.
RESTORED = "return void 0"

_TRIVIA = r"(?:[\s\ufeff]+|//[^\n\r\u2028\u2029]*|/\*[\s\S]*?\*/)*+"


def disguise(source: str, offset: int, marker: str) -> Edit:
    """The edit for the `return` keyword at `offset`."""
    end = offset + len("return")
    trivia = re.compile(_TRIVIA).match(source, end)
    assert trivia
    following = source[trivia.end() : trivia.end() + 1]
    if following in ("", ";", "}"):
        joint = ""
    elif re.search("[\n\r\u2028\u2029]", trivia[0]):
        joint = ";"
    else:
        joint = ","
    return Edit(offset, end, disguised(marker) + joint)


def disguised(marker: str) -> str:
    """What to replace with `RESTORED` in the output."""
    return f"throw {marker}return"
