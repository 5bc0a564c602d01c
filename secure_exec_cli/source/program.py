"""What the compiler hands to the runtime."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple

from secure_exec_cli.source.text import Text, size_of_text
from secure_exec_cli.system.waiting import Check

Language = Literal["ts", "tsx", "js", "jsx"]
# "detect" is tried as CommonJS and then as a module, as Node does.
Format = Literal["module", "commonjs", "detect"]
# Which braces are an object literal where JavaScript expects a statement. `{ a: 1 }` and `{ a, b }` are
# unmistakable, while `{}` and `{ a }` are only likely.
Objects = Literal["none", "unmistakable", "likely"]
Locator = Callable[[int, int, Check], tuple[int, int]]


class CompilerOptions(NamedTuple):
    """What a project's tsconfig.json says of one file. None leaves a choice to the compiler."""

    automatic_jsx: bool = False
    jsx_import_source: str | None = None
    jsx_factory: str | None = None
    jsx_fragment: str | None = None
    jsx_dev_file: str | None = None  # asks for `jsxDEV`, which is told the file's name
    legacy_decorators: bool | None = None
    decorator_metadata: bool = False
    define_fields: bool | None = None
    keep_imports: bool = False  # one whose names are not used still loads its module

    def defines_fields(self, legacy_decorators: bool) -> bool:
        """A field that is defined, not assigned, would hide the accessor that a legacy decorator installs."""
        return not legacy_decorators if self.define_fields is None else self.define_fields


NO_OPTIONS = CompilerOptions()


class Program:
    """JavaScript for the VM, with the source that it came from."""

    origin = ""  # the host's folder that it was imported from, if what is compiled of it may be cached
    note = ""  # what whoever runs it should know of how it was compiled
    own_start = (1, 1)  # in `code`, after any helpers that esbuild put above it, such as a decorator's

    def __init__(
        self,
        code: str,
        format: Format,
        source: str,
        filename: str,
        locate: Locator | None = None,
        size: int = 0,
    ) -> None:
        """`size` is the bytes that it holds, if `code` and `locate` hold more than the source."""
        self.code = code
        self.source = source
        self.format = format
        self.filename = filename
        self.size = size or size_of_text(source)
        self.locate = locate

    @cached_property
    def code_text(self) -> Text:
        return Text(self.code)

    @cached_property
    def source_text(self) -> Text:
        return Text(self.source)

    def original_position(self, line: int, column: int, check: Check = lambda: None) -> tuple[int, int]:
        """Where a position in `code` is in `source`."""
        return self.locate(line, column, check) if self.locate else (line, column)
