"""Has the engine parse a program as a run would, so that the two cannot disagree."""

import re
from functools import lru_cache

from secure_exec_cli.compiler.program import Program
from secure_exec_cli.compiler.text import Text
from secure_exec_cli.errors import RunStopped, SourceSyntaxError
from secure_exec_cli.limits import Limits
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import STOP_OUTCOMES
from secure_exec_cli.runtime.request import RunRequest
from secure_exec_cli.runtime.run import Run

_NAMES = {"module": "check.mjs", "commonjs": "check.cjs", "detect": "check.js"}


def check_syntax(program: Program, limits: Limits) -> dict[str, bool]:
    """Raises `SourceSyntaxError` or `RunStopped`. Gives the guest's built-in modules, true if supported."""
    name = _NAMES[program.format]
    request = RunRequest(program.code, name, "js", "parse_only", (), "{}", b"", None, None, None, False)
    result = Run(_without_grants(limits), request).to_result(None)
    error = result.error
    if error is None:
        return dict(result.value)
    if error.code in STOP_OUTCOMES:
        raise RunStopped(error.code, error.message)
    position = (
        (error.line, error.column or 1) if error.line else _quoted_position(error.message, program.code)
    )
    raise SourceSyntaxError(error.message, program.filename, *program.original_position(*position))


def _quoted_position(message: str, code: str) -> tuple[int, int]:
    """The engine gives no position for a bad regular expression, but it quotes it."""
    quoted = re.match(r"Invalid regular expression: (/.*/)\w*: ", message)
    return Text(code).position(max(code.find(quoted[1]), 0) if quoted else 0)


@lru_cache(maxsize=16)
def _without_grants(limits: Limits) -> Policy:
    """The source as written has passed its limit already."""

    def spell(amount: float | None, unit: str) -> str:
        return "none" if amount is None else f"{amount:f}".rstrip("0").rstrip(".") + unit

    times = {"timeout": spell(limits.timeout, "s"), "cpu": spell(limits.cpu, "s")}
    return Policy.from_dict({"limits": {**times, "memory": spell(limits.memory, "B"), "source": "none"}})
