"""Puts each import of a source to the resolver that a run uses."""

import re
from collections.abc import Iterator, Mapping
from typing import Self
from urllib.parse import unquote, urlsplit

from secure_exec_cli.advice.check.outline import Outline
from secure_exec_cli.compiler.program import Program
from secure_exec_cli.errors import OpError, Unsupported
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.modules.gate import ModuleGate
from secure_exec_cli.gates.modules.resolver import BareTarget, ImportMode, is_path
from secure_exec_cli.gates.modules.tree import OutsideRoots
from secure_exec_cli.limits import Budget
from secure_exec_cli.ops.access import AccessLog
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import Diagnostic

_SCHEME = re.compile(r"(?!node:)([a-z][a-z\d+.-]*):", re.IGNORECASE)
_LONGEST_MESSAGE = 1000


class Imports:
    def __init__(self, policy: Policy, budget: Budget, host_path: str | None) -> None:
        self._context = RunContext(policy, budget, AccessLog(), is_dry=True)
        self._modules = ModuleGate(self._context, host_path)
        self._context.provide(self._modules)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._context.close()

    def add_entry(self, program: Program) -> None:
        """Settles the program's format, which its package.json may decide."""
        self._modules.add_entry(program)

    def check(self, outline: Outline, builtins: Mapping[str, bool]) -> Iterator[Diagnostic]:
        importer = self._context.get(Sources).entry_path
        for span, mode in _imports_in(outline):
            specifier = outline.string(span)
            if specifier is None:
                message = "This import is computed: use run --dry-run to see what it loads"
                yield outline.diagnostic(span.start, "NOTE_COMPUTED_IMPORT", message, "note")
                continue
            try:
                if path := specifier if mode == "require" else _from_url(specifier):
                    self._resolve(path, importer, mode, builtins)
            except OpError as error:
                code = "ERR_MODULE_NOT_FOUND" if error.code == "MODULE_NOT_FOUND" else error.code
                message = error.message.partition("\nRequire stack:")[0][:_LONGEST_MESSAGE]
                yield outline.diagnostic(span.start, code, message)

    def _resolve(self, specifier: str, importer: str, mode: ImportMode, builtins: Mapping[str, bool]) -> None:
        if specifier in builtins:
            if not builtins[specifier]:
                raise Unsupported(f"The built-in module node:{specifier.removeprefix('node:')}")
            return
        if specifier.startswith("node:"):
            raise OpError("ERR_UNKNOWN_BUILTIN_MODULE", f"No such built-in module: {specifier}")
        try:
            self._modules.check_importable(self._modules.resolver.resolve(specifier, importer, mode))
        except OutsideRoots as cause:
            raise self._modules.deny(mode, specifier, cause) from None
        except BareTarget as target:
            if target.specifier.startswith("#"):
                raise OpError(
                    "ERR_INVALID_PACKAGE_TARGET", f"{specifier} maps to {target.specifier}"
                ) from None
            self._resolve(target.specifier, target.importer, mode, builtins)


def _imports_in(outline: Outline) -> Iterator[tuple[range, ImportMode]]:
    for at in outline.static_imports():
        yield range(at, at + 1), "import"
    for at, token in enumerate(outline.tokens):
        if token.text in ("import", "require") and token.kind == "word" and (given := outline.arguments(at)):
            if token.text == "import":
                yield given[0], "import"
            elif _is_nodes_require(outline, at):
                yield given[0], "require"


def _is_nodes_require(outline: Outline, at: int) -> bool:
    binding = outline.binding(at)
    return binding is None or any(outline.text(part) == "createRequire" for part in (binding.value or ())[:8])


def _from_url(specifier: str) -> str | None:
    """To `import`, a specifier is a URL. A `data:` one needs no resolving."""
    found = _SCHEME.match(specifier)
    scheme = found[1].lower() if found else None
    if scheme == "data":
        return None
    if scheme not in (None, "file"):
        message = f'Cannot import "{specifier}": only file, data and node URLs are supported'
        raise OpError("ERR_UNSUPPORTED_ESM_URL_SCHEME", message)
    if not scheme and not is_path(specifier):
        return specifier
    try:
        return unquote(urlsplit(specifier.replace("\\", "/")).path)
    except ValueError:
        raise OpError("ERR_INVALID_URL", f'Cannot import "{specifier}": it is not a valid URL') from None
