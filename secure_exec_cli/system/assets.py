"""Where the wheel keeps what its build made, and where we keep what is made later."""

import os

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
BUILT = os.path.join(PACKAGE, "_built")


def asset_path(name: str) -> str:
    return os.path.join(BUILT, name)


def cache_home() -> str:
    """The folder in which each program of this user has its cache."""
    return os.environ.get("XDG_CACHE_HOME") or os.path.join(os.path.expanduser("~"), ".cache")
