"""One call of esbuild's transform API, with every position traced to the source as written."""

from collections.abc import Iterable
from itertools import accumulate, islice
from typing import Any, NamedTuple

from secure_exec_cli.boundary import esbuild_protocol as protocol
from secure_exec_cli.boundary.caller import Caller
from secure_exec_cli.compiler.edits import Edit, EditedText, find_all
from secure_exec_cli.compiler.fixups.first_use import tokens_of
from secure_exec_cli.errors import RunStopped
from secure_exec_cli.source.program import NO_OPTIONS, CompilerOptions, Language
from secure_exec_cli.source.sourcemap import SourceMap
from secure_exec_cli.source.text import Text
from secure_exec_cli.system.waiting import Check

COMMONJS_NAMES = ("require", "module", "exports", "__dirname", "__filename")
# Indentation grows with the square of the depth: 40 kB of nested braces took 6 GB.
_DEEPEST_INDENTED = 200
_STEPS_PER_CHECK = 1 << 14
_BYTES_PER_EDIT = 400
_IGNORED_PRAGMAS = ("The JSX factory cannot be set", "The JSX import source cannot be set")


class Options(NamedTuple):
    language: Language
    is_module: bool
    project: CompilerOptions = NO_OPTIONS  # the next two start from it, and the source may change them
    automatic_jsx: bool = False
    legacy_decorators: bool = False
    keep_decorators: bool = False
    keep_names: bool = False
    keep_unused_imports: bool = False
    keep_unused_values: bool = False  # as `keep_unused_imports`, but an import of only types still goes
    top_level_this: str | None = None  # a name to write in its place
    commonjs_names: str | None = None  # one to write for each that the source does not declare
    refuse_top_level_await: bool = False

    @property
    def has_jsx(self) -> bool:
        return self.language in ("tsx", "jsx")


class Problem(NamedTuple):
    message: str
    offset: int


class Rejected(Exception):
    """esbuild found errors. They are in the order of the source."""

    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems


class Output(NamedTuple):
    input: EditedText
    code: Text
    map: SourceMap
    has_jsx: bool  # the input
    may_import_jsx: bool = False  # from the automatic runtime
    ignores_jsx_pragma: bool = False  # one that is for the other JSX runtime

    @property
    def helpers(self) -> str:
        """The start of the code, if esbuild declared functions of its own there."""
        code = self.code.value
        start = code[: self.code.offset(*self.map.first_position())] if "var __" in code else ""
        return start if "var __" in start else ""

    def source_offset(self, code_offset: int, check: Check) -> int:
        position = self.map.lookup(*self.code.position(code_offset), check)
        return self.input.offset_before(self.input.offset(*position))


def transform(source: Text, edits: list[Edit], options: Options, caller: Caller) -> Output:
    """Transform `source` with `edits` made to it. Raises `Rejected`."""
    text = EditedText(source, edits + _make_safe(source.value, caller), caller.check_progress)
    request = {
        "command": "transform",
        "flags": _flags(options, text.value, caller.check_progress),
        "inputFS": False,
        "input": text.value.encode(),
    }
    response = _ask_esbuild(request, caller)
    if errors := response["errors"]:
        problems = []
        for error in errors:
            caller.check_progress()
            problems.append(Problem(error["text"], text.offset_before(_offset(text, error["location"]))))
        raise Rejected(sorted(problems, key=lambda problem: problem.offset))
    ignores_pragma = any(each["text"].startswith(_IGNORED_PRAGMAS) for each in response["warnings"])
    may_import = options.has_jsx and (options.automatic_jsx or "@jsxRuntime" in text.value)
    code, map = Text(response["code"]), SourceMap(response["map"])
    return Output(text, code, map, options.has_jsx, may_import, ignores_pragma)


def _ask_esbuild(request: dict[str, object], caller: Caller) -> dict[str, Any]:
    try:
        response = protocol.decode(caller.ask_esbuild(protocol.encode(request)), caller.check_progress)
        if not isinstance(response, dict):
            raise protocol.ProtocolError("the response is not an object")
        if "error" in response:
            raise protocol.ProtocolError(response["error"])
    except protocol.ProtocolError as error:
        raise RunStopped("ERR_INTERNAL", f"{protocol.FAILURE_HEADING}{error}") from None
    return response


