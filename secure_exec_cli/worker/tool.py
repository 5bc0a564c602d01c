"""A WASI tool's module."""

import os
from collections.abc import Sequence

from secure_exec_cli.boundary.caller import Caller
from secure_exec_cli.vm.wasi.module import compile_module

_MOST_COMPILER_THREADS = 16  # each adds to its memory


def compile_tool(caller: Caller, data: bytes) -> Sequence[object]:
    """Only in a worker of its own."""
    if (os.cpu_count() or 1) > _MOST_COMPILER_THREADS:
        os.environ["RAYON_NUM_THREADS"] = str(_MOST_COMPILER_THREADS)
    return [compile_module(data)]
