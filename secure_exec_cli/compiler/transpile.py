"""From TypeScript or JSX to JavaScript. Most sources take one call of esbuild; some take a few."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from secure_exec_cli.boundary.caller import Caller
from secure_exec_cli.compiler.edits import Edit, EditedText, find_all
from secure_exec_cli.compiler.fixups import decorators, jsx_imports, returns
from secure_exec_cli.compiler.transform import (
    COMMONJS_NAMES,
    Options,
    Output,
    Problem,
    Rejected,
    transform,
)
from secure_exec_cli.source.program import CompilerOptions
from secure_exec_cli.source.text import Text
from secure_exec_cli.source.transpiled import Transpiled, TranspileRequest, pack_shifts
from secure_exec_cli.system.lru import Lru
from secure_exec_cli.system.threads import ProcessLock
from secure_exec_cli.system.waiting import Check

if TYPE_CHECKING:
    from secure_exec_cli.compiler.fixups.completion import Completion
    from secure_exec_cli.compiler.fixups.statements import Statement

_LONGEST_MESSAGE = 500
_MAY_IMPORT_VALUE = r"import\b(?!\s*+[(.]|\s++type\s*+[{*])"
_EMPTY_EXPORT = r"export ?[{][}];"  # as esbuild writes it
_MAY_USE_COMMONJS = rf"\b(?:{'|'.join(COMMONJS_NAMES)})\b"


class _NoObject(Exception):
    """The braces of a source are all blocks."""


_cache: Lru[TranspileRequest, Transpiled] = Lru(most_entries=256, most_size=8 << 20)
_cache_lock = ProcessLock()


def transpile(caller: Caller, project: Sequence[Any], *fields: Any) -> Sequence[object]:
    """A `Transpiled`, or a syntax error's message and offset. Nothing, if JavaScript needs no change."""
    request = TranspileRequest(CompilerOptions(*project), *fields)
    try:
        try:
            return _transpile_or_doubt(request, caller)
        except _NoObject:
            return () if request.language == "js" else _transpile(request._replace(objects="none"), caller)
    except Rejected as rejected:
        message, offset = rejected.problems[0]
        return message[:_LONGEST_MESSAGE], offset


def _transpile_or_doubt(request: TranspileRequest, caller: Caller) -> Transpiled:
    """An object that is valid only as a block, as `{ a: { break a } }` is, was not unmistakable after all."""
    try:
        return _transpile(request, caller)
    except Rejected as as_object:
        if request.objects != "unmistakable":
            raise
        try:
            _transpile(request._replace(objects="none"), caller)
        except Rejected as as_block:
            raise max(as_object, as_block, key=lambda each: each.problems[0].offset) from None
        raise _NoObject from None


def _transpile(request: TranspileRequest, caller: Caller) -> Transpiled:
    with _cache_lock:
        done = _cache.get(request)
    if done is None:
        done = _Job(request, caller).run()
        with _cache_lock:
            _cache.put(request, done, done.size_beside(request.source))
    return done


