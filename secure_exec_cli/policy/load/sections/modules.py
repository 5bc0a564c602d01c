"""`[modules]` and `--modules`."""

import os

from secure_exec_cli.policy.grants import ModuleRoot, Roots
from secure_exec_cli.policy.load.field import Field, Section

_KEYS = ("roots",)


def _read(section: Field, roots: Roots) -> Roots:
    table = section.table(_KEYS)
    for item in table["roots"].items() if "roots" in table else ():
        roots = _add(item, roots)
    return roots


def _add(field: Field, roots: Roots) -> Roots:
    path = field.path()
    if not os.path.isdir(path) or not os.access(path, os.R_OK | os.X_OK):
        field.reject_path(path, f"{path} is not a readable folder")
    return (*roots, ModuleRoot(os.path.realpath(path), str(field.value)))


def _write(roots: Roots) -> dict[str, object]:
    return {"roots": [root.path for root in roots]} if roots else {}


SECTION: Section[Roots] = Section(
    keys=_KEYS,
    empty=(),
    read=_read,
    flags={"modules": _add},
    write=_write,
)
