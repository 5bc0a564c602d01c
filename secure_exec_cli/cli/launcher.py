"""Reads the commonest command lines without Typer, whose import costs more than a whole run.

Typer stays the one definition of the command line. Whatever is unusual or wrong is left to it, so an
option missing from these tables still works, only slower. A test checks that the two agree.
"""

import gc
import os
from typing import Any

from secure_exec_cli.cli import head_start
from secure_exec_cli.cli.invocation import POLICY_VARIABLE, Invocation, to_invocation

# Each option, and the field of `Invocation` or `PolicyFlags` that it sets.
SWITCHES = {
    "--json": "json",
    "--events": "events",
    "--dry-run": "dry_run",
    "--raw": "raw",
    "-r": "raw",
    "--pretty": "pretty",
    "--no-value": "no_value",
}
SINGLE = {
    "--policy": "policy",
    "-p": "policy",
    "--timeout": "timeout",
    "--memory": "memory",
    "--isolation": "isolation",
    "--inputs": "inputs_file",
    "--each": "each",
    "--slurp": "slurp",
    "--result-file": "result_file",
    "--save-files": "save_files",
    "--suggest-policy": "suggest_policy",
}
REPEATED = {
    "--allow-net": "allow_net",
    "--modules": "modules",
    "--with": "packages",
    "--env": "env",
    "--mount": "mount",
    "--functions": "functions",
    "--input": "inputs",
}


def parse(arguments: list[str]) -> Invocation | None:
    """What `arguments` ask for, or `None` if Typer must read them."""
    if not arguments or arguments[0] not in ("run", "eval"):
        return None
    fields: dict[str, Any] = {"command": arguments[0], "policy": os.environ.get(POLICY_VARIABLE) or None}
    positional: list[str] = []
    words = iter(arguments[1:])
    for word in words:
        if word == "--":
            positional.extend(words)
        elif word == "-" or not word.startswith("-"):
            positional.append(word)
        elif word in SWITCHES:
            fields[SWITCHES[word]] = True
        else:
            name, equals, attached = word.partition("=") if word.startswith("--") else (word, "", "")
            value = attached if equals else next(words, None)
            if not value:
                return None
            if name in SINGLE:
                fields[SINGLE[name]] = value
            elif name in REPEATED:
                fields[REPEATED[name]] = [*fields.get(REPEATED[name], ()), value]
            else:
                return None
    if not positional:
        return None
    return to_invocation(target=positional[0], args=positional[1:] or (), **fields)


def perform(invocation: Invocation) -> int:
    """Carry out `invocation`, and return the process's exit code."""
    if not (invocation.source_file or "").endswith((".js", ".mjs", ".cjs")):
        head_start.start_esbuild(invocation.flags.isolation)
    gc.disable()  # importing makes many objects and no garbage
    from secure_exec_cli.cli.runner import run_and_report  # the library loads while esbuild does

    gc.freeze()
    gc.enable()
    return run_and_report(invocation)
