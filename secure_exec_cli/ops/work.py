"""Ways to keep an op's computing within the run's limits."""

from collections.abc import Iterator

from secure_exec_cli.errors import OpError
from secure_exec_cli.limits import MIB
from secure_exec_cli.ops.context import RunContext


def slices(run: RunContext, data: bytes) -> Iterator[memoryview]:
    """`data` in pieces, with the limits checked between them."""
    view = memoryview(data)
    for start in range(0, len(data), MIB):
        if start:
            run.budget.check_progress()
        yield view[start : start + MIB]


def check_range(what: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise OpError(
            "ERR_OUT_OF_RANGE", f"{what} must be from {least} to {most}, not {value}", name="RangeError"
        )
