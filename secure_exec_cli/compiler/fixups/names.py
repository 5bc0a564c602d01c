"""Undoes esbuild's renames.

esbuild numbers every name that shadows another, which would show in `.name`, `toString()` and error
messages. Its own cure, --keep-names, puts `__name` calls in `toString()`, so that is the last resort.
"""

import re
from collections import Counter
from collections.abc import Iterator

from secure_exec_cli.compiler.edits import Edit, EditedText
from secure_exec_cli.compiler.esbuild.transform import Output
from secure_exec_cli.compiler.text import Check

# Reading a larger map would hold the run past its deadline.
_LARGEST_MAP = 1 << 20
_NUMBERED = r"(?<![\w$#])#?[\w$]++(?<=\d)"
# An enum or a namespace is filled by `((N2) => { ... })(N || (N = {}))`.
_CLOSURE_ARGUMENT = r"(?<![\w$])([\w$]++) ?\|\| ?[({]"
_CLOSURE_PARAMETER = r"\(\(?([\w$]+\d)\)? ?=> ?\{"
# A function declared in a block, outside strict mode, becomes `let f2 = function () {}; var f = f2`.
_BLOCK_FUNCTION = r"(?<![\w$])([\w$]++)(?<=\d) ?= ?(?:async )?function\*? ?(?=\()"
_BLOCK_FUNCTION_COPY = r"(?:var |, ?)([\w$]++) ?= ?([\w$]++)(?=[,;}])"
_NAMED_FUNCTION = (
    r"\b(?:function(?: |\* ?)|class )([\w$]++)|(?<![\w$.#])(#?[\w$]++)(?<=\d) ?(?:\|\||&&|\?\?)?= ?"
    r"(?:async\b ?)?(?:function\*? ?\(|class\b|\(|[\w$]++ ?=>)"
)


def restore(output: Output, source: str, check: Check) -> list[Edit] | None:
    """Edits that give back the names as written, or None if only --keep-names can."""
    code = output.code.value
    # Lowered decorators move code between scopes, and there the new names keep things apart.
    if not _has_helpers(code, source):
        if not output.map.names:
            return []
        if (
            len(output.map.document) <= _LARGEST_MAP
            and (edits := _undo_renames(output, source, check)) is not None
        ):
            return edits
    old_names = set(output.map.names)
    underscored = set(re.findall(r"(?<![\w$])_[\w$]*", source))
    return None if any(_is_made_up(name, old_names, underscored) for name in _function_names(code)) else []


def _has_helpers(code: str, source: str) -> bool:
    """Whether esbuild declared or imported functions of its own."""
    return "@jsxRuntime" in source or code.count("var __") > source.count("var __")


def _undo_renames(output: Output, source: str, check: Check) -> list[Edit] | None:
    """None if it is not certain that every use of a name would still find its declaration."""
    code = output.code.value
    identifier = re.compile(r"#?[\w$]+")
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

    kept, edits = _name_block_functions(code, old_names)
    if "namespace" in source or "enum" in source or "module" in source:
        filled = {old_names.get(name, name) for name in re.findall(_CLOSURE_ARGUMENT, code)}
        kept.update(new for new in re.findall(_CLOSURE_PARAMETER, code) if old_names.get(new) in filled)
    if kept.intersection(old_names.values()):
        return None

    # The map must list every use. The only others allowed are those that the source spells the same way.
    unlisted = Counter(re.findall(_NUMBERED, code)) - Counter(sites.values())
    if doubtful := unlisted.keys() & old_names.keys() - kept:
        written = Counter(re.findall(_NUMBERED, source))
        if any(unlisted[new] != written[new] for new in doubtful):
            return None

    edits += [Edit(at, at + len(new), old_names[new]) for at, new in sites.items() if new not in kept]
    if kept and kept.intersection(old_names, _function_names(EditedText(output.code, edits, check).value)):
        return None
    return edits


def _name_block_functions(code: str, old_names: dict[str, str]) -> tuple[set[str], list[Edit]]:
    """Their variables must keep the new names, so the function expressions get the old ones."""
    if "var " not in code:
        return set(), []
    copied = {
        new
        for copy, new in re.findall(_BLOCK_FUNCTION_COPY, code)
        if old_names.get(new) == old_names.get(copy, copy)
    }
    functions = re.finditer(_BLOCK_FUNCTION, code) if copied else ()
    return copied, [
        Edit(found.end(), found.end(), " " + old_names[found[1]]) for found in functions if found[1] in copied
    ]


def _function_names(code: str) -> Iterator[str]:
    """The names that may become the `.name` of a function or a class."""
    return (found[1] or found[2] for found in re.finditer(_NAMED_FUNCTION, code))


def _is_made_up(name: str, old_names: set[str], underscored: set[str]) -> bool:
    # A decorated class may become `_Name`, or `stdin_default` if it has no name.
    if (name.startswith("_") and name not in underscored) or name.endswith("_default"):
        return True
    digits = min(len(name) - len(name.rstrip("0123456789")), 9)
    return any(name[:-count] in old_names for count in range(1, digits + 1))
