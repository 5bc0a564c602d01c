"""How the denial of a path is worded. These sentences decide nothing, and hold no host path."""

import posixpath

_OUTSIDE = "it is outside /workspace, /tmp and every mount"


def describe_denied_path(action: str, path: str, reason: str) -> str:
    return f"{'Reading' if action == 'read' else 'Writing'} {path} is denied: {reason}"


def describe_unmounted(action: str, path: str, *, can_be_mounted: bool) -> str:
    if not can_be_mounted:
        return f"{_OUTSIDE}. No mount can be placed there"
    folder = path if (parent := posixpath.dirname(path)) == "/" else parent
    key, suffix = (" and write = true", ":rw") if action == "write" else ("", "")
    entry = f'a [[mounts]] entry with guest = "{folder}"{key}'
    return f"{_OUTSIDE}. To allow it, add {entry}, or pass --mount HOST:{folder}{suffix}"
