"""What keeps the host readable, beyond the layers that `lint-imports` checks."""

import ast
import graphlib
from collections import defaultdict
from pathlib import Path

import pytest

import secure_exec_cli
from secure_exec_cli import Policy
from secure_exec_cli.budget import Budget
from secure_exec_cli.isolation.in_process import IN_PROCESS
from secure_exec_cli.limits import Limits
from secure_exec_cli.ops import dry
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import Capability, RunContext

PACKAGE = Path(secure_exec_cli.__file__).parent
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(path.read_text())
    for path in sorted(PACKAGE.rglob("*.py"))
}


def imports_of_ours(node):
    return [
        each
        for each in ast.walk(node)
        if isinstance(each, ast.ImportFrom) and each.module.startswith("secure_exec_cli")
    ]


def test_no_module_imports_itself_by_any_way_round():
    """Imports inside functions count, and so do those for type checking."""

    def target(statement, name):
        modules = (f"{statement.module}.{name}", statement.module)
        candidates = [each + ending for each in modules for ending in ("", ".__init__")]
        return next(filter(TREES.__contains__, candidates))

    graph = {
        module: {target(each, alias.name) for each in imports_of_ours(tree) for alias in each.names}
        for module, tree in TREES.items()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(TREES)


def test_few_imports_hide_in_functions():
    """Each spares a plain run something slow, which test_launcher.py checks."""
    hidden = {
        f"{module}:{each.lineno}"
        for module, tree in TREES.items()
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
        for each in imports_of_ours(function)
    }
    assert len(hidden) <= 30, sorted(hidden)


def test_a_package_only_names_things():
    """The top one also has the two functions that import a public name on first use."""
    defined = [
        f"{module}.{node.name}"
        for module, tree in TREES.items()
        if module.endswith("__init__")
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    ]
    assert defined == ["secure_exec_cli.__init__.__getattr__", "secure_exec_cli.__init__.__dir__"]


def test_each_type_has_a_name_of_its_own():
    homes = defaultdict(list)
    for module, tree in TREES.items():
        for node in tree.body:
            name = getattr(node.targets[0], "id", "") if isinstance(node, ast.Assign) else ""
            name = node.name if isinstance(node, ast.ClassDef) else name
            if name[:1].isupper() and not name.isupper():
                homes[name].append(module)
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}


def test_the_table_of_dry_runs_lists_every_capability_and_nothing_else():
    declared = {
        node.name
        for tree in TREES.values()
        for node in tree.body
        if isinstance(node, ast.ClassDef) and "Capability" in map(ast.unparse, node.bases)
    }
    assert sorted(declared) == sorted([*dry.HARMLESS, *dry.STAND_INS])


def test_a_gate_that_forgets_dry_runs_cannot_be_used_in_one():
    class Mailer(Capability):
        pass

    def new_run(is_dry):
        return RunContext(Policy(), Budget(Limits()), IN_PROCESS, AccessLog(), is_dry=is_dry)

    assert type(new_run(False).get(Mailer)) is Mailer
    with pytest.raises(TypeError, match="Mailer"):
        new_run(True).get(Mailer)
    with pytest.raises(TypeError, match="Mailer"):
        (run := new_run(True)).provide(Mailer(run))
