"""TypeScript has two kinds of decorator with one syntax, and here no tsconfig to choose between them.

A source may say which it has, or `decorator_kinds.py` may find out. Otherwise each is watched as it runs,
by guest/core/decorators.ts.
"""

import re

from secure_exec_cli.boundary.caller import Caller
from secure_exec_cli.compiler.edits import Edit, find_all
from secure_exec_cli.compiler.transform import Options, Output, Rejected, transform
from secure_exec_cli.source.text import Text

PARAMETER_ERROR = "Parameter decorators only work when experimental decorators are enabled"

_PRAGMA = r"(?<![^\n\r\u2028\u2029])[ \t]*+//[ \t]*+@experimentalDecorators\b(?::[ \t]*+(true|false))?"
_BYTES_PER_PRAGMA = 800
# Where esbuild's helpers take up a decorator. They keep the name `Symbol` from the source.
_USES = {
    "standard": r"\(0, ?(decorators\d*\[i\d*\])\)",
    "legacy": r"decorator\d* ?= ?(decorators\d*\[i\d*\])",
}
_GUARDS = 'Symbol[Symbol.for("secure-exec.decorators")]'


def stated_choice(source: Text, options: Options, caller: Caller) -> bool | None:
    """Whether a `// @experimentalDecorators` comment asks for legacy decorators, if there is one."""
    if "@experimentalDecorators" not in source.value:
        return None
    choices, probes = {}, []
    for found in find_all(_PRAGMA, source.value, caller.check_progress):
        choices[found.start()] = found[1] != "false"
        probes.append(Edit(found.start(), found.start(), "\x01"))
        caller.check_room(len(choices) * _BYTES_PER_PRAGMA, "the edits of its source")
    # A control character is harmless in a template or a block comment, so esbuild stops at a real one.
    try:
        transform(source, probes, options, caller)
    except Rejected as rejected:
        return next((choices[offset] for _, offset in rejected.problems if offset in choices), None)
    return None


def has_legacy(output: Output) -> bool:
    return "__decorateClass" in output.helpers


def guard(output: Output) -> list[Edit]:
    """Edits that make esbuild's helpers pass each decorator through the guest's watch."""
    return [
        Edit(*found.span(1), f"{_GUARDS}.{kind}({found[1]})")
        for kind, use in _USES.items()
        if (found := re.search(use, output.helpers))
    ]
