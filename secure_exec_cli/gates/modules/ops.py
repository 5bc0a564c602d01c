"""Imports from the module roots. The host finds and reads each file, and the guest links them."""

import posixpath

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.modules.finder import OutsideRoots
from secure_exec_cli.gates.modules.gate import ModuleGate
from secure_exec_cli.gates.modules.resolver import ImportMode
from secure_exec_cli.gates.modules.tree import LONGEST_PATH
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import op


@op("module.resolve")
def resolve(run: RunContext, specifier: str, importer: str, mode: ImportMode) -> str | tuple[str, str]:
    """A file's path, or another specifier and the importer to resolve it from."""
    modules = _started(run)
    try:
        found = modules.projects.resolve(specifier, importer, mode)
    except OutsideRoots as cause:
        raise modules.deny(mode, specifier, cause) from None
    modules.last_op = run.op_count
    return found


@op("module.load")
def load(run: RunContext, path: str, query: str, mode: ImportMode) -> str:
    """What the gate gives, joined by a NUL. Each `query` makes another module of the same file."""
    if len(path) + len(query) > LONGEST_PATH:
        raise OpError("ERR_INVALID_MODULE_SPECIFIER", "The module's name is too long", name="TypeError")
    modules = _started(run)
    try:
        loaded = modules.load(posixpath.normpath(path), path + query, mode)
    except OutsideRoots as cause:
        raise modules.deny(mode, path, cause) from None
    modules.last_op = run.op_count
    return "\0".join(loaded)


@op("module.code")
def code(run: RunContext, name: str) -> str | None:
    """The code that the guest was given under `name`, so that it need not keep it."""
    program = run.get(Sources).get(name)
    return program.code if program else None


def _started(run: RunContext) -> ModuleGate:
    """The run's modules, once the snippet runs and so may have written files."""
    modules = run.get(ModuleGate)
    # Only through another op, or a failure, can the snippet change a file or know that one has changed.
    if run.op_count != modules.last_op + 1:
        modules.resolver.forget()
        modules.tree.scratch = run.scratch
    return modules
