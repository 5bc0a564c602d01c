"""Decides what an import may read, records it, and compiles the file."""

import os
import posixpath

from secure_exec_cli.errors import AccessDenied, OpError, SourceSyntaxError, Unsupported, UsageError
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.basics.vault import secret_file_test
from secure_exec_cli.gates.modules.cache_choice import CacheChoice
from secure_exec_cli.gates.modules.finder import OutsideRoots, PathMemory
from secure_exec_cli.gates.modules.layout import Layout
from secure_exec_cli.gates.modules.resolver import ImportMode, Resolver, is_path, not_found
from secure_exec_cli.gates.modules.tree import SOURCE_ENDINGS, SecretFile, Tree, is_importable
from secure_exec_cli.gates.modules.tsconfig_projects import Projects
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.source.compile import compile_source
from secure_exec_cli.source.program import Language, Program

_CURE = "Grant the folder that holds it with --modules DIR, or with roots under [modules] in the policy"
_NO_PACKAGE = "no module root is granted, and no package of that name"
_ON_DISK = "To use a copy on disk, grant its folder with --modules DIR, or with roots under [modules]"


class ModuleGate(Capability):
    def __init__(self, run: RunContext, entry_file: str | None = None, *, uses_cache: bool = True) -> None:
        super().__init__(run)
        self.layout = Layout(run.policy.module_roots, entry_file, run.policy._packages)
        self.tree = Tree(self.layout, run.budget, secret_file_test(run))
        self.tree.package_source = run.policy._package_source
        self.resolver = Resolver(self.tree)
        self._reported_folders: PathMemory[str] = PathMemory()
        self.last_op = -1  # the number of the latest module op that succeeded
        self.projects = Projects(run, self.layout, self.resolver)
        self._cache_choice = CacheChoice() if uses_cache else None

    def add_entry(self, program: Program) -> None:
        """An entry under a root keeps its place there, and heeds its package.json."""
        path = self.layout.entry_path
        if path and program.format == "detect":
            try:
                program.format = self.resolver.format_of(path)
            except OutsideRoots as cause:
                fault = "is a secret" if isinstance(cause, SecretFile) else "leaves the root"
                raise UsageError(f"Cannot run {program.filename}: its package.json {fault}") from None
            except OpError as error:
                raise UsageError(f"Cannot run {program.filename}: {error.message}") from None
        self.run.get(Sources).add_entry(program, path)

    def load(self, path: str, name: str, mode: ImportMode) -> tuple[str] | tuple[str, str]:
        """The format and the code of a file, whose positions will be reported under `name`.

        The code is left out if the guest should ask the cache for it.
        """
        found = self.tree.find(path)
        if found is None or found.is_folder:
            raise not_found(path, self.run.get(Sources).entry_path, mode)
        path = found.path
        self.check_importable(path, mode)
        source = self.tree.read(path)
        if path.endswith(".json"):
            return "json", source

        programs, filename = self.run.get(Sources), self._reported_name(path)
        is_source = path.endswith(SOURCE_ENDINGS)
        language: Language | None = None if is_source else "js"
        options = self.projects.options_for(path, language)
        try:
            program = compile_source(
                source, path, self.run.budget, self.run.backend, language=language, options=options
            )
        except SourceSyntaxError as error:
            position = error.line, error.column
            programs.add(name, Program("", "detect", source, filename, lambda *_: position))
            raise
        if program.code is not program.source and program.format == "detect" and not program.code.strip():
            program.format = "module"  # only types: as CommonJS it would add a name to an `export *`
        program.filename = filename
        programs.add(name, program)
        if program.format == "detect" and (is_source or mode == "import"):
            program.format = self.resolver.format_of(path)
        if name == path:  # with a query, one file could fill the cache
            program.origin = self._origin_if_worth_caching(path, len(program.code))
        return (program.format,) if program.origin else (program.format, program.code)

    def deny(self, mode: ImportMode, specifier: str, cause: OutsideRoots) -> AccessDenied:
        self.run.access.record("module", mode, specifier, allowed=False, rule=None)
        if isinstance(cause, SecretFile):
            return AccessDenied(f'Cannot {mode} "{specifier}": that would read the file of a secret')
        outside = "it lies outside the module roots" if is_path(specifier) else "it leaves the module roots"
        reason = outside if self.layout.roots else "no module root is granted"
        if not self.layout.roots and (advice := self.layout.packages.advice(specifier)):
            return AccessDenied(f'Cannot {mode} "{specifier}": {_NO_PACKAGE}. {advice}. {_ON_DISK}')
        return AccessDenied(f'Cannot {mode} "{specifier}": {reason}. {_CURE}')

    def close(self) -> None:
        self.tree.close()
        self.projects.close()

    def check_importable(self, path: str, mode: ImportMode) -> None:
        """A root gives only source files. What the snippet wrote, it may load whenever Node would."""
        is_source, is_written = is_importable(path), self.tree.is_written(path)
        if not is_written and (place := self.layout.place_of(path)):
            target, rule = (_package_or_file(path), place[0].rule) if is_source else (path, None)
            self.run.access.record("module", "import", target, allowed=is_source, rule=rule)
        if is_source:
            return
        ending = posixpath.splitext(path)[1]
        if ending in (".node", ".wasm"):
            raise Unsupported(f"Importing the binary module {path}")
        if not (is_written and (mode == "require" or not ending)):
            message = f'Unknown file extension "{ending}" for {path}'
            if not is_written:
                endings = ", ".join(SOURCE_ENDINGS)
                message += (
                    f". A module root gives only files that end in {endings}, and a package's with no ending"
                )
            raise OpError("ERR_UNKNOWN_FILE_EXTENSION", message, name="TypeError")

    def _origin_if_worth_caching(self, path: str, size: int) -> str:
        is_worth = self._cache_choice and self._cache_choice.admits(size)
        place = self.layout.place_of(path) if is_worth and not self.tree.is_written(path) else None
        return place[0].host if place else ""

    def _reported_name(self, path: str) -> str:
        """The file as the caller would spell it. Only results hold this name."""
        if self.tree.is_written(path):
            return path
        folder, _, name = path.rpartition("/")
        if (spelled := self._reported_folders.get(folder)) is None:
            self._reported_folders.put(folder, spelled := self._reported_folder(folder))
        return spelled + name

    def _reported_folder(self, folder: str) -> str:
        """What goes before the name of a file in it."""
        programs = self.run.get(Sources)
        entry, way = programs.get(programs.entry_path), self.layout.from_entry(folder)
        if entry and way:
            folder = os.path.normpath(os.path.join(os.path.dirname(entry.filename), way))
        return "" if folder == os.curdir else os.path.join(folder, "")


def _package_or_file(path: str) -> str:
    """A package is one line of the access list, however many files it has."""
    before, marker, inside = path.rpartition("/node_modules/")
    return before + marker + "/".join(inside.split("/")[: 1 + inside.startswith("@")]) if marker else path
