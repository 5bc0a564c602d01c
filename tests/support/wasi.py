"""WASI tools for tests, built from C with the build's own compiler and cached beside its other steps."""

from importlib.metadata import version
from pathlib import Path

from builder import zig
from builder.cache import cached

_FLAGS = ["-O1"]


def build_tool(source):
    """The path of the module that this C source compiles to."""

    def make(folder):
        (folder / "tool.c").write_text(source)
        zig.cc(*_FLAGS, folder / "tool.c", "-o", folder / "tool.wasm")

    return cached("test-tool", [source, *_FLAGS, Path(zig.__file__), version("ziglang")], make) / "tool.wasm"
