"""From a specifier to a file: Node's algorithm, with the endings that tsx also tries. It needs no VM."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import Literal

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.modules.finder import OutsideRoots, PathMemory
from secure_exec_cli.gates.modules.granted import BESIDE_PACKAGES, SCHEME
from secure_exec_cli.gates.modules.package import Package, path_of_url
from secure_exec_cli.gates.modules.tree import LONGEST_PATH, TYPESCRIPT_ENDINGS, Tree
from secure_exec_cli.ops.work import check_can_parse
from secure_exec_cli.source.program import Format
from secure_exec_cli.system.sizes import size_of_value

ImportMode = Literal["import", "require"]

_NODE_ENDINGS = (".js", ".json", ".node")
_TSX_ENDINGS = (".ts", ".tsx", ".jsx", *_NODE_ENDINGS)
_COMPILED_FROM = {".js": (".ts", ".tsx"), ".jsx": (".tsx", ".ts"), ".mjs": (".mts",), ".cjs": (".cts",)}
_ALIAS = "If this is an alias, grant the folder that holds its tsconfig.json with --modules DIR"


class Resolver:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._granted = tree.layout.packages
        self._check = tree.budget.check
        self._packages: dict[str, Package] = {}
        self._scopes: PathMemory[Package | None] = PathMemory()  # by folder

    def resolve(self, specifier: str, importer: str, mode: ImportMode) -> str | tuple[str, str]:
        """The guest path of the file, with links resolved. `specifier` is a path or a bare name, not a URL.

        If `imports` maps it to a bare name, perhaps a built-in's, this gives that name and its importer.
        Raises `OutsideRoots`, or an `OpError` with Node's code.
        """
        if not specifier or "\0" in specifier + importer or len(specifier) + len(importer) > LONGEST_PATH:
            raise _invalid(specifier[:200], "is not a valid path", importer[:200])
        if is_path(specifier):
            return self._resolve_path(specifier, importer, mode)
        try:
            if specifier.startswith("#"):
                return self._resolve_private(specifier, importer, mode)
            if not specifier.startswith(SCHEME):
                return self._resolve_bare(specifier, importer, mode)
            if bare := self._granted.to_bare(specifier, importer):
                return self._resolve_bare(bare, BESIDE_PACKAGES, mode)
            raise _Missing(specifier)
        except _Missing as missing:
            if not self._tree.layout.roots and not self._granted.covers(specifier, importer):
                raise OutsideRoots from None
            name = specifier if mode == "require" else missing.args[0]
            advice = _ALIAS if specifier.startswith(("@/", "~/")) else self._granted.advice(specifier)
            raise not_found(name, importer, mode, advice) from None

    def format_of(self, path: str) -> Format:
        """What the nearest package.json says of a file whose ending does not decide."""
        package = self._scope_of(path)
        if package and package.type == "module":
            return "module"
        # TypeScript is written with `import` even where it is compiled to CommonJS.
        is_compiled = path.endswith((".jsx", *TYPESCRIPT_ENDINGS))
        return "commonjs" if package and package.type == "commonjs" and not is_compiled else "detect"

    def forget(self) -> None:
        """Call it whenever the files may have changed."""
        self._tree.finder.forget()
        self._scopes.clear()

    def _resolve_path(self, specifier: str, importer: str, mode: ImportMode) -> str:
        layout = self._tree.layout
        path = layout.join(posixpath.dirname(importer), specifier)
        if found := self._search(path, specifier, importer):
            return found
        if layout.place_of(path) is None:
            raise OutsideRoots
        raise not_found(specifier if mode == "require" else path, importer, mode)

    def _resolve_private(self, specifier: str, importer: str, mode: ImportMode) -> str | tuple[str, str]:
        if specifier == "#" or specifier.endswith("/"):
            raise _invalid(specifier, "is not a valid internal imports specifier name", importer)
        package = self._scope_of(importer)
        if (package is None or package.imports is None) and (
            mode == "require" or not self._tree.layout.roots
        ):
            raise _Missing(specifier)
        target = package and package.import_target(specifier, _conditions(mode), self._check)
        if not package or not target:
            message = f'Package import specifier "{specifier}" is not defined imported from {importer}'
            raise OpError("ERR_PACKAGE_IMPORT_NOT_DEFINED", message, name="TypeError")
        if target.startswith("./"):
            return self._mapped_file(package, target, importer, mode)
        if target.startswith("#"):  # Node takes it for the name of a package
            raise _Missing(target)
        return target, f"{package.folder}/package.json"

    def _resolve_bare(self, specifier: str, importer: str, mode: ImportMode) -> str:
        parts = specifier.split("/")
        length = 2 if specifier.startswith("@") else 1
        name, subpath = "/".join(parts[:length]), "/".join((".", *parts[length:]))
        if mode == "import" and (len(parts) < length or name.startswith(".") or "%" in name or "\\" in name):
            raise _invalid(specifier, "is not a valid package name", importer)

        own = self._scope_of(importer)
        if own and own.name == name and own.exports is not None:
            return self._exported_file(own, subpath, importer, mode)
        for folder in self._granted.folders_for(name, importer, self._package_folders(importer, mode)):
            if ".." not in parts and self._is_absent(posixpath.normpath(folder)):
                continue  # which spares a look for each ending
            home = posixpath.normpath(f"{folder}/{name}")
            package = self._package_at(home)
            if package and package.exports is not None:
                return self._exported_file(package, subpath, importer, mode)
            if mode == "require":
                path = posixpath.normpath(f"{folder}/{specifier}")
                if found := self._search(path, specifier):
                    return found
                if (inner := self._package_at(path)) and inner.main:
                    break
            elif self._folder_at(home):  # to `import`, the first folder of that name is the package
                path = posixpath.normpath(f"{home}/{path_of_url(subpath)}")
                if found := self._search(path, subpath):
                    return found
                raise _Missing(path)
        raise _Missing(name)

    def _package_folders(self, importer: str, mode: ImportMode) -> Iterator[str]:
        for folder in _folders_above(importer):
            if mode == "import" or not folder.endswith("/node_modules"):
                yield f"{folder}/node_modules"
        yield from self._tree.layout.package_folders

    def _exported_file(self, package: Package, subpath: str, importer: str, mode: ImportMode) -> str:
        target = package.export_target(subpath, _conditions(mode), self._check)
        return self._mapped_file(package, target, importer, mode)

    def _mapped_file(self, package: Package, target: str, importer: str, mode: ImportMode) -> str:
        """A target names one file exactly, though that may have to be compiled first."""
        target = path_of_url(target)
        path = posixpath.normpath(f"{package.folder}/{target}")
        sources = _sources_of(path)
        spellings = (*sources, path) if _prefers_typescript(path, importer) else (path, *sources)
        if not target.endswith("/") and (found := self._first_file(*spellings)):
            return found
        if mode == "import" and (target.endswith("/") or self._folder_at(path)):
            message = (
                f"Directory import '{path}' is not supported resolving ES modules imported from {importer}"
            )
            raise OpError("ERR_UNSUPPORTED_DIR_IMPORT", message)
        raise _Missing(path)

    def _search(self, path: str, specifier: str, importer: str = "") -> str | None:
        """`path` as a file, and then as a folder. From JavaScript, whatever Node would find comes first."""
        is_folder = specifier.rpartition("/")[2] in ("", ".", "..")
        for endings in (
            [_TSX_ENDINGS] if _prefers_typescript(path, importer) else [_NODE_ENDINGS, _TSX_ENDINGS]
        ):
            if found := (not is_folder and self._as_file(path, endings)) or self._as_folder(path, endings):
                return found
        return None

    def _as_file(self, path: str, endings: Sequence[str]) -> str | None:
        sources = _sources_of(path) if endings is _TSX_ENDINGS else ()
        return self._first_file(*sources, path, *map(path.__add__, endings))

    def _as_folder(self, path: str, endings: Sequence[str]) -> str | None:
        folder = self._folder_at(path)
        if folder is None:
            return None
        package = self._package_in(folder)
        if package and package.main:
            main = posixpath.normpath(f"{folder}/{package.main}")
            if found := self._as_file(main, endings) or self._index_of(main, endings):
                return found
        return self._index_of(folder, endings)

    def _index_of(self, folder: str, endings: Sequence[str]) -> str | None:
        return self._first_file(*(f"{folder}/index{ending}" for ending in endings))

    def _folder_at(self, path: str) -> str | None:
        found = self._tree.find(path)
        return found.path if found and found.is_folder else None

    def _is_absent(self, path: str) -> bool:
        """A folder outside the roots is not known to be, since a root may lie inside it."""
        return self._tree.find(path) is None and self._tree.layout.place_of(path) is not None

    def _first_file(self, *paths: str) -> str | None:
        for path in paths:
            if (found := self._tree.find(path)) and not found.is_folder:
                return found.path
        return None

    def _scope_of(self, path: str) -> Package | None:
        folder = path.rpartition("/")[0]
        if folder not in self._scopes:
            self._scopes.put(folder, self._nearest_package(path))
        return self._scopes[folder]

    def _nearest_package(self, path: str) -> Package | None:
        for folder in _folders_above(path):
            if folder.endswith("/node_modules"):
                break
            if package := self._package_in(folder):
                return package
        return None

    def _package_at(self, path: str) -> Package | None:
        folder = self._folder_at(path)
        return self._package_in(folder) if folder else None

    def _package_in(self, folder: str) -> Package | None:
        path = self._first_file(f"{folder}/package.json")
        if not path or not path.endswith(".json"):
            return None
        if path not in self._packages:
            text = self._tree.read(path)
            check_can_parse(self._tree.budget, text, "its modules")
            parsed = Package.parse(folder, text)
            self._tree.budget.hold(size_of_value([path, *parsed]), "its modules")
            self._packages[path] = parsed
        package = self._packages[path]
        return package if package.folder == folder else package._replace(folder=folder)


class _Missing(Exception):
    """Its argument is the package, or the path in it, that is not there."""


def is_path(specifier: str) -> bool:
    return specifier.startswith(("./", "../", "/")) or specifier in (".", "..")


def not_found(name: str, importer: str, mode: ImportMode, advice: str = "") -> OpError:
    advice = advice and f"\n{advice}"
    if mode == "require":
        message = f"Cannot find module '{name}'\nRequire stack:\n- {importer}{advice}"
        return OpError("MODULE_NOT_FOUND", message, requireStack=[importer])
    kind = "module" if is_path(name) else "package"
    return OpError("ERR_MODULE_NOT_FOUND", f"Cannot find {kind} '{name}' imported from {importer}{advice}")


def _invalid(specifier: str, problem: str, importer: str) -> OpError:
    message = f'Invalid module "{specifier}" {problem} imported from {importer}'
    return OpError("ERR_INVALID_MODULE_SPECIFIER", message, name="TypeError")


def _conditions(mode: ImportMode) -> tuple[str, ...]:
    return ("node", mode, "module-sync", "default")


def _sources_of(path: str) -> list[str]:
    """The TypeScript files that would be compiled to `path`."""
    stem, dot, ending = path.rpartition(".")
    return [stem + source for source in _COMPILED_FROM.get(dot + ending, ())]


def _prefers_typescript(path: str, importer: str) -> bool:
    return importer.endswith(TYPESCRIPT_ENDINGS) and "/node_modules/" not in path


def _folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
