"""From a source to a `Program`. The compiler itself runs where the backend has it."""

import re

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import BadCall, SourceSyntaxError
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.source.program import NO_OPTIONS, CompilerOptions, Format, Language, Objects, Program
from secure_exec_cli.source.text import Text
from secure_exec_cli.source.transpiled import Trace, Transpiled, TranspileRequest

_ENDINGS: dict[str, tuple[Language, Format]] = {
    "js": ("js", "detect"),
    "mjs": ("js", "module"),
    "cjs": ("js", "commonjs"),
    "jsx": ("jsx", "detect"),
    "mts": ("ts", "module"),
    "cts": ("ts", "commonjs"),
    "tsx": ("tsx", "detect"),
}
_TYPESCRIPT: tuple[Language, Format] = ("ts", "detect")
# No search goes past the next opening brace, so all of them together take linear time.
_OBJECT_START = r"""\{(?=(?:\s++|//[^\n{]*+\n)*+(?:[\w$]++\s*+[,:/]|["'\[]|\.\.\.|/[*/]))"""
_BEFORE_STATEMENT = (";", "{", "}", ")", "*/", "else")
_BEFORE_OPERAND = (",", "(", "[", "=", "=>", ":", "?")
_LONGEST_LINE = 500
_BRACES_PER_CHECK = 1 << 10
# esbuild knows no types. A library that finds none recorded often goes on, and injects or converts nothing.
_NO_METADATA = (
    'The option "emitDecoratorMetadata" of tsconfig.json is not supported, so decorators are told no types. '
    "Name each type that they need, and set the option to false."
)


def decode_source(data: bytes) -> str:
    """The text of a file, without its BOM. As in Node, a bad byte becomes U+FFFD."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", "replace")
    return data.decode("utf-8", "replace").removeprefix("\ufeff")


def kind_of(filename: str) -> tuple[Language, Format]:
    """What a file's ending says of it."""
    _, dot, ending = filename.rpartition(".")
    return _ENDINGS.get(ending, _TYPESCRIPT) if dot else _TYPESCRIPT


def compile_source(
    source: str,
    filename: str,
    budget: Budget,
    backend: Backend,
    *,
    language: Language | None = None,
    options: CompilerOptions = NO_OPTIONS,
    wants_last_expression: bool = False,
    objects: Objects = "none",
    is_in_session: bool = False,
) -> Program:
    """Raises `SourceSyntaxError`, or `RunStopped` through the budget. Plain JavaScript is not parsed here.

    With `wants_last_expression`, the code's completion value is that of the source as written. Only then
    may a statement be one of `objects`.
    """
    source = source.removeprefix("\ufeff")
    usual_language, format = kind_of(filename)
    language = language or usual_language
    if not wants_last_expression or (objects == "unmistakable" and not _may_end_with_object(source, budget)):
        objects = "none"
    if language == "js" and objects == "none":
        return Program(source, format, source, filename)

    request = TranspileRequest(
        options, source, language, format, wants_last_expression, is_in_session, objects
    )
    done = transpile(request, filename, budget, backend)
    if done is None:
        return Program(source, format, source, filename)
    program = Program(done.code, done.format, source, filename, size=done.size_beside(source))
    program.locate = Trace(program.source_text, program.code_text, done).locate
    program.own_start = done.own_line, done.own_column
    if options.decorator_metadata and done.has_legacy_decorators:
        program.note = _NO_METADATA
    return program


def transpile(
    request: TranspileRequest, filename: str, budget: Budget, backend: Backend
) -> Transpiled | None:
    """None if plain JavaScript needs no change. The answer may be a worker's, so its form is checked."""
    values = backend.ask(budget, "compiler.transpile:transpile", tuple(request.project), *request[1:])
    budget.check()
    match values:
        case []:
            return None
        case [str(message), int(offset)] if 0 <= offset <= len(request.source):
            position = Text(request.source).position(offset)
            raise SourceSyntaxError(message, request.source, filename, *position)
        case _ if len(values) == len(Transpiled._fields) and (done := Transpiled(*values)).is_well_formed:
            return done
    raise BadCall("the compiler's answer is malformed")


def _may_end_with_object(source: str, budget: Budget) -> bool:
    """A glance, which spares most code the tokenizer. It errs towards true."""
    last_line = source.rstrip("; \t\r\n").rpartition("\n")[2]
    if not (last_line.endswith(("}", "*/")) or "//" in last_line):
        return False
    for count, brace in enumerate(re.finditer(_OBJECT_START, source), 1):
        if count % _BRACES_PER_CHECK == 0:
            budget.check_progress()
        before = source[max(brace.start() - _LONGEST_LINE, 0) : brace.start()].rstrip(" \t")
        line = before.rstrip().rpartition("\n")[2]
        if not line or line.endswith(_BEFORE_STATEMENT):
            return True
        if before[-1].isspace() and ("//" in line or not line.endswith(_BEFORE_OPERAND)):
            return True
    return False
