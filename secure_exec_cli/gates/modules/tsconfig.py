"""What a tsconfig.json means, once those that it extends are merged in. Nothing here reads a file."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from secure_exec_cli.gates.modules.layout import Layout
from secure_exec_cli.gates.modules.tsconfig_globs import is_excluded_by, is_included_by
from secure_exec_cli.source.program import CompilerOptions
from secure_exec_cli.system.waiting import Check
from secure_exec_cli.wording import visible

_CONFIG_DIR = "${configDir}"


class Setting(NamedTuple):
    value: Any
    folder: str  # of the file that states it, where a relative path starts


class Alias(NamedTuple):
    """Where a bare name may be, in order. None stands for a place outside the module roots."""

    targets: Sequence[str | None] = ()
    is_catch_all: bool = False  # it would have taken any name, a package's too


class Tsconfig(NamedTuple):
    path: str
    settings: Mapping[str, Setting]
    fault: str = ""  # why some of its settings are unknown, as a sentence

    def get(self, key: str) -> Any:
        return self.settings[key].value if key in self.settings else None

    def compiler_options(self, file: str) -> CompilerOptions:
        jsx, source = (self.get("jsx") or "").lower(), self.get("jsxImportSource")
        return CompilerOptions(
            # `preserve` leaves JSX to a bundler, which an import source tells to use the automatic runtime.
            automatic_jsx=jsx.startswith("react-jsx") or (jsx != "react" and bool(source)),
            jsx_import_source=source,
            jsx_factory=self.get("jsxFactory"),
            jsx_fragment=self.get("jsxFragmentFactory"),
            jsx_dev_file=visible(file) if jsx == "react-jsxdev" else None,
            legacy_decorators=self.get("experimentalDecorators"),
            decorator_metadata=bool(self.get("emitDecoratorMetadata")),
            define_fields=self._defines_fields(),
            keep_imports=bool(self.get("verbatimModuleSyntax")),
        )

    def alias(self, name: str, layout: Layout) -> Alias:
        """As in tsc, only the best pattern of `paths` is tried, and `baseUrl` only if none matches."""
        base = self.settings["baseUrl"] if self.get("baseUrl") is not None else None
        paths = self.get("paths") or {}
        pattern = name if name in paths else _best_pattern(paths, name)
        if pattern is None:
            return Alias([self._locate_from(base, name, layout)], is_catch_all=True) if base else Alias()
        before, _, after = pattern.partition("*")
        filling = name[len(before) : len(name) - len(after)]
        start = base or Setting("", self.settings["paths"].folder)
        located = [self._locate_from(start, each.replace("*", filling), layout) for each in paths[pattern]]
        return Alias(located, is_catch_all=pattern == "*")

    def includes(self, file: str, layout: Layout, check: Check) -> bool:
        def listed(key: str) -> Iterator[str]:
            for written in self.get(key) or ():
                check()
                if path := self.locate(self.settings[key].folder, written, layout):
                    yield path

        if self.get("files") is None and self.get("include") is None:
            is_included = file.startswith(f"{posixpath.dirname(self.path)}/")
        else:
            is_included = any(is_included_by(pattern, file, check) for pattern in listed("include"))
        exclusions = (is_excluded_by(pattern, file, check) for pattern in listed("exclude"))
        return (is_included and not any(exclusions)) or file in listed("files")

    def locate(self, folder: str, written: str, layout: Layout) -> str | None:
        """The guest path for one in a config, or None if it is in no root. An absolute one is the host's."""
        if written.startswith(_CONFIG_DIR):
            folder, written = posixpath.dirname(self.path), f"./{written.removeprefix(_CONFIG_DIR)}"
        written = posixpath.normpath(written.replace("\\", "/"))
        path = layout.to_guest(written) if written.startswith("/") else layout.join(folder, written)
        return path if path and layout.place_of(path) else None

    def _locate_from(self, base: Setting, target: str, layout: Layout) -> str | None:
        written = target if target.startswith(_CONFIG_DIR) else posixpath.join(base.value, target)
        return self.locate(base.folder, written, layout)

    def _defines_fields(self) -> bool | None:
        if (stated := self.get("useDefineForClassFields")) is not None:
            return bool(stated)
        if target := (self.get("target") or "").lower():
            return target == "esnext" or int(target.removeprefix("es")) >= 2022
        # `node16` and later imply such a target.
        return (self.get("module") or "").lower().startswith("node") or None


def _best_pattern(paths: Mapping[str, object], name: str) -> str | None:
    """The first of those that match with the most text before their star."""

    def matches(pattern: str) -> bool:
        before, star, after = pattern.partition("*")
        return (
            bool(star) and len(name) >= len(pattern) - 1 and name.startswith(before) and name.endswith(after)
        )

    return max(filter(matches, paths), key=lambda pattern: pattern.index("*"), default=None)
