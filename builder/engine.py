"""Compile QuickJS and our glue to WebAssembly."""

import difflib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from builder import edits, fetch, zig
from builder.cache import PROJECT, cached

ENGINE = PROJECT / "engine"
STACK_BYTES = 5 << 20  # at the bottom of memory, so that overflowing it traps
_CALL_FOR_COPIES = "-mno-bulk-memory-opt"  # engine/fast/copy.c says why
_COMPILE = [
    "-O2",
    _CALL_FOR_COPIES,
    "-DNDEBUG",
    "-D_GNU_SOURCE",
    "-funsigned-char",
    "-Werror=implicit-function-declaration",
]
_LINK = ["-O2", "-nostdlib", "-lcompiler_rt", "-mexec-model=reactor", f"-Wl,-z,stack-size={STACK_BYTES}"]


class Variant(NamedTuple):
    """A choice of the folders of engine/."""

    folders: tuple[str, ...]
    flags: tuple[str, ...]
    extra_units: tuple[Path, ...]

    def files(self, pattern: str) -> list[Path]:
        return [path for folder in self.folders for path in sorted((ENGINE / folder).glob(pattern))]


SHIPPED = Variant(("hooks", "v8_compat", "fast"), ("-DFAST_PATHS",), (ENGINE / "fast/copy.c",))
PLAIN = Variant(("hooks", "v8_compat"), (), ())  # the judge of the fast paths, which only tests build


def compile_engine(variant: Variant = SHIPPED) -> Path:
    quickjs = fetch.quickjs_source()
    units = [
        *(unit for unit in sorted(ENGINE.glob("*.c")) if unit.name != "internals.c"),
        *variant.extra_units,
        *(quickjs / name for name in ("libregexp.c", "libunicode.c", "dtoa.c")),
    ]
    with ThreadPoolExecutor(2) as pool:  # QuickJS takes longer than all the rest
        internals = pool.submit(_compile_internals, variant)
        library = pool.submit(zig.c_library)
        compiled = pool.map(_compile_unit, units)
        objects = [*library.result(), internals.result(), *compiled]

    def link(folder: Path) -> None:
        zig.cc(*_LINK, *objects, "-o", folder / "engine.wasm")

    return cached("link", [*_LINK, *objects], link) / "engine.wasm"


def diff() -> str:
    """All that the edits change in QuickJS."""
    before, after = (source.splitlines(keepends=True) for source in (_quickjs(), _edited_quickjs(SHIPPED)))
    return "".join(difflib.unified_diff(before, after, "a/quickjs.c", "b/quickjs.c"))


def _quickjs() -> str:
    return (fetch.quickjs_source() / "quickjs.c").read_text(encoding="utf-8")


def _edited_quickjs(variant: Variant) -> str:
    return edits.apply_edits(_quickjs(), variant.files("*.toml"))


def _compile_internals(variant: Variant) -> Path:
    edited = _edited_quickjs(variant)

    def write(folder: Path) -> None:
        (folder / "quickjs.c").write_text(edited, encoding="utf-8")

    # Only its result is an input, so rewording an edit's reason compiles nothing.
    quickjs = cached("edit", [edited], write) / "quickjs.c"
    included = [quickjs, *variant.files("*.[ch]")]
    return _compile_unit(ENGINE / "internals.c", included, [*variant.flags, f"-I{quickjs.parent}"])


def _compile_unit(unit: Path, included: Sequence[Path] = (), flags: Sequence[str] = ()) -> Path:
    def make(folder: Path) -> None:
        zig.cc(*_COMPILE, *flags, f"-I{fetch.quickjs_source()}", "-c", unit, "-o", folder / "unit.o")

    headers = sorted(ENGINE.glob("*.h")) if unit.is_relative_to(ENGINE) else []
    inputs: list[str | Path] = [
        *_COMPILE,
        *flags,
        fetch.QUICKJS,
        version("ziglang"),
        unit,
        *headers,
        *included,
    ]
    return cached(f"compile-{unit.stem}", inputs, make) / "unit.o"
