"""The brackets, names and constant strings of JavaScript that is known to parse.

It reads what the compiler made, where types, JSX and type-only imports are gone. A number here is the
index of a token, and a `range` is an expression.
"""

import re
import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from secure_exec_cli.compiler.fixups.tokens import Token, tokenize
from secure_exec_cli.compiler.program import Program
from secure_exec_cli.compiler.text import Text
from secure_exec_cli.limits import Budget
from secure_exec_cli.result import Diagnostic

DEEPEST = 16  # constants that are made of constants
_LONGEST_STRING = 1 << 16
_TOKEN_BYTES = 250
_STEPS_PER_CHECK = 1024
_ESCAPE = re.compile(
    r"\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|u\{([\da-fA-F]+)\}|([0-3][0-7]{0,2})|(\r\n|.))", re.S
)
_ESCAPED = dict(zip("bfnrtv", "\b\f\n\r\t\v", strict=True)) | dict.fromkeys(("\r\n", *"\r\n\u2028\u2029"), "")
_NOT_FUNCTIONS = ("if", "for", "while", "with", "switch", "await")


class Binding(NamedTuple):
    scope: range
    value: range | None = None  # what a constant is set to
    module: str | None = None  # what it was imported from
    member: str | None = None  # the export that it stands for, if not the whole module


