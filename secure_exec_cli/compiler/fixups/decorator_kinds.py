"""Tells legacy decorators from standard ones, by the functions that the names after `@` lead to."""

import re

from secure_exec_cli.boundary.caller import Caller
from secure_exec_cli.compiler.fixups.outline import CALL, Lead, Outline, Steps
from secure_exec_cli.compiler.fixups.tokens import tokenize
from secure_exec_cli.compiler.transform import Output, Problem, Rejected

_LEGACY_TYPES = frozenset({"MethodDecorator", "PropertyDecorator", "ParameterDecorator"})
_KEY_TYPES = frozenset({"string", "symbol", "PropertyKey", "keyof"})
# Keep these three in step with guest/core/decorators.ts.
_CONTEXT_MEMBERS = frozenset({"kind", "name", "static", "private", "access", "metadata", "addInitializer"})
_CONTEXT_NAME = r"\{|_?(?:context|ctx|c)\d*"
_KEY_NAME = r"_?(?:\w{0,40}(?:[kK]ey|[nN]ame)|prop\w{0,40}|method|member|field|k)\d*"
_DESCRIPTOR_NAME = r"_?desc(?:riptor)?\d*"


def read_kind(output: Output, caller: Caller) -> tuple[bool, bool]:
    """Whether the decorators are legacy ones, and whether that is known of each of them.

    `output` must have kept its decorators. Raises `Rejected` if they are of both kinds.
    """
    reader = _Reader(output, caller)
    outline = reader.outline
    first: dict[bool, int] = {}
    is_known = True
    for at in outline.span(1, len(outline.words)):
        if outline.words[at - 1] == "@":
            verdicts = reader.verdicts(at)
            is_known &= bool(verdicts)
            for is_legacy in verdicts or ([True] if reader.wraps_legacy(at) else []):
                first.setdefault(is_legacy, at)
    if len(first) == 2:
        legacy, standard = (outline.words[first[is_legacy]][:100] for is_legacy in (True, False))
        message = (
            f"The decorator @{legacy} is a legacy one and @{standard} is a standard one, but a file can use "
            'only one kind. If that is mistaken, add a line "// @experimentalDecorators: true" or "false"'
        )
        raise Rejected([Problem(message, reader.source_offset(max(first.values())))])
    return True in first, is_known


class _Reader:
    """A verdict is true for legacy, and false for standard."""

    def __init__(self, output: Output, caller: Caller) -> None:
        self.outline = Outline(output.code.value, caller)
        self._output = output
        self._check = caller.check_progress
        self._read_operands: set[int] = set()
        self._verdicts: dict[Lead, bool | None] = {}

    def verdicts(self, decorator: int) -> set[bool]:
        verdicts = (self._verdict(*lead) for lead in self.outline.follow(decorator))
        return {verdict for verdict in verdicts if verdict is not None}

    def wraps_legacy(self, decorator: int) -> bool:
        """For one that is made in a way that cannot be followed, as in `@compose(first, second)`."""
        outline, operands = self.outline, set()
        for at, steps in outline.follow(decorator):
            if (parameters := outline.parameters_at(at)) is None:
                operands.add(at)
            elif not steps and outline.words[parameters + 1] != ".":
                return False  # it names its own parameters, so those have the say
        unread = operands - self._read_operands  # the others have had their say
        self._read_operands |= unread
        return any(self._may_give_legacy(at) for operand in unread for at in outline.operand(operand))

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
        is_context |= written[1:3] == [":", "{"] and not _CONTEXT_MEMBERS.isdisjoint(written[3:])
        is_context |= has_third and re.fullmatch(_CONTEXT_NAME, name) is not None
        is_key = has_third or bool(_KEY_TYPES & {*written[2:4]} and name != "{")
        for at in self.outline.span(body.start, body.stop):
            if words[at] == name and name != "{" and words[at - 1] != ".":
                is_context |= words[at + 1] in (".", "?.") and words[at + 2] in _CONTEXT_MEMBERS
                is_unpacked = words[at - 2 : at] == ["}", "="] and words[at + 1] in (";", ",")
                is_context |= is_unpacked and words[at - 3] != "length"
        if is_key or is_context:
            return None if is_key and is_context else is_key  # some take both
        return False if re.fullmatch(_CONTEXT_NAME, name) else True if re.fullmatch(_KEY_NAME, name) else None

    def _may_give_legacy(self, token: int) -> bool:
        """Whether it is a function that takes a descriptor, or names one, or names what makes one.

        One that is written out in this place may take only a target and a key.
        """
        outline = self.outline
        if outline.words[token + 1] == "target" and self._verdict(token, ()):
            return True
        named = (value for calls in range(3) for value in outline.variable(token, (CALL,) * calls))
        leads = (lead for value in [(token, ()), *named] for lead in outline.follow(*value))
        functions = (outline.parameters_at(at) for at, steps in leads if not steps)
        thirds = (third for parameters in functions if parameters for third in outline.items(parameters)[2:3])
        return any(re.fullmatch(_DESCRIPTOR_NAME, outline.words[third]) for third in thirds)

    def _written(self, first: int, end: int) -> list[str]:
        """The tokens of the source between two of the output's, which is where its types are."""
        source = self._output.input.before.value[self.source_offset(first) : self.source_offset(end)]
        return [token.text for token in tokenize(source, self._check)]
