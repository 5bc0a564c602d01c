"""What makes a run dry. This table is the only place that does: no gate asks.

Whatever an op keeps or reaches is a `Capability`, and a run gets each of them through `class_in_dry_run`.
One that is listed nowhere here cannot be had in a dry run, so a new gate that forgets fails loudly.
"""

from typing import TypeVar

T = TypeVar("T")

# Each capability that has effects, and the module of its stand-in: the subclass `Dry<name>`.
STAND_INS = {
    "FileSystem": "gates.files.dry",
    "FunctionGate": "gates.functions.dry",
    "NetworkGate": "gates.net.dry",
    "ToolGate": "gates.tools.dry",
    "Vault": "gates.basics.vault",
}

# These change and contact nothing outside the run, but for writing to the caller's own streams.
HARMLESS = {
    "CallFacts",
    "Clock",
    "GrantedVariables",
    "Handles",
    "Keys",
    "Lifecycle",
    "ModuleGate",
    "SecretGate",
    "Shared",
    "Sources",
    "Stdio",
    "Suite",
}


def class_in_dry_run(kind: type[T]) -> type[T]:
    name = kind.__name__
    if name in HARMLESS:
        return kind
    if name not in STAND_INS:
        raise TypeError(f"ops/dry.py does not say what {name} does in a dry run")
    module = __import__(f"secure_exec_cli.{STAND_INS[name]}", fromlist=[name])
    stand_in: type[T] = getattr(module, f"Dry{name}")
    return stand_in
