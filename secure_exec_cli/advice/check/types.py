"""Type checking. The TypeScript compiler runs in a VM of its own, which is as hostile as its input."""

import posixpath
from collections.abc import Callable
from typing import Any

from secure_exec_cli import vm
from secure_exec_cli.cancel import Cancel
from secure_exec_cli.compiler.compile import decode_source, kind_of
from secure_exec_cli.compiler.fixups import decorators
from secure_exec_cli.compiler.program import Language
from secure_exec_cli.errors import OpError, RunStopped
from secure_exec_cli.gates.basics.lifecycle import memory_limit
from secure_exec_cli.gates.basics.sources import WORKSPACE
from secure_exec_cli.gates.basics.vault import secret_file_test
from secure_exec_cli.gates.modules.layout import Layout
from secure_exec_cli.gates.modules.resolver import SOURCE_ENDINGS
from secure_exec_cli.gates.modules.tree import LONGEST_PATH, OutsideRoots, Tree
from secure_exec_cli.limits import Budget
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import Op, find_op
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import Diagnostic
from secure_exec_cli.runtime.supervisor import supervise

_DECLARATIONS_NAME = "<declarations>"
_RECORD_BYTES = 512  # what the host holds for a diagnostic, besides its message
_ENGINE_OPS = ("clock.date", "clock.elapsed", "clock.origin", "process.crash", "process.out_of_memory")


def check_types(
    source: str,
    filename: str,
    policy: Policy,
    *,
    language: Language | None = None,
    host_path: str | None = None,
    declarations: str = "",
    cancel: Cancel | None = None,
) -> list[Diagnostic]:
    """The type errors in `source` and `declarations`. Raises `RunStopped` at a limit.

    `host_path` is the file that `source` came from, which decides where its imports lead.
    """
    budget = Budget(policy.limits)
    for text in (source, declarations):
        budget.check_size("source", len(text))
        budget.check_size("source", len(text.encode("utf-8", "surrogatepass")))
    run = RunContext(policy, budget, AccessLog(None), is_dry=True)
    subject = TypeSubject(run, source, filename, language, host_path, declarations)
    run.provide(subject)
    supervise(_Compiler(run).work, budget, cancel)
    if budget.stopped:
        raise budget.stopped
    return subject.diagnostics


class TypeSubject(Capability):
    """What is checked, and what has been found in it."""

    def __init__(
        self,
        run: RunContext,
        source: str,
        filename: str,
        language: Language | None,
        host_path: str | None,
        declarations: str,
    ) -> None:
        super().__init__(run)
        self.source = source.removeprefix("\ufeff")
        self.filename = filename
        self.language = language or kind_of(filename)[0]
        self.declarations = declarations
        self.tree = Tree(Layout(run.policy.module_roots, host_path), run.budget, secret_file_test(run))
        self.diagnostics: list[Diagnostic] = []

    def add(self, diagnostic: Diagnostic) -> None:
        self.run.budget.hold(_RECORD_BYTES + len(diagnostic.message), "its diagnostics")
        self.diagnostics.append(diagnostic)

    def close(self) -> None:
        self.tree.close()


class _Compiler:
    """The host of the compiler's VM. Of a run's ops, it has only those that the engine itself calls."""

    def __init__(self, run: RunContext) -> None:
        self._run = run

    def work(self, announce_done: Callable[[], None]) -> None:
        run, instance = self._run, None
        run.enter_thread()
        try:
            try:
                instance = vm.Instance(vm.load_image("typescript"))
                instance.limit_memory(run.budget.limits.memory)
                instance.call("run", self, 1, memory_limit(run))
            except vm.StackExhausted:
                _too_deep(run)
            finally:
                run.close()
            self.on_interrupt()
        except RunStopped as reason:
            run.budget.stop(reason)
        except BaseException as error:
            run.budget.stop(RunStopped("ERR_INTERNAL", f"{type(error).__name__}: {error}"))
        announce_done()
        if instance:
            instance.close()

    def call_op(self, name: str, arguments: list[Any]) -> object:
        self._run.budget.check()
        return (find_op(name) if name in _ENGINE_OPS else _OPS[name])(self._run, arguments)

    def on_interrupt(self) -> None:
        self._run.charge_thread_cpu()
        self._run.budget.check()


def _request(run: RunContext) -> dict[str, object]:
    subject = run.get(TypeSubject)
    layout = subject.tree.layout
    return {
        "path": layout.entry_path or f"{WORKSPACE}/{posixpath.basename(subject.filename)}",
        "language": subject.language,
        "packageFolders": layout.package_folders,
    }


def _source(run: RunContext) -> str:
    return run.get(TypeSubject).source


def _declarations(run: RunContext) -> str:
    return run.get(TypeSubject).declarations


def _has_legacy_decorators(run: RunContext, decorates_parameter: bool) -> bool:
    subject = run.get(TypeSubject)
    if (stated := decorators.stated_choice(subject.source)) is not None:
        return stated
    return subject.language != "jsx" and (decorates_parameter or decorators.looks_legacy(subject.source))


def _find(run: RunContext, path: str) -> str | None:
    """The real path of a file that a snippet could import."""
    try:
        found = run.get(TypeSubject).tree.find(posixpath.normpath(path))
    except OutsideRoots:
        return None
    return found.path if found and not found.is_folder and found.path.endswith(SOURCE_ENDINGS) else None


def _read(run: RunContext, path: str) -> str | None:
    real_path = _find(run, path)
    try:
        return real_path and decode_source(run.get(TypeSubject).tree.read(real_path), real_path)
    except (OpError, OutsideRoots):
        return None


def _join(run: RunContext, folder: str, path: str) -> str:
    if len(folder) + len(path) > LONGEST_PATH:
        return path
    return run.get(TypeSubject).tree.layout.join(folder, path)


def _report(run: RunContext, is_in_source: bool, code: int, message: str, line: int, column: int) -> None:
    subject = run.get(TypeSubject)
    file = subject.filename if is_in_source else _DECLARATIONS_NAME
    subject.add(Diagnostic(code=f"TS{code}", message=message, file=file, line=line, column=column))


def _too_deep(run: RunContext) -> None:
    subject = run.get(TypeSubject)
    message = "The code or its types are nested too deeply to be checked"
    subject.add(Diagnostic(code="ERR_UNSUPPORTED", message=message, file=subject.filename))


_OPS = {
    name: Op(name, function)
    for name, function in dict[str, Callable[..., object]](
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
    ).items()
}
