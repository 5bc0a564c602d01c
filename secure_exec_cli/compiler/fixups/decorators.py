"""Tells TypeScript's legacy decorators from standard ones, which share their syntax, with no tsconfig.

Only the functions that the names after `@` lead to have a say. One that cannot be seen from here, such as an
imported one, is watched as it runs by guest/core/decorators.ts.
"""

import re
from collections.abc import Iterator

from secure_exec_cli.compiler.edits import Edit, find_all
from secure_exec_cli.compiler.esbuild.transform import Options, Output, Problem, Rejected, transform
from secure_exec_cli.compiler.fixups.outline import CALL, Outline, Steps
from secure_exec_cli.compiler.fixups.tokens import tokenize
from secure_exec_cli.compiler.text import Text
from secure_exec_cli.limits import Budget

PARAMETER_ERROR = "Parameter decorators only work when experimental decorators are enabled"

_PRAGMA = r"(?<![^\n\r\u2028\u2029])[ \t]*+//[ \t]*+@experimentalDecorators\b(?::[ \t]*+(true|false))?"
_BYTES_PER_PRAGMA = 800
# Where esbuild's helpers take up a decorator. They keep the name `Symbol` from the source.
_USES = {
    "standard": r"\(0, ?(decorators\d*\[i\d*\])\)",
    "legacy": r"decorator\d* ?= ?(decorators\d*\[i\d*\])",
}
_GUARDS = 'Symbol[Symbol.for("secure-exec.decorators")]'

_LEGACY_TYPES = frozenset({"MethodDecorator", "PropertyDecorator", "ParameterDecorator"})
_KEY_TYPES = frozenset({"string", "symbol", "PropertyKey", "keyof"})
# Keep these three in step with guest/core/decorators.ts.
_CONTEXT_MEMBERS = frozenset({"kind", "name", "static", "private", "access", "metadata", "addInitializer"})
_CONTEXT_NAME = r"\{|_?(?:context|ctx)\d*"
_KEY_NAME = r"_?(?:\w{0,40}(?:[kK]ey|[nN]ame)|prop\w{0,40}|method|member|field|k)\d*"


def stated_choice(source: Text, options: Options, budget: Budget) -> bool | None:
    """Whether a `// @experimentalDecorators` comment asks for legacy decorators, if there is one."""
    if "@experimentalDecorators" not in source.value:
        return None
    choices, probes = {}, []
    for found in find_all(_PRAGMA, source.value, budget.check_progress):
        choices[found.start()] = found[1] != "false"
        probes.append(Edit(found.start(), found.start(), "\x01"))
        budget.check_room(len(choices) * _BYTES_PER_PRAGMA, "the edits of its source")
    # A control character is harmless in a template or a block comment, so esbuild stops at a real one.
    try:
        transform(source, probes, options, budget)
    except Rejected as rejected:
        return next((choices[offset] for _, offset in rejected.problems if offset in choices), None)
    return None


def are_legacy(output: Output, budget: Budget) -> bool:
    """`output` must have kept its decorators. Raises `Rejected` if they are of both kinds."""
    reader = _Reader(output, budget)
    outline = reader.outline
    first: dict[bool, int] = {}
    for at in outline.span(1, len(outline.words)):
        if outline.words[at - 1] == "@":
            for is_legacy in reader.verdicts(at):
                first.setdefault(is_legacy, at)
    if len(first) == 2:
        legacy, standard = (outline.words[first[is_legacy]][:100] for is_legacy in (True, False))
        message = (
            f"The decorator @{legacy} is a legacy one and @{standard} is a standard one, but a file can use "
            'only one kind. If that is mistaken, add a line "// @experimentalDecorators: true" or "false"'
        )
        raise Rejected([Problem(message, reader.source_offset(max(first.values())))])
    return True in first


def guard(output: Output) -> list[Edit]:
    """Edits that make esbuild's helpers pass each decorator through the guest's watch."""
    return [
        Edit(*found.span(1), f"{_GUARDS}.{kind}({found[1]})")
        for kind, use in _USES.items()
        if (found := re.search(use, output.helpers))
    ]


class _Reader:
    """A verdict is true for legacy, and false for standard."""

    def __init__(self, output: Output, budget: Budget) -> None:
        self.outline = Outline(output.code.value, budget)
        self._output = output
        self._check = budget.check_progress
        self._verdicts: dict[tuple[int, Steps], bool | None] = {}

    def verdicts(self, decorator: int) -> set[bool]:
        outline = self.outline
        if found := {self._verdict(*lead) for lead in outline.follow(decorator)} - {None}:
            return {bool(verdict) for verdict in found}
        # One that says nothing of itself may only pass its arguments on, as in `@compose(first, second)`.
        return {True for given in self._arguments(decorator) if self._takes_descriptor(given)}

    def source_offset(self, at: int) -> int:
        return self._output.source_offset(self.outline.starts[at], self._check)

    def _verdict(self, at: int, steps: Steps) -> bool | None:
        if (at, steps) not in self._verdicts:
            self._verdicts[at, steps] = self._judge(at, steps)
        return self._verdicts[at, steps]

    def _judge(self, at: int, steps: Steps) -> bool | None:
        outline = self.outline
        if not steps and outline.words[at - 1] == "=" and _LEGACY_TYPES & {*self._written(at - 2, at)}:
            return True
        if (parameters := outline.parameters_at(at)) is None:
            return None
        body = outline.body(parameters)
        if steps == (CALL,):
            returned = " ".join(self._written(parameters, body.start)).rpartition(")")[2]
            return True if _LEGACY_TYPES & {*returned.split()} else None
        names = outline.items(parameters)
        return None if steps or len(names) < 2 else self._judge_second_parameter(names, body)

    def _judge_second_parameter(self, names: list[int], body: range) -> bool | None:
        """It is a member's key or a context."""
        words = self.outline.words
        name, has_third = words[names[1]], len(names) > 2 and words[names[2]] != "."
        written = self._written(names[1], names[2] if has_third else body.start)
        is_context = any(word.endswith("DecoratorContext") for word in written)
        is_key = has_third or bool(_KEY_TYPES & {*written[2:4]} and name != "{")
        for at in self.outline.span(body.start, body.stop):
            if words[at] == name and name != "{" and words[at - 1] != ".":
                is_context |= words[at + 1] in (".", "?.") and words[at + 2] in _CONTEXT_MEMBERS
                is_context |= words[at - 2 : at] == ["}", "="] and words[at + 1] in (";", ",")
        if is_key or is_context:
            return None if is_key and is_context else is_key  # some take both
        return False if re.fullmatch(_CONTEXT_NAME, name) else True if re.fullmatch(_KEY_NAME, name) else None

    def _arguments(self, decorator: int) -> Iterator[int]:
        """What the calls on the way from a decorator are given."""
        outline = self.outline
        for value, _ in outline.follow(decorator):
            for at, step in outline.suffixes(value):
                yield from outline.items(at) if step == CALL else ()

    def _takes_descriptor(self, operand: int) -> bool:
        outline = self.outline
        functions = (outline.parameters_at(at) for at, steps in outline.follow(operand) if not steps)
        thirds = (third for parameters in functions if parameters for third in outline.items(parameters)[2:3])
        return any(outline.words[third].lstrip("_").startswith("desc") for third in thirds)

    def _written(self, first: int, end: int) -> list[str]:
        """The tokens of the source between two of the output's, which is where its types are."""
        source = self._output.input.before.value[self.source_offset(first) : self.source_offset(end)]
        return [token.text for token in tokenize(source, self._check)]
