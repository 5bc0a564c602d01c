"""Where the wheel keeps what its build made."""

import os

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
BUILT = os.path.join(PACKAGE, "_built")


def asset_path(name: str) -> str:
    return os.path.join(BUILT, name)
