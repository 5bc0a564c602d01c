"""Compile confine/, with which the worker and esbuild confine themselves on Linux."""

import platform
from importlib.metadata import version
from pathlib import Path

from builder import fetch, zig
from builder.cache import PROJECT, cached

SOURCES = PROJECT / "confine"
_SHARED = ("basics.c", "landlock.c", "privileges.c", "seccomp.c")
_PRODUCTS = {"confine.so": ("worker.c", "-shared"), "confined": ("launcher.c", "-static")}
_FLAGS = [
    *("-std=gnu23", "-Os", "-Wall", "-Wextra", "-Werror", "-fPIC", "-fvisibility=hidden"),
    *("-ffreestanding", "-fno-stack-protector", "-nostdlib", "-Wl,-z,defs"),  # no C library
]
_KERNEL_HEADERS = {"x86_64": "x86-linux-any", "aarch64": "aarch64-linux-any"}


def compile_confinement(machine: str = platform.machine()) -> list[Path]:
    """The library that a worker loads, and the launcher that starts esbuild."""
    includes = header_flags(machine)

    def make(folder: Path) -> None:
        for name, (entry, kind) in _PRODUCTS.items():
            units = [SOURCES / unit for unit in (entry, *_SHARED)]
            zig.cc(*_FLAGS, *includes, kind, *units, "-o", folder / name, target=f"{machine}-linux-none")

    inputs: list[str | Path] = [machine, version("ziglang"), Path(__file__), *sorted(SOURCES.glob("*.[ch]"))]
    folder = cached("confine", inputs, make)
    return [folder / name for name in _PRODUCTS]


def header_flags(machine: str) -> list[str]:
    """Zig brings the kernel's headers, which have the numbers of the system calls."""
    headers = fetch.package_folder("ziglang") / "lib/libc/include"
    return [f"-isystem{headers / name}" for name in (_KERNEL_HEADERS[machine], "any-linux-any")]
