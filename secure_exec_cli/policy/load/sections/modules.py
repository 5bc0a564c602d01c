"""`[modules]` and `--modules`."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from secure_exec_cli.policy import risks
from secure_exec_cli.policy.load import schema
from secure_exec_cli.policy.load.field import Field, Section, quote

_KEYS = ("roots",)


class ModuleRoot(NamedTuple):
    path: str  # absolute, with links resolved
    written: str


Roots = tuple[ModuleRoot, ...]


def _read(section: Field, roots: Roots) -> Roots:
    table = section.table(_KEYS)
    for item in table["roots"].items() if "roots" in table else ():
        roots = _add(item, roots)
    return roots


def _add(field: Field, roots: Roots) -> Roots:
    path = field.path()
    if not os.path.isdir(path) or not os.access(path, os.R_OK | os.X_OK):
        field.fail(f"{path} is not a readable folder")
    return (*roots, ModuleRoot(os.path.realpath(path), str(field.value)))


def _write(roots: Roots) -> dict[str, object]:
    return {"roots": [root.path for root in roots]} if roots else {}


def _warnings(roots: Roots) -> Iterator[str]:
    for root in roots:
        for risk in risks.of_breadth(root.path):
            yield f"modules.roots: {quote(root.path)} {risk}"


def _schema() -> schema.Schema:
    roots = schema.array(
        "Folders whose source files and packages may be imported.", schema.string("A folder.")
    )
    return schema.table("What may be imported from disk.", {"roots": roots})


SECTION: Section[Roots] = Section(
    name="modules",
    keys=_KEYS,
    empty=(),
    read=_read,
    flags={"modules": _add},
    write=_write,
    warnings=_warnings,
    schema=_schema,
)
