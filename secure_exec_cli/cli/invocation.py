"""What a `run` or `eval` command line asks for."""

import gc
from collections.abc import Sequence
from typing import Literal, NamedTuple

from secure_exec_cli.compiler.esbuild.service import warm_up

POLICY_VARIABLE = "SECURE_EXEC_POLICY"


class Invocation(NamedTuple):
    """A command line, with every value still spelled as the user typed it."""

    command: Literal["run", "eval"]
    target: str  # the file or the code
    args: Sequence[str] = ()
    policy: str | None = None
    timeout: str | None = None
    memory: str | None = None
    allow_net: Sequence[str] = ()
    modules: Sequence[str] = ()
    mount: Sequence[str] = ()
    env: Sequence[str] = ()
    functions: Sequence[str] = ()
    inputs: Sequence[str] = ()
    inputs_file: str | None = None
    seed: int | None = None
    json: bool = False
    events: bool = False
    result_file: str | None = None
    dry_run: bool = False
    suggest_policy: str | None = None

    @property
    def source_file(self) -> str | None:
        return self.target if self.command == "run" else None


def perform(invocation: Invocation) -> int:
    """Carry out `invocation`, and return the process's exit code."""
    if not (invocation.source_file or "").endswith((".js", ".mjs", ".cjs")):
        warm_up()
    gc.disable()  # importing makes many objects and no garbage
    from secure_exec_cli.cli.runner import run_and_report  # the library loads while esbuild does

    gc.freeze()
    gc.enable()
    return run_and_report(invocation)
