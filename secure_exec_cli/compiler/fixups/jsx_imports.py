"""The imports that esbuild adds for the automatic JSX runtime, which the source's author never wrote.

The source map tells them from the author's own: their names, and each use of one, lead to an element's `<`.
"""

import re
from collections.abc import Iterator

from secure_exec_cli.compiler.edits import Edit, find_all
from secure_exec_cli.compiler.fixups.first_use import tokens_of
from secure_exec_cli.compiler.transform import Output
from secure_exec_cli.system.waiting import Check

_IMPORT = r'import ?[{] ?([\w ,]++)[}] ?from ?("[^"\n]*+")'  # as esbuild writes it


def as_requires(output: Output, check: Check) -> list[Edit]:
    """Each edit starts where one of the imports does."""
    return [
        Edit(*found.span(), f"const {{ {found[1].replace(' as ', ': ')}}} = require({found[2]})")
        for found in _added(output, check)
    ]


def hide(output: Output, edits: list[Edit], check: Check) -> list[Edit]:
    """`edits`, and others that leave such names as `jsx` and `Fragment` to the variables of a session."""
    hidden, ours = {}, []
    for found in _added(output, check):
        members = []
        for words in map(str.split, found[1].split(",")):  # `jsx`, or `jsx as jsx2`
            hidden[words[-1]] = "_" + re.sub(r"\W", "_", found[2], flags=re.ASCII) + words[0]
            members.append(f"{words[0]} as {hidden[words[-1]]}")
        ours.append(Edit(*found.span(1), ", ".join(members)))
    if not ours:
        return edits
    first, last = ours[0].start, ours[-1].end  # the imports stand together
    for token in tokens_of(output.code.value, check):
        if token.start > last and token.text in hidden and _is_of_element(output, token.start, check):
            ours.append(Edit(token.start, token.end, hidden[token.text]))
    spans = {(edit.start, edit.end) for edit in ours}
    return ours + [each for each in edits if not first <= each.start < last and each[:2] not in spans]


def _added(output: Output, check: Check) -> Iterator[re.Match[str]]:
    imports = find_all(_IMPORT, output.code.value, check) if output.may_import_jsx else ()
    return (found for found in imports if _is_of_element(output, found.start(1), check))


def _is_of_element(output: Output, offset: int, check: Check) -> bool:
    return output.input.before.value.startswith("<", output.source_offset(offset, check))
