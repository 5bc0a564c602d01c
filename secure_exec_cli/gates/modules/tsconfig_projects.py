"""Applies each file's tsconfig.json to its compilation and to its imports.

It grants nothing: an alias only rewrites a name into a path, which is then imported as any other would be.
"""

import posixpath
from contextlib import suppress

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.basics.sources import WORKSPACE
from secure_exec_cli.gates.basics.vault import secret_file_test
from secure_exec_cli.gates.modules.file_size import PLAIN_ENDINGS
from secure_exec_cli.gates.modules.finder import OutsideRoots
from secure_exec_cli.gates.modules.layout import Layout
from secure_exec_cli.gates.modules.resolver import ImportMode, Resolver, is_path
from secure_exec_cli.gates.modules.tree import LONGEST_PATH, Tree, is_importable
from secure_exec_cli.gates.modules.tsconfig import Alias, Tsconfig
from secure_exec_cli.gates.modules.tsconfig_finder import TsconfigFinder
from secure_exec_cli.ops.access import MAX_TEXT_CHARS
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.source.compile import kind_of
from secure_exec_cli.source.program import NO_OPTIONS, CompilerOptions, Language
from secure_exec_cli.wording import quote, visible

_NOT_FOUND = ("ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND")
_MOST_NOTES = 10

Resolved = str | tuple[str, str]


class Projects:
    def __init__(self, run: RunContext, layout: Layout, resolver: Resolver) -> None:
        self._run = run
        self._layout = layout
        self._resolver = resolver
        self._tree = Tree(layout, run.budget, secret_file_test(run))  # the roots alone, with no scratch files
        self._finder = TsconfigFinder(self._tree)
        self._noted: set[str] = set()

    def config_of(self, path: str) -> Tsconfig:
        """One that could not be read whole is used as far as it goes, and the caller is told so."""
        config = self._finder.config_of(path)
        if config.fault:
            self._note(config.fault, f"{config.fault}. The options that could not be read were not applied.")
        return config

    def options_for(self, path: str, language: Language | None = None) -> CompilerOptions:
        is_compiled = (language or kind_of(path)[0]) != "js"
        return self.config_of(path).compiler_options(path) if is_compiled else NO_OPTIONS

    def options_for_entry(
        self, filename: str, language: Language | None, path: str | None
    ) -> CompilerOptions:
        """`path` is None for a source that is no file of a root."""
        place = path or f"{WORKSPACE}/{posixpath.basename(filename)}"
        options = self.options_for(place, language or kind_of(filename)[0])
        # Such a snippet was not written to the project's rule that an import of a type must say so.
        return options if path else options._replace(keep_imports=False)

    def alias(self, specifier: str, importer: str) -> Alias:
        if not 0 < len(specifier) <= LONGEST_PATH or is_path(specifier):
            return Alias()
        return self.config_of(importer).alias(specifier, self._layout)

    def resolve(self, specifier: str, importer: str, mode: ImportMode) -> Resolved:
        """As `Resolver.resolve`, but `paths` and `baseUrl` come before packages."""
        if is_path(specifier):
            return self._resolver.resolve(specifier, importer, mode)
        config, alias = self._finder.config_of(importer), self.alias(specifier, importer)
        if alias.is_catch_all and importer.endswith(PLAIN_ENDINGS):
            with suppress(OpError):  # from JavaScript, whatever Node would find comes first
                return self._resolver.resolve(specifier, importer, mode)
        found, has_passed_outside = self._follow(alias, specifier, importer, mode)
        try:
            found = found or self._resolver.resolve(specifier, importer, mode)
        except OpError as error:
            if has_passed_outside and not alias.is_catch_all:
                raise OutsideRoots from None
            raise _explained(error, config, alias, has_passed_outside) from None
        if has_passed_outside:
            mapping = f"{visible(config.path)} maps {quote(specifier)} to a place outside the module roots"
            self._note(config.path, f"{mapping}, so it was imported from elsewhere.")
        return found

    def close(self) -> None:
        self._tree.close()

    def _follow(
        self, alias: Alias, name: str, importer: str, mode: ImportMode
    ) -> tuple[Resolved | None, bool]:
        """The first target that exists, and whether one before it was outside the roots."""
        has_passed_outside = False
        for target in alias.targets:
            try:
                found = self._file_at(target, importer, mode)
                if found and not (alias.is_catch_all and _is_namesake(found, name, importer)):
                    return found, has_passed_outside
            except OutsideRoots:
                has_passed_outside = True
        return None, has_passed_outside

    def _file_at(self, target: str | None, importer: str, mode: ImportMode) -> Resolved | None:
        if target is None:
            raise OutsideRoots
        if target.endswith((".d.ts", ".d.mts", ".d.cts")):  # it gives a package its types, and has no code
            return None
        home, marker, name = target.rpartition("/node_modules/")
        if marker:  # by its `exports`, or a run could get two copies of a package
            with suppress(OpError):
                return self._resolver.resolve(name, f"{home}/tsconfig.json", mode)
        try:
            return self._resolver.resolve(target, importer, mode)
        except OpError as error:
            if error.code in _NOT_FOUND:
                return None
            raise

    def _note(self, subject: str, sentence: str) -> None:
        if subject not in self._noted and len(self._noted) < _MOST_NOTES:
            self._noted.add(subject)
            self._run.notes.append(sentence[:MAX_TEXT_CHARS])


def _is_namesake(found: Resolved, specifier: str, importer: str) -> bool:
    """A package is not firebase.json, a shell script of its name, or the redis.ts that imports it."""
    if not isinstance(found, str) or "/node_modules/" in found:
        return False
    return found == importer or found.endswith(f"/{specifier}.json") or not is_importable(found)


def _explained(error: OpError, config: Tsconfig, alias: Alias, has_passed_outside: bool) -> OpError:
    """A failed import, with what its config may have to do with it."""
    causes = [config.fault] if config.fault else []
    if has_passed_outside:
        causes.append(f"{visible(config.path)} also maps it to a place outside the module roots")
    elif alias.targets and not alias.is_catch_all:
        causes.append(
            f"{visible(config.path)} maps it to {visible(str(alias.targets[0]))}, which was not found"
        )
    first, newline, rest = error.message.partition("\n")
    return OpError(error.code, ". ".join([first, *causes]) + newline + rest, name=error.name, **error.details)
