"""Follows a name to the functions that it may stand for, in JavaScript that esbuild has printed.

There every statement has its semicolon, and no name shadows another, since esbuild numbers those that would.
"""

import sys
from array import array
from collections import defaultdict
from collections.abc import Iterator

from secure_exec_cli.boundary.caller import Caller
from secure_exec_cli.compiler.fixups.tokens import CONTROL_WORDS, tokenize

CALL = "()"
# What is done to a value: each step is the name of a member, or `CALL`.
Steps = tuple[str, ...]
Lead = tuple[int, Steps]  # a value, and the steps that are still to be taken from it

_MOST_STEPS = 8
_BYTES_PER_TOKEN, _BYTES_PER_LEAD = 64, 512
_TOKENS_PER_CHECK = 4096
_ENDS = frozenset({",", ";", ")", "]", "}"})


class Outline:
    """Tokens, by their index. A bracket and all that it holds count as one when going `after` it."""

    def __init__(self, code: str, caller: Caller) -> None:
        self._caller = caller
        self.words, self.starts = ["{"], array("I", [0])
        self.after, self._scopes = array("I", [0]), array("I", [0])
        self._classes: dict[int, int] = {}  # the body of each, by its keyword
        self._known_leads: dict[Lead, list[Lead]] = {}
        self._read(code)
        # Where each value is, by its scope and its variable, or by its object and its member.
        self._values: dict[tuple[int | str, str], list[Lead]] = defaultdict(list)
        bodies = set(self._classes.values())
        for at in self.span(1, self.after[0]):
            if self._scopes[at] not in bodies:
                self._note_value(at)

    def follow(self, at: int, steps: Steps = ()) -> Iterator[Lead]:
        """Each value that the operand at `at` leads to."""
        seen: set[Lead] = set()
        waiting = [(at, steps)]
        while waiting:
            self._caller.check_progress()
            self._caller.check_room(len(self._known_leads) * _BYTES_PER_LEAD, "the outline of its source")
            if (lead := waiting.pop()) not in seen and len(lead[1]) <= _MOST_STEPS:
                seen.add(lead)
                yield lead
                if lead not in self._known_leads:
                    self._known_leads[lead] = list(self._leads(*lead))
                waiting += self._known_leads[lead]

    def variable(self, at: int, steps: Steps) -> Iterator[Lead]:
        """The values that the name at `at` is given."""
        name, scope = self.words[at], self._scopes[at]
        while scope and (scope, name) not in self._values:
            scope = self._scopes[scope]
        for value, taken in self._values.get((scope, name), ()):
            yield from self._branches(value, taken + steps)
        for value, _ in self._values.get((_unnumbered(name), steps[0]), ()) if steps else ():
            yield from self._branches(value, steps[1:])

    def parameters_at(self, at: int) -> int | None:
        """Where the parameters start, if a function or the rest of a method is at `at`."""
        words = self.words
        at += words[at] == "async"
        if words[at] == "function":
            at += 1 + (words[at + 1] == "*")
            at += words[at] != "("  # its name
            return at if words[at] == "(" else None  # or else it is a property called "function"
        following = words[self.after[at]]
        return at if following == "=>" or (following == "{" and words[at] == "(") else None

    def body(self, parameters: int) -> range:
        start = self.after[parameters] + (self.words[self.after[parameters]] == "=>")
        return range(start, self.after[start if self.words[start] == "{" else max(self._siblings(start))])

    def items(self, bracket: int) -> list[int]:
        """Where each of the things that a bracket lists starts."""
        return [at for at in self._children(bracket) if at == bracket + 1 or self.words[at - 1] == ","]

    def operand(self, at: int) -> Iterator[int]:
        """Every token of the operand at `at`, with its member accesses and its calls."""
        return self.span(at, self.after[max((last for last, _ in self._suffixes(at)), default=at)])

    def _suffixes(self, at: int) -> Iterator[tuple[int, str]]:
        """Each member access and call that follows the token at `at`."""
        while self.words[at := self.after[at]] in (".", "?.", "("):
            at += self.words[at] != "("
            yield at, CALL if self.words[at] == "(" else self.words[at]

    def span(self, start: int, end: int) -> Iterator[int]:
        for first in range(start, end, _TOKENS_PER_CHECK):
            self._caller.check_progress()
            yield from range(first, min(first + _TOKENS_PER_CHECK, end))

    def _read(self, code: str) -> None:
        words, opened = self.words, [0]
        classes: dict[int, int] = {}  # those whose body is still to come, by their scope
        for at, token in enumerate(tokenize(code, self._caller.check_progress), 1):
            if at % _TOKENS_PER_CHECK == 0:
                self._caller.check_room(at * _BYTES_PER_TOKEN, "the outline of its source")
            words.append(sys.intern(token.text))
            self.starts.append(token.start)
            self.after.append(at + 1)
            self._scopes.append(scope := opened[-1])
            if token.text == "{" and scope in classes:
                self._classes[classes.pop(scope)] = at
            if token.kind == "open":
                opened.append(at)
            elif token.kind == "close" and scope:
                self.after[opened.pop()] = at + 1
            elif token.kind == "word" and token.text == "class":
                classes[scope] = at
        self.after[0] = len(words)
        for _ in range(4):  # so that looking ahead stays in range
            words.append(";")
            self.starts.append(len(code))
            self.after.append(len(self.after))

    def _note_value(self, at: int) -> None:
        words, scope = self.words, self._scopes[at]
        word, value = words[at], self.after[at] + 1
        if word == "class" or (word == "function" and words[at + 1] != "("):
            self._values[scope, words[at + 1]].append((at, ()))
        elif words[value - 1] != "=" or words[value] == "=":
            return
        elif words[at - 1] == ".":
            self._values[_unnumbered(words[at - 2]), word].append((value, ()))
        elif word == "{":
            for key in self.items(at):
                self._values[scope, words[key + 2 * (words[key + 1] == ":")]].append((value, (words[key],)))
        elif word == "[":
            for item in self.items(at):
                self._values[scope, words[item]].append((value, ("[]",)))
        else:
            self._values[scope, word].append((value, ()))

    def _leads(self, at: int, steps: Steps) -> Iterator[Lead]:
        word = self.words[at]
        if parameters := self.parameters_at(at):
            if steps[:1] == (CALL,):
                for result in self._results(parameters):
                    yield from self._branches(result, steps[1:])
            elif not steps and self.words[parameters + 1] == ".":
                for callee in self._given_all(parameters):
                    yield from self.variable(callee, ())
            return
        if word == "new":  # members of the class and of its instances are not told apart
            at, word = at + 1, self.words[at + 1]
        taken = tuple(step for _, step in self._suffixes(at))[self.words[at - 1] == "new" :]
        steps = taken + steps
        if word == "(":
            yield from self._branches(at + 1, steps)
        elif word == "Object" and taken == ("freeze", CALL):
            yield at + 4, steps[2:]
        elif word in ("{", "class"):
            yield from self._members(self._classes.get(at, at), steps)
        else:
            yield from self.variable(at, steps)

    def _members(self, brace: int, steps: Steps) -> Iterator[Lead]:
        for at in self._children(brace) if steps else ():
            if self.words[at] == steps[0] and self.words[at - 1] in ("{", "}", ",", ";", "static", "async"):
                joint = self.words[at + 1]
                yield at + 2 if joint in (":", "=") else at + 1 if joint == "(" else at, steps[1:]

    def _branches(self, at: int, steps: Steps) -> Iterator[Lead]:
        """The operands that may be the value of the expression at `at`. A declaration is its own."""
        yield at, steps
        for operator in self._siblings(at) if self.words[at] not in ("function", "class") else ():
            if self.words[operator] == "=>" and self.words[operator + 1] != "{":
                return
            if self.words[operator] in ("?", ":", "??", "|"):
                yield operator + 1, steps

    def _results(self, parameters: int) -> Iterator[int]:
        body = self.body(parameters)
        if self.words[body.start] != "{":
            yield body.start
            return
        resume = 0
        for at in self.span(body.start, body.stop):
            if at < resume:
                continue
            if self.words[at] == "return":
                yield at + 1
            elif self.parameters_at(at) == at and self.words[at - 1] not in CONTROL_WORDS:
                resume = self.body(at).stop

    def _given_all(self, parameters: int) -> Iterator[int]:
        """What a function of `(...all)` hands its arguments on to."""
        rest = self.words[parameters : parameters + len("(...a)")]
        ends = (rest, [".", "apply", "(", "this", ",", *rest[-2:]])
        body = self.body(parameters)
        for at in self.span(body.start, body.stop):
            if self.words[at - 1] != "." and any(
                self.words[at + 1 : at + 1 + len(end)] == end for end in ends
            ):
                yield at

    def _siblings(self, at: int) -> Iterator[int]:
        """The outermost tokens of the expression that starts at `at`."""
        for sibling in self._between(at, self.after[0]):
            if sibling > at and self.words[sibling] in _ENDS:
                return
            yield sibling

    def _children(self, bracket: int) -> Iterator[int]:
        return self._between(bracket + 1, self.after[bracket] - 1)

    def _between(self, at: int, end: int) -> Iterator[int]:
        due = at + _TOKENS_PER_CHECK
        while at < end:
            if at > due:
                due = at + _TOKENS_PER_CHECK
                self._caller.check_progress()
            yield at
            at = self.after[at]


def _unnumbered(name: str) -> str:
    """A namespace `N` is filled through a parameter `N2`."""
    return name.rstrip("0123456789")
