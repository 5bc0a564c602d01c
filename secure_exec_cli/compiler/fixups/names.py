"""Undoes esbuild's renames.

esbuild numbers every name that shadows another, which would show in `.name`, `toString()` and error
messages. Its own cure, --keep-names, puts `__name` calls in `toString()`, so that is the last resort.

A pattern here only finds candidates, which may be in a string. The source map or the tokenizer confirms each.
"""

import re
from collections import Counter
from collections.abc import Callable

from secure_exec_cli.compiler.edits import Edit, EditedText, find_all
from secure_exec_cli.compiler.fixups.tokens import tokenize
from secure_exec_cli.compiler.transform import Output
from secure_exec_cli.system.waiting import Check

# Reading a larger map would take much of the run's time.
_LARGEST_MAP = 1 << 20
_NUMBERED = r"(?<![\w$#])#?[\w$]++(?<=\d)"
# An enum or a namespace is filled by `((N2) => { ... })(N || (N = {}))`.
_AFTER_CLOSURE_PARAMETER = r"\)? ?=> ?\{"
# A function declared in a block, outside strict mode, becomes `let f2 = function () {}; var f = f2`.
_AFTER_BLOCK_FUNCTION = r" ?= ?(?:async )?function\*? ?(?=\()"
_BLOCK_FUNCTION_COPY = r"(?:var |, ?)([\w$]++) ?= ?([\w$]++)(?=[,;}])"
_NAMED_FUNCTION = (
    r"\b(?:function(?: |\* ?)|class )([\w$]++)|(?<![\w$.#])(#?[\w$]++)(?<=\d) ?(?:\|\||&&|\?\?)?= ?"
    r"(?:async\b ?)?(?:function\*? ?\(|class\b|\(|[\w$]++ ?=>)"
)
_JSX_IMPORTS = frozenset({"jsx", "jsxs", "jsxDEV", "Fragment", "createElement"})  # of the automatic runtime


def restore(output: Output, check: Check, *, hides_jsx: bool = False) -> list[Edit] | None:
    """Edits that give back the names as written, or None if only --keep-names can.

    With `hides_jsx`, the caller will give the imports of the JSX runtime other names.
    """
    # Lowered decorators move code between scopes, and there the new names keep things apart.
    if output.helpers:
        return None
    old_names = set(output.map.names)
    may_hide_import = output.may_import_jsx and not hides_jsx and old_names & _JSX_IMPORTS
    is_readable = len(output.map.document) <= _LARGEST_MAP and not may_hide_import
    if is_readable and (edits := _undo_renames(output, check)) is not None:
        return edits
    is_misnamed = _names_a_function(output.code.value, lambda name: _is_numbered(name, old_names), check)
    return None if is_misnamed else []


def _undo_renames(output: Output, check: Check) -> list[Edit] | None:
    """None if it is not certain that every use of a name would still find its declaration."""
    code = output.code.value
    identifier = re.compile(r"#?[\w$]+")
    after_declared = re.compile(f"(?P<function>{_AFTER_BLOCK_FUNCTION})|{_AFTER_CLOSURE_PARAMETER}")
    functions: list[tuple[str, int]] = []
    kept: set[str] = set()
    sites: dict[int, str] = {}
    old_names: dict[str, str] = {}
    for line, column, old in output.map.renames(check):
        found = identifier.match(code, output.code.offset(line, column))
        if (
            not found
            or not found[0].removeprefix(old).isdigit()
            or old_names.setdefault(found[0], old) != old
        ):
            return None
        sites[found.start()] = found[0]
        if after := after_declared.match(code, found.end()):
            written = _next_in_source(output, found, old, check)
            if after["function"] and written in ("(", "<"):
                functions.append((found[0], after.end()))
            elif written in ("{", "."):
                kept.add(found[0])

    # The variables of block functions must keep the new names, so the function expressions get the old ones.
    copies = map(re.Match.groups, find_all(_BLOCK_FUNCTION_COPY, code, check)) if functions else ()
    copied = {new for copy, new in copies if old_names.get(new) == old_names.get(copy, copy)}
    edits = [Edit(end, end, " " + old_names[new]) for new, end in functions if new in copied]
    kept.update(new for new, _ in functions if new in copied)
    undone = old_names.keys() - kept
    if kept.intersection(old_names.values()) or not _lists_every_use(output, sites, undone, check):
        return None

    edits += [Edit(at, at + len(new), old_names[new]) for at, new in sites.items() if new in undone]
    if kept and _names_a_function(EditedText(output.code, edits, check).value, kept.__contains__, check):
        return None
    return edits


def _next_in_source(output: Output, name: re.Match[str], old: str, check: Check) -> str:
    """The token after a name, which tells what esbuild made from what was written that way."""
    end = output.source_offset(name.start(), check) + len(old)
    return next((token.text for token in tokenize(output.input.before.value, check, end)), ";")


def _lists_every_use(output: Output, sites: dict[int, str], new_names: set[str], check: Check) -> bool:
    """The only uses that the map may leave out are those that the source spells the same way."""
    code, source = output.code.value, output.input.before.value
    candidates = (found for found in find_all(_NUMBERED, code, check) if found[0] in new_names)
    if all(found.start() in sites for found in candidates):
        return True
    used = (token for token in tokenize(code, check) if token.text in new_names)
    unlisted = Counter(token.text for token in used if token.start not in sites)
    written = (token.text for token in tokenize(source, check, has_jsx=output.has_jsx))
    return unlisted == Counter(text for text in written if text in unlisted)


def _names_a_function(code: str, is_new: Callable[[str], bool], check: Check) -> bool:
    """Whether a new name may become the `.name` of a function or a class."""
    matches = find_all(_NAMED_FUNCTION, code, check)
    starts = {found.start(1 if found[1] else 2) for found in matches if is_new(found[1] or found[2])}
    return bool(starts) and any(token.start in starts for token in tokenize(code, check))


def _is_numbered(name: str, old_names: set[str]) -> bool:
    digits = min(len(name) - len(name.rstrip("0123456789")), 9)
    return any(name[:-count] in old_names for count in range(1, digits + 1))
