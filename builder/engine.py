"""Compile QuickJS and our glue to WebAssembly."""

from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

from builder import engine_edits, fetch, zig
from builder.cache import PROJECT, cached

ENGINE = PROJECT / "engine"
CALL_FOR_COPIES = "-mno-bulk-memory-opt"  # engine/fast/copy.c says why
COMPILE = [
    "-O2",
    CALL_FOR_COPIES,
    "-DNDEBUG",
    "-D_GNU_SOURCE",
    "-funsigned-char",
    "-Werror=implicit-function-declaration",
]
STACK_BYTES = 5 << 20  # at the bottom of memory, so that overflowing it traps
LINK = ["-O2", "-nostdlib", "-lcompiler_rt", "-mexec-model=reactor", f"-Wl,-z,stack-size={STACK_BYTES}"]


def compile_engine() -> Path:
    quickjs = fetch.quickjs_source()
    units = [
        *sorted(ENGINE.glob("*.c")),
        ENGINE / "fast/copy.c",
        *(quickjs / name for name in ("libregexp.c", "libunicode.c", "dtoa.c")),
    ]
    with ThreadPoolExecutor() as pool:
        library = pool.submit(zig.c_library)
        compiled = pool.map(lambda unit: _compile_unit(unit, quickjs), units)
        objects = [*library.result(), *compiled]
    return (
        cached(
            "link", [*LINK, *objects], lambda folder: zig.cc(*LINK, *objects, "-o", folder / "engine.wasm")
        )
        / "engine.wasm"
    )


def _compile_unit(unit: Path, quickjs: Path) -> Path:
    includes_quickjs = unit.name == "internals.c"
    inputs = [unit, *sorted(ENGINE.glob("*.h"))] if unit.parent == ENGINE else [unit]
    if includes_quickjs:
        ours = [ENGINE / name for name in ("internals.h", "guest.h", "heap.h")]
        inputs = [unit, *ours, *sorted(ENGINE.glob("*/*")), Path(engine_edits.__file__)]

    def make(folder: Path) -> None:
        if includes_quickjs:
            (folder / "quickjs.c").write_text(engine_edits.apply_edits((quickjs / "quickjs.c").read_text()))
        zig.cc(*COMPILE, "-I", folder, "-I", quickjs, "-c", unit, "-o", folder / "unit.o")

    return (
        cached(f"compile-{unit.stem}", [*COMPILE, fetch.QUICKJS, version("ziglang"), *inputs], make)
        / "unit.o"
    )
