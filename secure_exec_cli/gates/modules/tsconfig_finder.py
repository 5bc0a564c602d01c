"""Finds a file's tsconfig.json, and those that it extends or refers to. It reads what an import could."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.modules.finder import OutsideRoots, PathMemory
from secure_exec_cli.gates.modules.resolver import Resolver, is_path
from secure_exec_cli.gates.modules.tree import LONGEST_PATH, SecretFile, Tree
from secure_exec_cli.gates.modules.tsconfig import Setting, Tsconfig
from secure_exec_cli.gates.modules.tsconfig_text import Stated, read_settings
from secure_exec_cli.ops.work import check_can_parse
from secure_exec_cli.system.sizes import size_of_value
from secure_exec_cli.system.strict_json import read_json
from secure_exec_cli.wording import quote, visible

_NAME = "tsconfig.json"
_LONGEST_CHAIN = 32
_CONFIG_BYTES = 4096  # for its table of settings, whose values it shares
_NONE = Tsconfig("", {})
_OUTSIDE = "lies outside the module roots"


class TsconfigFinder:
    """`tree` must not show what the snippet wrote: that is no part of a project."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._resolver = Resolver(tree)
        self._of_folder: PathMemory[Tsconfig] = PathMemory()
        self._of_file: PathMemory[Tsconfig] = PathMemory()
        self._merged: dict[str, Tsconfig] = {}
        self._solutions: dict[str, list[Tsconfig]] = {}
        self._stated: dict[str, Stated] = {}

    def config_of(self, file: str) -> Tsconfig:
        """It has no settings if there is none. A config's faults are in it, and are not raised."""
        if "/node_modules/" in file or len(file) > LONGEST_PATH or not self._tree.layout.roots:
            return _NONE
        if (config := self._of_file.get(file)) is None:
            path = posixpath.normpath(file)
            config = self._nearest(posixpath.dirname(path))
            config = self._owner(config, path) if config.get("references") else config
            self._of_file.put(file, config)
        return config

    def _nearest(self, folder: str) -> Tsconfig:
        passed = []
        while (config := self._of_folder.get(folder)) is None and self._tree.layout.place_of(folder):
            passed.append(folder)
            if config := self._config_at(f"{folder}/{_NAME}", ()):
                break
            folder = posixpath.dirname(folder)
        for each in passed:
            self._of_folder.put(each, config or _NONE)
        return config or _NONE

    def _owner(self, nearest: Tsconfig, file: str) -> Tsconfig:
        """The first to include the file, of `nearest` and all that it refers to. Or else `nearest`."""
        solution = self._solution_of(nearest)
        for config in solution:
            is_known = config.settings or not config.fault
            if is_known and config.includes(file, self._tree.layout, self._tree.budget.check_progress):
                return config
        doubt = next((config for config in solution if config.fault), nearest)  # it may have been the owner
        return nearest._replace(fault=doubt.fault)

    def _solution_of(self, top: Tsconfig) -> list[Tsconfig]:
        """`top` and all that it leads to by `references`, the nearer first."""
        if top.path not in self._solutions:
            queue, seen = [top], {top.path}
            for config in queue:
                for reference in config.get("references") or ():
                    referred = self._referred(config, reference["path"])
                    if referred.path not in seen:
                        seen.add(referred.path)
                        queue.append(referred)
            self._tree.budget.hold(queue.__sizeof__(), "its modules")
            self._solutions[top.path] = queue
        return self._solutions[top.path]

    def _referred(self, config: Tsconfig, name: str) -> Tsconfig:
        written = name if name.endswith(".json") else posixpath.join(name, _NAME)
        return self._first_of(config, "refers to", name, self._located(config, written), ())

    def _base(self, config: Tsconfig, name: str, chain: tuple[str, ...]) -> Tsconfig:
        name = name.replace("\\", "/")
        if name in (".", ".."):
            paths = self._located(config, f"{name}/{_NAME}")
        elif is_path(name):
            paths = self._located(config, name, f"{name}.json")
        else:
            paths = self._in_packages(config, name)
        return self._first_of(config, "extends", name, paths, chain)

    def _located(self, config: Tsconfig, *spellings: str) -> Iterator[str | None]:
        return (config.locate(posixpath.dirname(config.path), each, self._tree.layout) for each in spellings)

    def _in_packages(self, config: Tsconfig, name: str) -> Iterator[str]:
        """A package gives a config by `exports`, by a `tsconfig` field, or by the file's name."""

        def json_file(specifier: str) -> str | None:
            with suppress(OpError, OutsideRoots):
                found = self._resolver.resolve(specifier, config.path, "require")
                return found if isinstance(found, str) and found.endswith(".json") else None
            return None

        if manifest := json_file(f"{name}/package.json"):
            with suppress(OpError, OutsideRoots, ValueError):
                fields = read_json(self._read(manifest))
                if isinstance(fields, dict) and isinstance(field := fields.get("tsconfig"), str):
                    yield posixpath.normpath(f"{posixpath.dirname(manifest)}/{field}")
        yield from filter(None, map(json_file, (name, f"{name}.json", f"{name}/{_NAME}")))

    def _first_of(
        self, config: Tsconfig, verb: str, name: str, paths: Iterator[str | None], chain: tuple[str, ...]
    ) -> Tsconfig:
        self._tree.budget.check_progress()
        problem = "is not in the module roots"
        for path in paths:
            if path is None:
                problem = _OUTSIDE
            elif found := self._config_at(path, chain):
                return found
        shown = "an absolute path" if name.startswith("/") else quote(name)  # it would be the host's
        return Tsconfig("", {}, f"{visible(config.path)} {verb} {shown}, which {problem}")

    def _config_at(self, path: str, chain: tuple[str, ...]) -> Tsconfig | None:
        """None if there is no such file. `chain` holds those that extend it."""
        try:
            file = self._tree.find(path)
            folder = file and self._tree.find(posixpath.dirname(path))
            if not file or not folder or file.is_folder:
                return None
            # As in tsc, the paths in a config that is a link start at the link.
            path = f"{folder.path}/{posixpath.basename(path)}"
            if path in chain:
                circle = " -> ".join(map(visible, (*chain[chain.index(path) :], path)))
                return _invalid(chain[-1], f'"extends" goes in a circle: {circle}')
            if len(chain) > _LONGEST_CHAIN:
                return _invalid(chain[0], f'"extends" goes more than {_LONGEST_CHAIN} files deep')
            if path not in self._merged:
                self._tree.budget.hold(_CONFIG_BYTES + size_of_value(path), "its modules")
                self._merged[path] = self._merge(path, self._stated_in(file.path), (*chain, path))
            return self._merged[path]
        except SecretFile:
            problem = "is the file of a secret"
        except OutsideRoots:
            problem = _OUTSIDE
        except OpError as error:
            problem = f"cannot be read: {error.message.rpartition(': ')[2]}"
        return Tsconfig(path, {}, f"{visible(path)} {problem}")

    def _merge(self, path: str, stated: Stated, chain: tuple[str, ...]) -> Tsconfig:
        folder = posixpath.dirname(path)
        own = Tsconfig(path, {key: Setting(value, folder) for key, value in stated.values.items()})
        names = own.get("extends") or []
        settings: dict[str, Setting] = {}
        fault = stated.problem and _invalid(path, stated.problem).fault
        for name in [names] if isinstance(names, str) else names:
            base = self._base(own, name, chain)
            settings |= base.settings
            fault = fault or base.fault
        settings.pop("references", None)  # the one setting that is not inherited
        return Tsconfig(path, {**settings, **own.settings}, fault)

    def _stated_in(self, file: str) -> Stated:
        if not file.endswith(".json"):
            raise OpError("ERR_UNKNOWN_FILE_EXTENSION", "the file's name does not end in .json")
        if file not in self._stated:
            self._stated[file] = read_settings(self._read(file))
            self._tree.budget.hold(size_of_value([file, *self._stated[file]]), "its modules")
        return self._stated[file]

    def _read(self, file: str) -> str:
        text = self._tree.read(file)
        check_can_parse(self._tree.budget, text, "its modules")
        return text


def _invalid(path: str, problem: str) -> Tsconfig:
    return Tsconfig(path, {}, f"{visible(path)} is invalid: {problem}")