class _Job:
    def __init__(self, request: TranspileRequest, caller: Caller) -> None:
        source = request.source
        self._request = request
        self._source = Text(source)
        self._caller = caller
        self._check = caller.check_progress
        self._marker = f"$sx{os.urandom(8).hex()}$"  # no source can spell it, even with escapes
        self._returns: dict[int, Edit] = {}
        self._objects: list[Edit] = []
        self._completion: Completion | None = None
        # To esbuild even `export type` makes a module, where `this` is undefined. The engine decides that.
        hides_this = "this" in source and ("import" in source or "export" in source)
        self._options = Options(
            request.language,
            is_module=request.format == "module",
            project=request.project,
            automatic_jsx=request.project.automatic_jsx,
            keep_unused_values=request.is_in_session,
            top_level_this=f"{self._marker}this" if hides_this else None,
        )
        self._is_typescript = request.language in ("ts", "tsx")
        stated = decorators.stated_choice(self._source, self._options, caller)
        stated = request.project.legacy_decorators if stated is None else stated
        if stated and self._is_typescript:
            self._options = self._options._replace(legacy_decorators=True)
        self._is_stated = stated == self._options.legacy_decorators  # JavaScript has only the standard kind

    def run(self) -> Transpiled:
        self._protect_completion(always=self._request.objects != "none")
        if self._request.objects == "unmistakable" and not self._objects:
            raise _NoObject
        output, is_kind_known = self._transform(), self._is_stated
        output = self._heed_jsx_pragma(output)
        if self._may_turn_legacy() and "__decorateElement" in output.helpers:
            from secure_exec_cli.compiler.fixups.decorator_kinds import read_kind

            decorated = self._transform_aside(self._options._replace(keep_decorators=True))
            is_legacy, is_kind_known = read_kind(decorated, self._caller)
            if is_legacy:
                self._options = self._options._replace(legacy_decorators=True)
                output = self._transform()
        format = "module" if self._lost_module_syntax(output) else self._request.format

        edits: list[Edit] | None = []
        if output.helpers or output.map.names:
            from secure_exec_cli.compiler.fixups import names

            edits = names.restore(output, self._check, hides_jsx=self._request.is_in_session)
        if edits is None:
            self._options = self._options._replace(keep_names=True)
            self._protect_completion(always=True)  # it adds a statement after each function
            output, edits = self._transform(), []
        if output.helpers and not is_kind_known:
            edits += decorators.guard(output)
        if self._request.is_in_session:
            edits = jsx_imports.hide(output, edits, self._check)
        elif format != "module":
            edits += self._require_jsx_runtime(output)
        if self._returns:
            edits += self._replace_all(output, returns.DISGUISED.format(self._marker), returns.RESTORED)
        empty_exports = self._drop_empty_exports(output) if format != "module" else []
        edits += empty_exports
        if self._options.top_level_this:
            this = "(void 0)" if empty_exports else "this"
            edits += self._replace_all(output, self._options.top_level_this, this)
        if self._request.is_in_session and "enum" in self._source.value:
            edits += _start_enums_afresh(output, self._check)
        if self._completion:
            edits += self._completion.restore(output)
        code = EditedText(output.code, edits, self._check)
        own_start = code.position(code.offset_after(len(output.helpers))) if output.helpers else (1, 1)
        return Transpiled(
            code.value,
            format,
            output.input.value if output.input.shifts else "",
            pack_shifts(output.input.shifts),
            output.code.value if code.shifts else "",
            pack_shifts(code.shifts),
            output.map.document,
            *own_start,
            self._options.automatic_jsx,
            self._options.legacy_decorators,
            decorators.has_legacy(output),
        )

    def _heed_jsx_pragma(self, output: Output) -> Output:
        """`@jsxImportSource` chooses the automatic runtime and `@jsx` the classic one, which wins."""
        for is_automatic in (True, False):
            if output.ignores_jsx_pragma and self._options.automatic_jsx != is_automatic:
                self._options = self._options._replace(automatic_jsx=is_automatic)
                output = self._transform()
        return output

    def _require_jsx_runtime(self, output: Output) -> list[Edit]:
        """The imports that esbuild adds for JSX must not make an ES module of a CommonJS file."""
        code, edits = output.code.value, jsx_imports.as_requires(output, self._check)
        if not edits or not self._needs_commonjs(code):
            return []
        added = {edit.start for edit in edits}
        for kind, first, _ in _statements(code, self._check):
            is_own = kind == "type" and first.text in ("import", "export") and first.start not in added
            if is_own and not (self._is_typescript and re.compile(_EMPTY_EXPORT).match(code, first.start)):
                return []
        return edits

    def _may_turn_legacy(self) -> bool:
        return self._is_typescript and not self._is_stated and not self._options.legacy_decorators

    def _protect_completion(self, *, always: bool = False) -> None:
        if self._request.wants_last_expression and not self._completion:
            from secure_exec_cli.compiler.fixups import completion

            source, has_jsx = self._source.value, self._options.has_jsx
            if always or completion.is_at_risk(source):
                self._completion = completion.Completion(
                    source, self._marker, self._check, self._request.objects, has_jsx=has_jsx
                )
                self._objects = self._completion.object_edits

    def _transform(self) -> Output:
        return (
            self._completion.transform(self._transform_with) if self._completion else self._transform_with([])
        )

    def _transform_with(self, edits: list[Edit]) -> Output:
        while True:
            try:
                return transform(
                    self._source,
                    [*edits, *self._objects, *self._returns.values()],
                    self._options,
                    self._caller,
                )
            except Rejected as rejected:
                if remaining := self._work_around(rejected.problems):
                    raise Rejected(remaining) from None

    def _transform_aside(self, options: Options) -> Output:
        """To learn something of a source that esbuild has accepted."""
        return transform(self._source, [*self._objects, *self._returns.values()], options, self._caller)

    def _work_around(self, problems: list[Problem]) -> list[Problem]:
        """Prepare for another try, and return the problems that have no cure."""
        remaining = []
        may_turn_legacy = self._may_turn_legacy()
        for message, offset in problems:
            self._check()
            if message == returns.ERROR and offset not in self._returns:
                self._returns[offset] = returns.disguise(
                    self._source.value, offset, self._marker, self._check
                )
            elif message == decorators.PARAMETER_ERROR and may_turn_legacy:
                self._options = self._options._replace(legacy_decorators=True)
            else:
                remaining.append(Problem(message, offset))
        return remaining

    def _lost_module_syntax(self, output: Output) -> bool:
        """Whether esbuild dropped, as unused, all the imports that make Node see an ES module."""
        source = self._source.value
        if self._request.is_in_session or self._request.format != "detect" or "import" not in source:
            return False
        if not any(find_all(_MAY_IMPORT_VALUE, source, self._check)) or _has_import(output, self._check):
            return False
        return _has_import(
            self._transform_aside(self._options._replace(keep_unused_imports=True)), self._check
        )

    def _drop_empty_exports(self, output: Output) -> list[Edit]:
        """`export {}` only tells TypeScript that a file's names are its own, so the file may be CommonJS.

        The engine still makes a module of one that has other module syntax.
        """
        code = output.code.value
        if not self._is_typescript or self._request.is_in_session or "export" not in code:
            return []
        found = {each.start(): each.end() for each in find_all(_EMPTY_EXPORT, code, self._check)}
        if not found or (self._request.format == "detect" and not self._needs_commonjs(code)):
            return []
        starts = (first.start for _, first, _ in _statements(code, self._check))
        return [Edit(start, found[start], ";") for start in starts if start in found]

    def _needs_commonjs(self, code: str) -> bool:
        """Whether it uses a name such as `require`, and has no top-level `await`.

        The engine cannot be left to find that one: in CommonJS, `await (x)` is a call.
        """
        if not any(find_all(_MAY_USE_COMMONJS, code, self._check)):
            return False
        name = f"{self._marker}commonjs"
        options = self._options._replace(commonjs_names=name, refuse_top_level_await=True)
        try:
            return name in self._transform_aside(options).code.value
        except Rejected:
            return False

    def _replace_all(self, output: Output, old: str, new: str) -> list[Edit]:
        return [
            Edit(*found.span(), new) for found in find_all(re.escape(old), output.code.value, self._check)
        ]


def _has_import(output: Output, check: Check) -> bool:
    code = output.code.value
    return code.startswith("import ") or (
        "import" in code
        and any(kind == "type" and first.text == "import" for kind, first, _ in _statements(code, check))
    )


def _start_enums_afresh(output: Output, check: Check) -> Iterator[Edit]:
    """In `var E = (...)(E || {})`, esbuild adds to any earlier `E`, which may be another call's."""
    code, source = output.code.value, output.input.before.value
    declared = set()
    for _, first, last in _statements(code, check):
        name = re.compile(r"(?:export )?var ([^ =;]+)").match(code, first.start)
        if name and name[1] not in declared:
            declared.add(name[1])
            tail = max(last.end - len(f"({name[1]} || {{}})"), 0)
            argument = re.compile(r"[(]([^ (]+ ?[|][|] ?)[{][}][)]$").search(code, tail, last.end)
            if argument and not source.startswith("var", output.source_offset(first.start, check)):
                yield Edit(*argument.span(1), "")


def _statements(code: str, check: Check) -> "Iterator[Statement]":
    from secure_exec_cli.compiler.fixups.statements import find_statements

    return find_statements(code, check)
