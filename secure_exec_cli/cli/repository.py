"""Paths as a code host wants them: from the top of the repository."""

import os
from functools import cache
from pathlib import Path


@cache
def repository_path(file: str) -> str:
    """From the working folder's repository, or else the file's own, or else the working folder.

    Absolute if none of these holds it.
    """
    folder, name = os.path.split(os.path.abspath(file))
    path = Path(os.path.realpath(folder), name)
    try:
        here = Path.cwd()
    except OSError:  # it was removed
        here = path.parent
    tops = (_top_of(here), _top_of(path), here)
    return next((str(path.relative_to(top)) for top in tops if top and path.is_relative_to(top)), str(path))


def _top_of(path: Path) -> Path | None:
    """In a worktree or a submodule, `.git` is a file."""
    return next((each for each in (path, *path.parents) if os.path.exists(each / ".git")), None)