def _flags(options: Options, source: str, check: Check) -> list[str]:
    switches = {
        "--sourcefile=source.mjs": options.is_module,
        "--supported:decorators=true": options.keep_decorators,
        "--supported:top-level-await=false": options.refuse_top_level_await,
        "--keep-names": options.keep_names,
        f"--define:this={options.top_level_this}": options.top_level_this,
        "--minify-whitespace": _is_deeply_nested(source, options, check),
    }
    settings = {
        '"experimentalDecorators":true': options.legacy_decorators,
        '"useDefineForClassFields":false': not options.project.defines_fields(options.legacy_decorators),
        '"verbatimModuleSyntax":true': options.keep_unused_imports,
        '"importsNotUsedAsValues":"preserve"': options.project.keep_imports,
        '"preserveValueImports":true': options.keep_unused_values,
    }
    flags = [*protocol.FLAGS, f"--loader={options.language}", *filter(switches.get, switches)]
    if options.has_jsx:
        flags += _jsx_flags(options)
    if options.commonjs_names:
        flags += (f"--define:{name}={options.commonjs_names}" for name in COMMONJS_NAMES)
    if chosen := ",".join(filter(settings.get, settings)):
        flags.append('--tsconfig-raw={"compilerOptions":{' + chosen + "}}")
    return flags


def _jsx_flags(options: Options) -> list[str]:
    project = options.project
    values = {
        "--jsx": "automatic" if options.automatic_jsx else None,
        "--jsx-import-source": project.jsx_import_source,
        "--jsx-factory": project.jsx_factory,
        "--jsx-fragment": project.jsx_fragment,
        "--jsx-dev": "true" if project.jsx_dev_file else None,
        "--sourcefile": None if options.is_module else project.jsx_dev_file,
    }
    return [f"{flag}={value}" for flag, value in values.items() if value]


def _make_safe(source: str, caller: Caller) -> list[Edit]:
    edits: list[Edit] = []
    try:
        source.encode()
    except UnicodeEncodeError:
        # UTF-8 cannot carry a lone surrogate, but an escape can. A backslash before one means nothing.
        for found in find_all(r"\\\\|\\?([\ud800-\udfff])", source, caller.check_progress):
            caller.check_room(len(edits) * _BYTES_PER_EDIT, "the edits of its source")
            if found[1]:
                edits.append(Edit(*found.span(), f"\\u{ord(found[1]):04x}"))
    if "sourceMappingURL=" in source:
        # esbuild would merge the source's own map into ours. It heeds only the last such comment.
        edits.append(Edit(len(source), len(source), "\n//# sourceMappingURL=none:"))
    return edits


def _is_deeply_nested(source: str, options: Options, check: Check) -> bool:
    """Brackets are counted first, and tokens only if that says yes. The memory cap stops what this misses."""
    if source.count("{") + source.count("[") <= _DEEPEST_INDENTED:
        return False
    signs = bytes.maketrans(b"{[}]", b"\x01\x01\xff\xff")
    brackets = source.encode().translate(signs, bytes(set(range(256)) - set(b"{[}]")))
    if not _goes_deep(memoryview(brackets).cast("b"), check):
        return False
    tokens = tokens_of(source, check, has_jsx=options.has_jsx)
    steps = ((token.kind == "open") - (token.kind == "close") for token in tokens)
    return _goes_deep(steps, check)


def _goes_deep(steps: Iterable[int], check: Check) -> bool:
    depths = accumulate(steps)
    while (deepest := max(islice(depths, _STEPS_PER_CHECK), default=None)) is not None:
        if deepest > _DEEPEST_INDENTED:
            return True
        check()
    return False


def _offset(text: Text, location: dict[str, Any] | None) -> int:
    return text.offset(location["line"], location["column"] + 1, in_bytes=True) if location else 0
