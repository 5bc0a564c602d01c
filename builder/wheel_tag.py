"""The platform that a wheel built on this machine is for."""

import platform
import sys

from packaging import tags


def platform_tag() -> str:
    """The wheel holds machine code but links to no system library, so the oldest tags are true of it."""
    machine = platform.machine()
    if sys.platform == "darwin":
        return f"macosx_12_0_{machine}"
    is_musl = any(tag.startswith("musllinux") for tag in tags.platform_tags())
    return f"musllinux_1_1_{machine}" if is_musl else f"manylinux2014_{machine}"
