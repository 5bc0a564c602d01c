"""From TypeScript or JSX to a `Program`. Most sources take one call of esbuild; some take a few."""

import os
import re
from typing import TYPE_CHECKING, NamedTuple

from secure_exec_cli.compiler.edits import Edit, EditedText
from secure_exec_cli.compiler.esbuild.transform import Options, Output, Problem, Rejected, transform
from secure_exec_cli.compiler.fixups import decorators, names, returns
from secure_exec_cli.compiler.program import Format, Language, Program
from secure_exec_cli.compiler.text import Check, Text
from secure_exec_cli.errors import SourceSyntaxError
from secure_exec_cli.limits import MIB, Budget
from secure_exec_cli.system.lru import Lru
from secure_exec_cli.system.threads import ProcessLock

if TYPE_CHECKING:
    from secure_exec_cli.compiler.fixups.completion import Completion

_LONGEST_MESSAGE = 500
_VALUE_IMPORT = r"""import(?:\s*+[{*"']|\s++[\w$]++\s*+(?:,|from\b))"""


class TranspileRequest(NamedTuple):
    source: str
    language: Language
    format: Format
    wants_last_expression: bool
    is_in_session: bool = False  # a later call may use its imports, and declare its names again


class _Transpiled(NamedTuple):
    source: Text
    output: Output
    code: EditedText
    format: Format

    def locate(self, line: int, column: int, check: Check) -> tuple[int, int]:
        offset = self.code.offset_before(self.code.offset(line, column))
        return self.source.position(self.output.source_offset(offset, check))


_cache: Lru[TranspileRequest, _Transpiled] = Lru(most_entries=256, most_size=4 * MIB)
_cache_lock = ProcessLock()


def transpile(request: TranspileRequest, filename: str, budget: Budget) -> Program:
    with _cache_lock:
        done = _cache.get(request)
    if done is None:
        job = _Job(request, budget)
        try:
            done = job.run()
        except Rejected as rejected:
            message, offset = rejected.problems[0]
            raise SourceSyntaxError(
                message[:_LONGEST_MESSAGE], filename, *job.source.position(offset)
            ) from None
        size = len(request.source) + len(done.code.value) + len(done.output.map.document)
        with _cache_lock:
            _cache.put(request, done, size)
    budget.check()
    return Program(done.code.value, done.format, request.source, filename, done.locate)


class _Job:
    def __init__(self, request: TranspileRequest, budget: Budget) -> None:
        source = request.source
        self.source = Text(source)
        self._format = request.format
        self._is_in_session = request.is_in_session
        self._budget = budget
        self._marker = f"$sx{os.urandom(8).hex()}$"  # no source can spell it, even with escapes
        self._returns: dict[int, Edit] = {}
        self._completion: Completion | None = None
        self._wants_last_expression = request.wants_last_expression
        self._protect_completion()
        stated = decorators.stated_choice(source)
        self._may_be_legacy = stated is None and request.language != "jsx"
        # To esbuild even `export type` makes a module, where `this` is undefined. The engine decides that.
        hides_this = "this" in source and ("import" in source or "export" in source)
        self._options = Options(
            request.language,
            is_module=request.format == "module",
            legacy_decorators=bool(stated),
            keep_unused_values=request.is_in_session,
            top_level_this=f"{self._marker}this" if hides_this else None,
        )

    def run(self) -> _Transpiled:
        source = self.source.value
        output = self._transform()
        is_decorated = "__decorateElement" in output.code.value
        if self._may_be_legacy and is_decorated and decorators.looks_legacy(source):
            self._options = self._options._replace(legacy_decorators=True)
            output = self._transform()
        format = "module" if self._lost_module_syntax(output) else self._format

        edits = names.restore(output, source, self._budget.check_progress)
        if edits is None:
            self._options = self._options._replace(keep_names=True)
            self._protect_completion(always=True)  # it adds a statement after each function
            output, edits = self._transform(), []
        if self._returns:
            edits += _replace_all(output, returns.disguised(self._marker), returns.RESTORED)
        if self._options.top_level_this:
            edits += _replace_all(output, self._options.top_level_this, "this")
        if self._is_in_session and "enum" in source:
            edits += _start_enums_afresh(output, source)
        if self._completion:
            edits += self._completion.restore(output)
        return _Transpiled(
            self.source, output, EditedText(output.code, edits, self._budget.check_progress), format
        )

    def _protect_completion(self, *, always: bool = False) -> None:
        if self._wants_last_expression and not self._completion:
            from secure_exec_cli.compiler.fixups import completion

            if always or completion.is_at_risk(self.source.value):
                self._completion = completion.Completion(self.source.value, self._marker, self._budget)

    def _transform(self) -> Output:
        return (
            self._completion.transform(self._transform_with) if self._completion else self._transform_with([])
        )

    def _transform_with(self, edits: list[Edit]) -> Output:
        while True:
            try:
                return transform(self.source, [*edits, *self._returns.values()], self._options, self._budget)
            except Rejected as rejected:
                if remaining := self._work_around(rejected.problems):
                    raise Rejected(remaining) from None

    def _work_around(self, problems: list[Problem]) -> list[Problem]:
        """Prepare for another try, and return the problems that have no cure."""
        remaining = []
        can_switch = self._may_be_legacy and not self._options.legacy_decorators
        for problem in problems:
            if problem.message == returns.ERROR and problem.offset not in self._returns:
                self._returns[problem.offset] = returns.disguise(
                    self.source.value, problem.offset, self._marker
                )
            elif problem.message == decorators.PARAMETER_ERROR and can_switch:
                self._options = self._options._replace(legacy_decorators=True)
            else:
                remaining.append(problem)
        return remaining

    def _lost_module_syntax(self, output: Output) -> bool:
        """Whether esbuild dropped an unused import that makes Node see an ES module."""
        source, code = self.source.value, output.code.value
        if self._is_in_session or self._format != "detect" or "import" not in source:
            return False
        if len(re.findall(_VALUE_IMPORT, source)) <= len(re.findall(_VALUE_IMPORT, code)):
            return False
        options = self._options._replace(keep_unused_imports=True)
        verbatim = transform(self.source, [*self._returns.values()], options, self._budget).code.value
        return len(re.findall(_VALUE_IMPORT, verbatim)) > len(re.findall(_VALUE_IMPORT, code))


def _replace_all(output: Output, old: str, new: str) -> list[Edit]:
    return [Edit(*found.span(), new) for found in re.finditer(re.escape(old), output.code.value)]


def _start_enums_afresh(output: Output, source: str) -> list[Edit]:
    """esbuild adds an enum's members to any earlier value of its name, which may be another call's."""
    names = set(re.findall(r"\benum\s+([\w$]+)", source))
    names -= set(re.findall(r"\b(?:namespace|module)\s+([\w$]+)", source))
    edits = []
    for found in re.finditer(r"^\}\)\((([\w$]+) \|\| )\{\}\);$", output.code.value, re.MULTILINE):
        if found[2] in names:
            names.remove(found[2])
            edits.append(Edit(*found.span(1), ""))
    return edits
