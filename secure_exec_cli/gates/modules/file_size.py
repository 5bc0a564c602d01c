"""Reads a module's open file within the run's limits on its size."""

import os

from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import RunStopped
from secure_exec_cli.limits import LIMITS, format_size

PLAIN_ENDINGS = (".js", ".mjs", ".cjs")
_STEP_BYTES = 64 << 10


def is_package_javascript(path: str) -> bool:
    return "/node_modules/" in path and path.endswith(PLAIN_ENDINGS)


def read_whole(file: int, expected_size: int, budget: Budget, most_bytes: int | None) -> bytes:
    """`most_bytes` is the `source` limit, or else the `package_source` limit."""
    _check_size(expected_size, budget, most_bytes)
    data = os.read(file, expected_size)
    while more := os.read(file, max(len(data) - expected_size, _STEP_BYTES)):  # it has grown
        data += more
        _check_size(len(data), budget, most_bytes)
    return data


def _check_size(size: int, budget: Budget, most_bytes: int | None) -> None:
    budget.check()
    if most_bytes is not None and size > most_bytes:
        key = "source" if most_bytes == budget.limits.source else "package_source"
        message = f"The run passed its {key} limit of {format_size(most_bytes)} (limits.{key})"
        raise budget.stop(RunStopped(LIMITS["source"].code, message))
    budget.check_room(size, "its modules")
