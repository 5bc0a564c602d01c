"""Type checking. The TypeScript compiler runs in a VM of its own, and guest/typecheck calls these ops."""

import posixpath

from secure_exec_cli.advice.check.inspection import Findings, Inspection, op_table
from secure_exec_cli.compiler.compile import kind_of
from secure_exec_cli.compiler.program import Language
from secure_exec_cli.compiler.transpile import has_legacy_decorators
from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.basics.sources import WORKSPACE
from secure_exec_cli.gates.modules.gate import ModuleGate
from secure_exec_cli.gates.modules.tree import LONGEST_PATH, SOURCE_ENDINGS, OutsideRoots
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.policy.policy import Policy

_DECLARATIONS_NAME = "<declarations>"


class TypeSubject(Capability):
    def __init__(self, run: RunContext, source: str, language: Language, declarations: str) -> None:
        super().__init__(run)
        self.source = source.removeprefix("\ufeff")
        self.language = language
        self.declarations = declarations


class TypeCheck(Inspection):
    """Finds the type errors in `source` and `declarations`."""

    def __init__(
        self,
        source: str,
        filename: str,
        policy: Policy,
        *,
        language: Language | None = None,
        host_path: str | None = None,
        declarations: str = "",
    ) -> None:
        super().__init__(OPS, policy, filename, host_path)
        self._subject = TypeSubject(self._context, source, language or kind_of(filename)[0], declarations)
        self._context.provide(self._subject)

    def _perform(self) -> None:
        for text in (self._subject.source, self._subject.declarations):
            self._budget.check_size("source", len(text))
            self._budget.check_size("source", len(text.encode("utf-8", "surrogatepass")))
        self._inspect_in("typescript")


def _request(run: RunContext) -> dict[str, object]:
    layout = run.get(ModuleGate).layout
    return {
        "path": layout.entry_path or f"{WORKSPACE}/{posixpath.basename(run.get(Findings).filename)}",
        "language": run.get(TypeSubject).language,
        "packageFolders": layout.package_folders,
    }


def _source(run: RunContext) -> str:
    return run.get(TypeSubject).source


def _declarations(run: RunContext) -> str:
    return run.get(TypeSubject).declarations


def _has_legacy_decorators(run: RunContext) -> bool:
    subject = run.get(TypeSubject)
    return has_legacy_decorators(subject.source, subject.language, run.budget)


def _find(run: RunContext, path: str) -> str | None:
    """The real path of a file that a snippet could import."""
    try:
        found = run.get(ModuleGate).tree.find(posixpath.normpath(path))
    except OutsideRoots:
        return None
    return found.path if found and not found.is_folder and found.path.endswith(SOURCE_ENDINGS) else None


def _read(run: RunContext, path: str) -> str | None:
    real_path = _find(run, path)
    try:
        return real_path and run.get(ModuleGate).tree.read(real_path)
    except (OpError, OutsideRoots):
        return None


def _join(run: RunContext, folder: str, path: str) -> str:
    if len(folder) + len(path) > LONGEST_PATH:
        return path
    return run.get(ModuleGate).layout.join(folder, path)


def _report(run: RunContext, is_in_source: bool, code: int, message: str, line: int, column: int) -> None:
    run.get(Findings).add(
        f"TS{code}", message, line, column, file=None if is_in_source else _DECLARATIONS_NAME
    )


def _too_deep(run: RunContext) -> None:
    run.get(Findings).add_too_deep()


OPS = op_table(
    {
        "types.request": _request,
        "types.source": _source,
        "types.declarations": _declarations,
        "types.has_legacy_decorators": _has_legacy_decorators,
        "types.find": _find,
        "types.read": _read,
        "types.join": _join,
        "types.report": _report,
        "types.too_deep": _too_deep,
    }
)
