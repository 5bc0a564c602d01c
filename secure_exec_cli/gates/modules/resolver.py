"""From a specifier to a file: Node's algorithm, with the endings that tsx also tries. It needs no VM."""

import posixpath
from collections.abc import Iterator
from typing import Literal

from secure_exec_cli.compiler.compile import decode_source
from secure_exec_cli.compiler.program import Format
from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.modules.package import Package
from secure_exec_cli.gates.modules.tree import LONGEST_PATH, OutsideRoots, Tree

ImportMode = Literal["import", "require"]

TYPESCRIPT_ENDINGS = (".ts", ".tsx", ".mts", ".cts")
SOURCE_ENDINGS = (".js", ".mjs", ".cjs", ".jsx", ".json", *TYPESCRIPT_ENDINGS)
_JSON_VALUE_BYTES = 100  # about what Python holds for each, besides its text
_PATH_CHARACTER_BYTES = 8  # at most 4, and a package's path is held twice
_IMPLIED = (".js", ".json", ".ts", ".tsx", ".jsx")
_IMPLIED_IN_TYPESCRIPT = (".ts", ".tsx", ".jsx", ".js", ".json")
_COMPILED_FROM = {".js": (".ts", ".tsx"), ".jsx": (".tsx", ".ts"), ".mjs": (".mts",), ".cjs": (".cts",)}


class BareTarget(Exception):
    """`imports` maps the name to another bare specifier, which may be that of a built-in module."""

    def __init__(self, specifier: str, importer: str) -> None:
        self.specifier = specifier
        self.importer = importer


