"""From the paths on a command line to the source files that they name or hold."""

import os
import stat
from collections.abc import Iterable, Iterator

from secure_exec_cli.errors import UsageError

_ENDINGS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
_NEVER_SEARCHED = ("node_modules", ".git")


def find_sources(paths: Iterable[str], *, with_shunned: bool = False) -> list[str]:
    """Each file once, in a stable order. A folder that cannot be listed is kept, to be reported.

    Files in hidden folders, and links that lead out of the folder, are shunned.
    """
    found: dict[str, str] = {}
    for path in paths:
        try:
            mode = stat.S_IFREG if path == "-" else os.stat(path).st_mode
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}") from None
        if not stat.S_ISDIR(mode) and not stat.S_ISREG(mode):
            raise UsageError(f"Cannot read {path}: it is neither a file nor a folder")
        for file in sorted(_walk(path, with_shunned)) if stat.S_ISDIR(mode) else [path]:
            found.setdefault(os.path.abspath(file), file)
    return list(found.values())


def has_sources(folder: str) -> bool:
    return any(_walk(folder, with_shunned=False))


def _walk(top: str, with_shunned: bool) -> Iterator[str]:
    folders = [top]
    while folders:
        folder = folders.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError:
            yield folder
            continue
        for entry in entries:
            path = entry.path.removeprefix("./") if entry.name != "-" else entry.path
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in _NEVER_SEARCHED and (with_shunned or not entry.name.startswith(".")):
                    folders.append(path)
            elif _is_source(path) and (with_shunned or _is_own_file(entry, top)):
                yield path


def _is_source(path: str) -> bool:
    return path.endswith(_ENDINGS) and not path.endswith(_DECLARATIONS)


def _is_own_file(entry: os.DirEntry[str], top: str) -> bool:
    """A link that led out of an untrusted checkout would put another file's lines in the report."""
    if not entry.is_symlink():
        return entry.is_file()
    inside = os.path.join(os.path.realpath(top), "")
    return os.path.isfile(entry.path) and os.path.realpath(entry.path).startswith(inside)
