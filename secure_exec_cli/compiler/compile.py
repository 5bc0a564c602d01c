"""From a source to a `Program`. What plain JavaScript does not need is imported on first use."""

from secure_exec_cli.budget import Budget
from secure_exec_cli.compiler.program import NO_OPTIONS, CompilerOptions, Format, Language, Program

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
    *,
    language: Language | None = None,
    options: CompilerOptions = NO_OPTIONS,
    wants_last_expression: bool = False,
    may_be_object: bool = False,
    is_in_session: bool = False,
) -> Program:
    """Raises `SourceSyntaxError`, or `RunStopped` through the budget. Plain JavaScript is not parsed here.

    With `wants_last_expression`, the code's completion value is that of the source as written. With
    `may_be_object` too, a statement may be an object literal.
    """
    source = source.removeprefix("\ufeff")
    usual_language, format = kind_of(filename)
    language = language or usual_language
    if language == "js" and not may_be_object:
        return Program(source, format, source, filename)

    from secure_exec_cli.compiler.transpile import TranspileRequest, transpile

    request = TranspileRequest(
        source, language, format, wants_last_expression, is_in_session, options, may_be_object
    )
    return transpile(request, filename, budget)