class Resolver:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._check = tree.budget.check
        self._packages: dict[str, Package] = {}

    def resolve(self, specifier: str, importer: str, mode: ImportMode) -> str:
        """The guest path of the file, with links resolved. `specifier` is a path or a bare name, not a URL.

        Raises `OutsideRoots`, `BareTarget`, or an `OpError` with Node's code.
        """
        if not specifier or "\0" in specifier + importer or len(specifier) + len(importer) > LONGEST_PATH:
            raise _invalid(specifier[:200], "is not a valid path", importer[:200])
        if is_path(specifier):
            return self._resolve_path(specifier, importer, mode)
        try:
            if specifier.startswith("#"):
                return self._resolve_private(specifier, importer, mode)
            return self._resolve_bare(specifier, importer, mode)
        except _Missing as missing:
            if not self._tree.layout.roots:
                raise OutsideRoots from None
            raise not_found(specifier if mode == "require" else missing.name, importer, mode) from None

    def format_of(self, path: str) -> Format:
        """What the nearest package.json says of a file whose ending does not decide."""
        package = self._scope_of(path)
        if package and package.type == "module":
            return "module"
        # TypeScript is written with `import` even where it is compiled to CommonJS.
        return "commonjs" if package and package.type == "commonjs" and path.endswith(".js") else "detect"

    def _resolve_path(self, specifier: str, importer: str, mode: ImportMode) -> str:
        layout = self._tree.layout
        path = layout.join(posixpath.dirname(importer), specifier)
        is_folder = specifier.rpartition("/")[2] in ("", ".", "..")
        if found := (not is_folder and self._as_file(path, importer)) or self._as_folder(path, importer):
            return found
        if layout.place_of(path) is None:
            raise OutsideRoots
        raise not_found(specifier if mode == "require" else path, importer, mode)

    def _resolve_private(self, specifier: str, importer: str, mode: ImportMode) -> str:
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
        if not target.startswith("./"):
            raise BareTarget(target, f"{package.folder}/package.json")
        return self._mapped_file(package, target, importer)

    def _resolve_bare(self, specifier: str, importer: str, mode: ImportMode) -> str:
        parts = specifier.split("/")
        length = 2 if specifier.startswith("@") else 1
        name, subpath = "/".join(parts[:length]), "/".join((".", *parts[length:]))
        if mode == "import" and (len(parts) < length or name.startswith(".") or "%" in name or "\\" in name):
            raise _invalid(specifier, "is not a valid package name", importer)

        own = self._scope_of(importer)
        if own and own.name == name and own.exports is not None:
            return self._mapped_file(
                own, own.export_target(subpath, _conditions(mode), self._check), importer
            )
        for folder in self._package_folders(importer):
            home = self._tree.find(posixpath.normpath(f"{folder}/{name}"))
            package = self._package_in(home.path) if home and home.is_folder else None
            if package and package.exports is not None:
                return self._mapped_file(
                    package, package.export_target(subpath, _conditions(mode), self._check), importer
                )
            path = posixpath.normpath(f"{folder}/{specifier}")
            if found := self._as_file(path, "") or self._as_folder(path, ""):
                return found
            if package and mode == "import":
                raise _Missing(path)
        raise _Missing(name)

    def _package_folders(self, importer: str) -> Iterator[str]:
        for folder in _folders_above(importer):
            if not folder.endswith("/node_modules"):
                yield f"{folder}/node_modules"
        yield from self._tree.layout.package_folders

    def _mapped_file(self, package: Package, target: str, importer: str) -> str:
        path = posixpath.normpath(f"{package.folder}/{target}")
        if found := self._first_file(*_spellings(path, importer)):
            return found
        raise _Missing(path)

    def _as_file(self, path: str, importer: str) -> str | None:
        return self._first_file(*_spellings(path, importer)) or self._with_ending(path, importer)

    def _as_folder(self, path: str, importer: str) -> str | None:
        folder = self._tree.find(path)
        if not folder or not folder.is_folder:
            return None
        package = self._package_in(folder.path)
        if package and package.main and isinstance(package.main, str):
            main = posixpath.normpath(f"{folder.path}/{package.main}")
            if found := self._as_file(main, importer) or self._with_ending(f"{main}/index", importer):
                return found
        return self._with_ending(f"{folder.path}/index", importer)

    def _with_ending(self, path: str, importer: str) -> str | None:
        endings = _IMPLIED_IN_TYPESCRIPT if _prefers_typescript(path, importer) else _IMPLIED
        return self._first_file(*(path + ending for ending in endings))

    def _first_file(self, *paths: str) -> str | None:
        for path in paths:
            if (found := self._tree.find(path)) and not found.is_folder:
                return found.path
        return None

    def _scope_of(self, path: str) -> Package | None:
        for folder in _folders_above(path):
            if folder.endswith("/node_modules"):
                break
            if package := self._package_in(folder):
                return package
        return None

    def _package_in(self, folder: str) -> Package | None:
        path = self._first_file(f"{folder}/package.json")
        if not path or not path.endswith(".json"):
            return None
        if path not in self._packages:
            data = self._tree.read(path)
            values = 1 + sum(map(data.count, (b",", b":", b"[", b"{")))
            size = len(data) + _JSON_VALUE_BYTES * values + _PATH_CHARACTER_BYTES * len(path)
            self._tree.budget.hold(size, "its modules")
            self._packages[path] = Package.parse(folder, decode_source(data, path))
        package = self._packages[path]
        return package if package.folder == folder else package._replace(folder=folder)


class _Missing(Exception):
    def __init__(self, name: str) -> None:
        self.name = name


def is_path(specifier: str) -> bool:
    return specifier.startswith(("./", "../", "/")) or specifier in (".", "..")


def not_found(name: str, importer: str, mode: ImportMode) -> OpError:
    if mode == "require":
        message = f"Cannot find module '{name}'\nRequire stack:\n- {importer}"
        return OpError("MODULE_NOT_FOUND", message, requireStack=[importer])
    kind = "module" if is_path(name) else "package"
    return OpError("ERR_MODULE_NOT_FOUND", f"Cannot find {kind} '{name}' imported from {importer}")


def _invalid(specifier: str, problem: str, importer: str) -> OpError:
    message = f'Invalid module "{specifier}" {problem} imported from {importer}'
    return OpError("ERR_INVALID_MODULE_SPECIFIER", message, name="TypeError")


def _conditions(mode: ImportMode) -> tuple[str, ...]:
    return ("node", mode, "module-sync", "default")


def _spellings(path: str, importer: str) -> tuple[str, ...]:
    """`path`, and the TypeScript files that would be compiled to it."""
    stem, dot, ending = path.rpartition(".")
    sources = [stem + source for source in _COMPILED_FROM.get(dot + ending, ())]
    return (*sources, path) if _prefers_typescript(path, importer) else (path, *sources)


def _prefers_typescript(path: str, importer: str) -> bool:
    return importer.endswith(TYPESCRIPT_ENDINGS) and "/node_modules/" not in path


def _folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
