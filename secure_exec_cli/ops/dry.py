"""What makes a run dry, or recorded. These tables are the only place that does: no gate asks.

Whatever an op keeps or reaches is a `Capability`, and a run gets each of them through `class_in_dry_run`.
One that is listed nowhere here cannot be had in a dry run, so a new gate that forgets fails loudly.
"""

from typing import TypeVar

T = TypeVar("T")

# Each capability that has effects, and the module of its stand-in: the subclass `Dry<name>`.
STAND_INS = {
    "CodeCache": "gates.modules.code_cache",
    "FileSystem": "gates.files.dry",
    "FunctionGate": "gates.functions.dry",
    "NetworkGate": "gates.net.dry",
    "ToolGate": "gates.tools.dry",
    "Vault": "gates.basics.vault",
}

# The same for the gates whose effects `journal.py` can hold: the subclass `Recording<name>`.
RECORDERS = {"FunctionGate": "gates.functions.recording", "NetworkGate": "gates.net.recording"}

# These change and contact nothing outside the run, but for writing to the caller's own streams.
HARMLESS = {
    "CallFacts",
    "Clock",
    "Consent",
    "GrantedVariables",
    "Journal",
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
    return _subclass(kind, STAND_INS[name], "Dry")


def class_in_recorded_run(kind: type[T]) -> type[T]:
    module = RECORDERS.get(kind.__name__)
    return _subclass(kind, module, "Recording") if module else kind


def _subclass(kind: type[T], module: str, prefix: str) -> type[T]:
    name = prefix + kind.__name__
    subclass: type[T] = getattr(__import__(f"secure_exec_cli.{module}", fromlist=[name]), name)
    return subclass
