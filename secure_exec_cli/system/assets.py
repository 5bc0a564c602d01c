"""Where the wheel keeps what its build made."""

import os

BUILT = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "_built")


def asset_path(name: str) -> str:
    return os.path.join(BUILT, name)
