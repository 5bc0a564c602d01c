"""Type checking. The TypeScript compiler runs in a VM of its own, and guest/typecheck calls these ops."""

import os
import posixpath
from contextlib import suppress

from secure_exec_cli.advice.check.inspection import Inspection, InspectionOps, Position
from secure_exec_cli.advice.check.suites import framework_of, is_test_file, project_folder
from secure_exec_cli.errors import OpError, SourceSyntaxError
from secure_exec_cli.gates.basics.sources import WORKSPACE
from secure_exec_cli.gates.basics.suite import Framework
from secure_exec_cli.gates.modules.finder import OutsideRoots
from secure_exec_cli.gates.modules.gate import ModuleGate
from secure_exec_cli.gates.modules.granted import BESIDE_PACKAGES
from secure_exec_cli.gates.modules.tree import LONGEST_PATH, SOURCE_ENDINGS
from secure_exec_cli.gates.modules.tsconfig_text import STRICTNESS
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.policy.packages import PACKAGE_FOLDER
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.source.compile import kind_of, transpile
from secure_exec_cli.source.program import CompilerOptions, Language
from secure_exec_cli.source.transpiled import TranspileRequest
from secure_exec_cli.system.sizes import utf8_size

_DECLARATIONS_NAME = "<declarations>"


class TypeCheck(Inspection):
    """Finds the type errors in `source` and `declarations`."""

    image = "typescript"
    ops = InspectionOps()
    ops.op("types.too_deep")(Inspection.add_too_deep)

    def __init__(
        self,
        source: str,
        filename: str,
        policy: Policy,
        backend: Backend,
        language: Language | None = None,
        host_path: str | None = None,
        declarations: str = "",
    ) -> None:
        super().__init__(policy, backend, filename, host_path)
        self._source = source.removeprefix("\ufeff")
        self._language = language or kind_of(filename)[0]
        self._declarations = declarations

    def prepare(self) -> bool:
        for text in (self._source, self._declarations):
            self.budget.check_size("source", utf8_size(text))
        return True

    @ops.op("types.request")
    def _request(self) -> dict[str, object]:
        layout = self.get(ModuleGate).layout
        path = layout.entry_path or f"{WORKSPACE}/{posixpath.basename(self.filename)}"
        return {
            "path": path,
            "language": self._language,
            "packageFolders": [
                *layout.package_folders,
                *[PACKAGE_FOLDER] * bool(layout.packages.host_folder),
            ],
            "framework": self._framework(),
            "compilerOptions": self._compiler_options(path),
        }

    def _compiler_options(self, path: str) -> dict[str, object]:
        """Those that a run would compile the source with, and how strict its project is."""
        projects = self.get(ModuleGate).projects
        config, project = projects.config_of(path), projects.options_for(path, self._language)
        is_automatic, is_legacy = self._jsx_and_decorators(project)
        automatic = "react-jsxdev" if project.jsx_dev_file else "react-jsx"
        options = {
            "jsx": automatic if is_automatic else "react",
            "jsxImportSource": project.jsx_import_source if is_automatic else None,
            "jsxFactory": None if is_automatic else project.jsx_factory,
            "jsxFragmentFactory": None if is_automatic else project.jsx_fragment,
            "experimentalDecorators": is_legacy,
            "useDefineForClassFields": project.defines_fields(is_legacy),
        }
        if self._language in ("ts", "tsx"):
            options |= {key: config.get(key) for key in STRICTNESS}
        return {key: value for key, value in options.items() if value is not None}

    def _jsx_and_decorators(self, project: CompilerOptions) -> tuple[bool, bool]:
        """Whether a run would give the source automatic JSX, and legacy decorators."""
        if self._language != "js" and "@" in self._source:  # a decorator or a pragma
            request = TranspileRequest(project, self._source, self._language, "detect")
            with suppress(SourceSyntaxError):
                if done := transpile(request, self.filename, self.budget, self.backend):
                    return done.automatic_jsx, done.legacy_decorators
        return project.automatic_jsx, bool(project.legacy_decorators)

    def _framework(self) -> Framework | None:
        if not is_test_file(self.filename, self._source):
            return None
        if self.host_path is None:
            return "jest"
        return framework_of(project_folder(os.path.realpath(os.path.dirname(self.host_path))))

    @ops.op("types.source")
    def _give_source(self) -> str:
        return self._source

    @ops.op("types.declarations")
    def _give_declarations(self) -> str:
        return self._declarations

    @ops.op("types.aliases")
    def _aliases(self, specifier: str, importer: str) -> list[str]:
        """The paths that the importer's tsconfig.json gives for a bare name, in order."""
        return list(filter(None, self.get(ModuleGate).projects.alias(specifier, importer).targets))

    @ops.op("types.granted")
    def _granted(self, specifier: str, importer: str) -> tuple[str, str] | None:
        """The bare name and the importer that lead to a granted package, if a run would look there first."""
        with suppress(OpError):  # a version that does not match, which the analysis reports
            if bare := self.get(ModuleGate).layout.packages.preferred(specifier, importer):
                return bare, BESIDE_PACKAGES
        return None

    @ops.op("types.find")
    def _find_source(self, path: str) -> str | None:
        """The real path of a file that a snippet could import."""
        try:
            found = self.get(ModuleGate).tree.find(posixpath.normpath(path))
        except OutsideRoots:
            return None
        return found.path if found and not found.is_folder and found.path.endswith(SOURCE_ENDINGS) else None

    @ops.op("types.read")
    def _read(self, path: str) -> str | None:
        real_path = self._find_source(path)
        try:
            return real_path and self.get(ModuleGate).tree.read(real_path)
        except (OpError, OutsideRoots):
            return None

    @ops.op("types.installed")
    def _installed(self, package_folder: str) -> list[str]:
        """The names of the `@types` packages in a `node_modules` folder."""
        return self.get(ModuleGate).tree.finder.names_in(posixpath.normpath(f"{package_folder}/@types"))

    @ops.op("types.join")
    def _join(self, folder: str, path: str) -> str:
        is_too_long = len(folder) + len(path) > LONGEST_PATH
        return path if is_too_long else self.get(ModuleGate).layout.join(folder, path)

    @ops.op("types.report")
    def _report(self, is_in_source: bool, code: int, message: str, start: Position, end: Position) -> None:
        self.add(f"TS{code}", message, start, end, file=None if is_in_source else _DECLARATIONS_NAME)
