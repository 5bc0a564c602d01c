"""Reads a module's open file within the run's limits on its size."""

import os

from secure_exec_cli.budget import Budget
from secure_exec_cli.limits import PACKAGE_SOURCE_BYTES, format_size

PLAIN_ENDINGS = (".js", ".mjs", ".cjs")
_STEP_BYTES = 64 << 10


def is_package_javascript(path: str) -> bool:
    return "/node_modules/" in path and path.endswith(PLAIN_ENDINGS)


def read_whole(file: int, expected_size: int, budget: Budget, *, may_be_large: bool) -> bytes:
    _check_size(expected_size, budget, may_be_large)
    data = os.read(file, expected_size)
    while more := os.read(file, max(len(data) - expected_size, _STEP_BYTES)):  # it has grown
        data += more
        _check_size(len(data), budget, may_be_large)
    return data


def _check_size(size: int, budget: Budget, may_be_large: bool) -> None:
    budget.check()
    if not may_be_large:
        budget.check_size("source", size)
    elif size > PACKAGE_SOURCE_BYTES:
        budget.exceed("source", f", or {format_size(PACKAGE_SOURCE_BYTES)} for a package's JavaScript")
    budget.check_room(size, "its modules")
