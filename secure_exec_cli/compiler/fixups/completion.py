"""Keeps the completion value of a source, which `eval` reports, through esbuild.

esbuild drops a statement that folds to a constant, such as `-1` or `"a" + "b"`. So a statement that might
fold is sent with a marker in front, `marker, -1`, which cannot fold. esbuild also adds statements after
classes and namespaces. Those are put inside a declaration, which has no completion value.
"""

import re
from array import array
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property

from secure_exec_cli.compiler.edits import Edit, find_all
from secure_exec_cli.compiler.fixups.objects import find_object_literals
from secure_exec_cli.compiler.fixups.statements import Statement, find_statements
from secure_exec_cli.compiler.fixups.tokens import tokenize
from secure_exec_cli.compiler.transform import Output, Rejected
from secure_exec_cli.source.program import Objects
from secure_exec_cli.system.waiting import Check

_CONSTANT_WORDS = frozenset(
    {"undefined", "null", "true", "false", "NaN", "Infinity", "this", "typeof", "void", "delete"}
)
# Found wherever a statement might start with anything but a name, and in many other places.
_ODD_START = (
    r"(?:[;{}:\n\r\u2028\u2029%s]|\*/|else|do)[^\S\n\r\u2028\u2029]*+"
    rf"(?:[^\w\s$)\]{{}},;=?:&|*>.]|\.?\d|{'|'.join(sorted(_CONSTANT_WORDS))})"
)
_CONTROL_WORDS = ("if", "for", "while", "with")  # a statement may follow their `)`
_ADDS_STATEMENTS = ("class", "enum", "namespace", "module", "export", "@")
_LONGEST_GLANCE = 1 << 14
_MAX_TRIES = 16
# Bounds the host's memory. Only the last statement that runs gives the value.
_MAX_MARKED = 10_000


def is_at_risk(source: str) -> bool:
    """False for the many short sources where a glance shows that esbuild will drop and add no statement."""
    if len(source) > _LONGEST_GLANCE or any(word in source for word in _ADDS_STATEMENTS):
        return True
    has_control = any(word in source for word in _CONTROL_WORDS)
    return re.search(_ODD_START % (")" if has_control else ""), ";" + source) is not None


class Completion:
    def __init__(self, source: str, marker: str, check: Check, which: Objects, *, has_jsx: bool) -> None:
        self._source = source
        self._marker = marker
        self._check = check
        self._has_jsx = has_jsx
        self._starts = array("I")
        self._is_declaration = bytearray()
        marked: deque[int] = deque(maxlen=_MAX_MARKED)
        has_enum = "enum" in source  # whose members are constants too
        objects = deque(
            find_object_literals(source, check, which, has_jsx=has_jsx) if which != "none" else ()
        )
        self.object_edits = [edit for each in objects for edit in each.edits()]
        passed = 0
        for statement in find_statements(source, check, has_jsx=has_jsx):
            while objects and objects[0].start < statement.first.start:
                self._starts.append(objects[0].start)
                self._is_declaration.append(False)
                passed = objects.popleft().end
            if statement.first.start < passed:
                continue
            self._starts.append(statement.first.start)
            self._is_declaration.append(statement.kind == "declaration" or statement.first.text == "export")
            if _may_fold(statement, has_enum):
                marked.append(statement.first.start)
        self._starts.extend(each.start for each in objects)  # those that hold no statement, as `{}`
        self._is_declaration.extend(bytes(len(objects)))
        self._marked = set(marked)

    def transform(self, transform: Callable[[list[Edit]], Output]) -> Output:
        """Transform with the markers, taking back any that esbuild shows not to start a statement."""
        for _ in range(_MAX_TRIES):
            if not self._marked:
                break
            try:
                # esbuild removes the space before the comma only where the marker is code.
                output = transform([Edit(at, at, f" {self._marker}{at} ,") for at in self._marked])
            except Rejected as rejected:
                transform([])  # raises if the fault is the source's own
                offset = rejected.problems[0].offset
                self._marked.remove(
                    max((at for at in self._marked if at <= offset), default=min(self._marked))
                )
                continue
            if not (misplaced := self._misplaced(output.code.value)):
                return output
            self._marked -= misplaced
        return transform([])

    def restore(self, output: Output) -> list[Edit]:
        code = output.code.value
        edits = [Edit(*found.span(), "0") for found in self._markers(code)]
        if any(self._is_declaration) or output.helpers:
            for kind, first, last in find_statements(code, self._check):
                if kind == "expression" and self._is_added(output, first.text, first.start):
                    edits += Edit(first.start, first.start, "var {} = ["), Edit(last.end, last.end, "]")
        return edits

    def _misplaced(self, code: str) -> set[int]:
        starts = {statement.first.start for statement in find_statements(code, self._check)}
        return {
            int(found[1])
            for found in self._markers(code)
            if found.start() not in starts or not code.startswith(",", found.end())
        }

    def _markers(self, code: str) -> Iterator[re.Match[str]]:
        return find_all(re.escape(self._marker) + r"(\d+)", code, self._check)

    @cached_property
    def _underscored(self) -> set[str]:
        tokens = tokenize(self._source, self._check, has_jsx=self._has_jsx)
        return {token.text.rstrip("0123456789") for token in tokens if token.text.startswith("_")}

    def _is_added(self, output: Output, first_word: str, offset: int) -> bool:
        if first_word.startswith("_") and first_word.rstrip("0123456789") not in self._underscored:
            return True
        index = bisect_right(self._starts, output.source_offset(offset, self._check)) - 1
        return index >= 0 and bool(self._is_declaration[index])


def _may_fold(statement: Statement, has_enum: bool) -> bool:
    kind, first, last = statement
    # esbuild keeps a lone literal, and "use strict" must stay a directive.
    if kind != "expression" or (first is last and first.kind == "literal"):
        return False
    return has_enum or first.kind != "word" or first.text in _CONSTANT_WORDS