class Outline:
    def __init__(self, program: Program, budget: Budget) -> None:
        self._program = program
        self._code = Text(program.code)
        self._budget = budget
        self._steps = 0
        self._cpu_s = time.thread_time()
        self.tokens: list[Token] = []
        self._closers: dict[int, int] = {}
        self._bindings: dict[str, list[Binding]] = {}
        self._changed: set[str] = set()
        self._read_tokens()
        self._read_names()

    def diagnostic(
        self, at: int, code: str, message: str, severity: Literal["error", "note"] = "error"
    ) -> Diagnostic:
        self._budget.check()
        self._budget.hold(_TOKEN_BYTES * 4 + len(message), "the outline of its source")
        line, column = self._program.original_position(*self._code.position(self.tokens[at].start))
        file = self._program.filename
        return Diagnostic(code=code, message=message, severity=severity, file=file, line=line, column=column)

    def text(self, at: int) -> str:
        return self.tokens[at].text if 0 <= at < len(self.tokens) else ""

    def end_of(self, at: int) -> int:
        """Just past a token, or past all that it opens."""
        self._step()
        return self._closers.get(at, at) + 1

    def items(self, opener: int) -> list[range]:
        """What commas separate between brackets."""
        return self.split(range(opener + 1, self.end_of(opener) - 1), ",")

    def split(self, span: range, separator: str) -> list[range]:
        parts, start, at = [], span.start, span.start
        while at < span.stop:
            if self.text(at) == separator:
                parts.append(range(start, at))
                start = at + 1
            at = self.end_of(at)
        return [*parts, range(start, span.stop)] if start < span.stop else parts

    def arguments(self, callee: int) -> list[range]:
        """Empty unless the token is called. To define a method is not to call it."""
        opener = callee + 1 + (self.text(callee + 1) == "?.")
        if self.text(opener) != "(" or self.text(callee - 1) == "function":
            return []
        after = self.end_of(opener)
        return [] if self.text(after) == "{" and not self.tokens[after].starts_line else self.items(opener)

    def binding(self, at: int) -> Binding | None:
        """The innermost declaration of a name."""
        found = None
        for binding in self._bindings.get(self.text(at), ()):
            self._step()
            if at in binding.scope and (found is None or len(binding.scope) < len(found.scope)):
                found = binding
        return found

    def follow(self, span: range) -> range:
        """The expression behind any parentheses and constants."""
        for _ in range(DEEPEST):
            if self.text(span.start) == "(" and self.end_of(span.start) == span.stop:
                span = span[1:-1]
                continue
            is_name = len(span) == 1 and self.text(span.start) not in self._changed
            binding = self.binding(span.start) if is_name else None
            if not binding or not binding.value:
                break
            span = binding.value
        return span

    def string(self, span: range, depth: int = 0) -> str | None:
        """The value of an expression that is made of string literals and constants alone."""
        span = self.follow(span)
        if not span or depth > DEEPEST:
            return None
        parts: list[str | range] = [*self.split(span, "+")]
        if len(parts) == 1:
            first = self.tokens[span.start]
            if first.text[0] not in "\"'`" or self.end_of(span.start) != span.stop:
                return None
            parts = [*self._string_parts(span)]
        value = ""
        for part in parts:
            text = part if isinstance(part, str) else self.string(part, depth + 1)
            if text is None or len(value) + len(text) > _LONGEST_STRING:
                return None
            value += text
        return value

    def static_imports(self) -> Iterator[int]:
        """The specifier of each `import` and `export ... from` statement."""
        at = 0
        while at < len(self.tokens):
            if self.tokens[at].kind == "word" and self.text(at) in ("import", "export"):
                specifier = self._specifier_of(at)
                if specifier is not None:
                    yield specifier
            at = self.end_of(at)

    def loaded_by(self, span: range) -> str | None:
        """The specifier, if the expression is `require("x")` or `await import("x")`."""
        span = span[1:] if self.text(span.start) == "await" else span
        if self.text(span.start) not in ("require", "import") or self.end_of(span.start + 1) != span.stop:
            return None
        arguments = self.arguments(span.start)
        return self.string(arguments[0]) if arguments else None

    def _specifier_of(self, keyword: int) -> int | None:
        at = keyword + 1
        if self.text(keyword) == "import" and self._is_quoted(at):
            return at
        if self.text(at) in ("(", ".") or (
            self.text(keyword) == "export" and self.text(at) not in ("{", "*")
        ):
            return None
        while self.text(at) not in ("", ";", "import", "export"):
            if self.text(at) == "from" and self._is_quoted(at + 1):
                return at + 1
            at = self.end_of(at)
        return None

    def _is_quoted(self, at: int) -> bool:
        return self.text(at).startswith(('"', "'"))

    def _string_parts(self, span: range) -> Iterator[str | range]:
        at = span.start
        while at < span.stop:
            token = self.tokens[at]
            is_last = at == span.stop - 1
            yield _ESCAPE.sub(
                _unescape, self._code.value[token.start + 1 : token.end - (1 if is_last else 2)]
            )
            start = at = at + 1
            while at < span.stop and (self.text(at) != "`" or self.tokens[at].kind in ("open", "literal")):
                at = self.end_of(at)
            if not is_last:
                yield range(start, at)

    def _read_tokens(self) -> None:
        openers = []
        for at, token in enumerate(tokenize(self._code.value, self._step)):
            if at % _STEPS_PER_CHECK == 0:
                self._budget.check_room(at * _TOKEN_BYTES, "the outline of its source")
            self.tokens.append(token)
            if token.kind == "open":
                openers.append(at)
            elif token.kind == "close" and openers:
                self._closers[openers.pop()] = at

    def _read_names(self) -> None:
        scopes = [range(len(self.tokens))]
        for at, token in enumerate(self.tokens):
            after = self.end_of(at)
            while at >= scopes[-1].stop:
                scopes.pop()
            if token.text == "{":
                scopes.append(range(at, after))
            elif token.text == "(" and self.text(at - 1) == "for":
                scopes.append(range(at, self._body_end(after)))
            elif token.text == "(" and self.text(after) == "{" and self.text(at - 1) not in _NOT_FUNCTIONS:
                self._bind_pattern(range(at + 1, after - 1), range(at, self.end_of(after)))
            elif (token.text == "(" or token.kind == "word") and self.text(after) == "=>":
                self._bind_pattern(range(at, after), range(at, self._body_end(after + 1)))
            elif token.kind != "word":
                continue
            elif token.text in ("const", "let", "var"):
                self._bind_variables(at, scopes[-1])
            elif self.text(at - 1) in ("function", "class"):
                self._bind(at, Binding(scopes[-1]))
            elif self.text(at + 1) == "." and self.text(at + 3) == "=" and self.text(at + 4) != "=":
                self._changed.add(token.text)
        for specifier in self.static_imports():
            self._bind_imports(specifier)

    def _bind_variables(self, keyword: int, scope: range) -> None:
        at = keyword
        while at == keyword or self.text(at) == ",":
            target = range(at + 1, self.end_of(at + 1))
            at, value = target.stop, None
            if self.text(at) == "=":
                value = range(at + 1, at := self._expression_end(at + 1))
            module = self.loaded_by(value) if value else None
            if len(target) == 1:
                is_constant = self.text(keyword) == "const"
                self._bind(target.start, Binding(scope, value if is_constant else None, module))
            elif module:
                for item in filter(None, self.items(target.start)):
                    self._bind(item[-1], Binding(scope, None, module, self.text(item.start)))
            else:
                self._bind_pattern(target, scope)

    def _bind_pattern(self, pattern: range, scope: range) -> None:
        at = pattern.start
        while at < pattern.stop:
            self._step()
            if self.text(at) == "=":
                at = self._expression_end(at + 1)
                continue
            if self.text(at + 1) != ":":
                self._bind(at, Binding(scope))
            at += 1

    def _bind_imports(self, specifier: int) -> None:
        whole = Binding(range(len(self.tokens)), None, self.string(range(specifier, specifier + 1)))
        start = specifier
        while start > 0 and self.text(start) not in ("import", "export"):
            start -= 1
        if self.text(start) == "export":
            return
        for clause in filter(None, self.split(range(start + 1, specifier - 1), ",")):
            if self.text(clause.start) != "{":
                self._bind(clause[-1], whole)
                continue
            for item in filter(None, self.items(clause.start)):
                name = self.text(item.start)
                self._bind(item[-1], whole._replace(member=None if name == "default" else name))

    def _bind(self, at: int, binding: Binding) -> None:
        self._bindings.setdefault(self.text(at), []).append(binding)

    def _body_end(self, start: int) -> int:
        return self.end_of(start) if self.text(start) == "{" else self._expression_end(start)

    def _expression_end(self, start: int) -> int:
        at = start
        while at < len(self.tokens):
            token = self.tokens[at]
            is_next_statement = token.starts_line and token.kind == "word" and self.tokens[at - 1].ends_value
            if token.kind == "close" or token.text in (",", ";") or (is_next_statement and at > start):
                break
            at = self.end_of(at)
        return at

    def _step(self) -> None:
        self._steps += 1
        if self._steps % _STEPS_PER_CHECK == 0:
            before, self._cpu_s = self._cpu_s, time.thread_time()
            self._budget.charge_cpu(self._cpu_s - before)
            self._budget.check()


def _unescape(found: re.Match[str]) -> str:
    if digits := found[1] or found[2] or found[3]:
        return chr(min(int(digits, 16), 0x10FFFF))
    return chr(int(found[4], 8)) if found[4] else _ESCAPED.get(found[5], found[5])
