"""The C compiler, and the part of its C library that the engine uses.

Left to itself, Zig compiles all 600 files of the library before it links, one at a time. That takes longer
than QuickJS does. So we compile the few that are linked, with Zig's own flags, which gives the same code.
"""

from importlib.metadata import version
from pathlib import Path

from builder import fetch
from builder.cache import BuildError, cache_root, cached, run

# If the linker reports an undefined symbol, add the file that defines it.
_SYSTEM_FILES = "CLOCK_MONOTONIC abort __errno_location __wasilibc_real errno/errno isatty lseek writev"
_MUSL_FILES = """
    __expo2 __math_invalid __math_oflow __math_uflow __math_xflow acosh asinh atan2 atanh exp_data expm1 fenv
    fesetround fma fmal ilogb ilogbl nextafter nextafterl pow pow_data scalbn scalbnl sinh
    __overflow __stdio_close __stdio_exit __stdio_seek __stdio_write __stdout_write __toread __towrite __uflow
    fprintf fputc fwrite ofl printf snprintf stdout vfprintf vsnprintf
    __lctrans __secs_to_tm __tz floatscan libc localtime_r shgetc strerror strtod wcrtomb wctomb
"""
_OPTIMISE = ["-O2", "-Xclang", "-O3"]  # `zig cc` reads a plain -O3 as -O2
_FLAGS = [*_OPTIMISE, "-std=gnu17", "-w", "-fno-trapping-math", "-mthread-model", "single"]
_MUSL_FOLDERS = ("wasi/libc-top-half/musl", "musl")  # WASI's version of a file replaces musl's
_MUSL_HEADERS = [f"{folder}/src/{part}" for part in ("include", "internal") for folder in _MUSL_FOLDERS]


def cc(*arguments: str | Path, target: str = "wasm32-wasi") -> None:
    _zig("cc", "-target", target, "-s", *arguments)


def c_library() -> list[Path]:
    """The start-up code and the archives to link with `-nostdlib -lcompiler_rt`."""
    inputs: list[str | Path] = [version("ziglang"), Path(__file__)]
    folder = cached("libc", inputs, _compile_c_library)
    return [folder / name for name in ("crt1-reactor.o", "libmusl.a", "libzigc.a")]


def _compile_c_library(folder: Path) -> None:
    library = fetch.package_folder("ziglang") / "lib"
    system = library / "libc/wasi/libc-bottom-half"

    def compile_files(names: str, sources: list[Path], headers: list[str | Path]) -> None:
        includes = [f"-I{library / 'libc' / header}" for header in headers]
        for source in (_find(name, sources) for name in names.split()):
            cc(*_FLAGS, *includes, "-c", source, "-o", folder / f"{source.stem}.o")

    compile_files(
        f"crt1-reactor {_SYSTEM_FILES}",
        [system],
        [
            system / "headers/private",
            system / "cloudlibc/src/include",
            system / "cloudlibc/src",
            *_MUSL_HEADERS,
        ],
    )
    compile_files(
        _MUSL_FILES,
        [library / "libc" / name / "src" for name in _MUSL_FOLDERS],
        [
            *_MUSL_HEADERS,
            "wasi/libc-top-half/musl/arch/wasm32",
            "musl/arch/generic",
            "wasi/libc-top-half/headers/private",
        ],
    )
    members = sorted(path.name for path in folder.glob("*.o") if path.stem != "crt1-reactor")
    _zig("ar", "rcs", "libmusl.a", *members, cwd=folder)
    in_zig = ["-OReleaseFast", "-fstrip", "-fno-builtin", "-ffunction-sections", "-fdata-sections", "-lc"]
    _zig("build-lib", "-target", "wasm32-wasi", *in_zig, "--name", "zigc", library / "c.zig", cwd=folder)


def _find(name: str, folders: list[Path]) -> Path:
    for folder in folders:
        for path in sorted(folder.rglob(f"{name}.c"), key=lambda path: len(path.parts)):
            return path
    raise BuildError(f"Zig's C library no longer has {name}.c")


def _zig(*arguments: str | Path, cwd: Path | None = None) -> None:
    cache = str(cache_root() / "zig")
    environment = {"ZIG_GLOBAL_CACHE_DIR": cache, "ZIG_LOCAL_CACHE_DIR": cache}
    run([fetch.package_folder("ziglang") / "zig", *arguments], cwd=cwd, env=environment)
