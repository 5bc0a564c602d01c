"""Takes from this process, for good, all that a worker does not need. The rules are in confine/.

Every worker waits for this module, so it imports nothing slow.
"""

import os
import sys
from collections.abc import Sequence
from ctypes import CDLL, c_bool, c_char_p, c_long

from secure_exec_cli.system.assets import asset_path
from secure_exec_cli.worker.importable import files_for_imports

_LAYERS = {"seccomp": 1, "landlock": 2}  # the bits of confine/worker.c
_MOST_DESCRIPTORS = 1280  # as in confine/privileges.c


def has_landlock() -> bool:
    """Without it, a confined process opens no file, so it must import everything first."""
    if sys.platform != "linux":
        return False
    ask = CDLL(asset_path("confine.so")).confine_has_landlock
    ask.restype = c_bool
    return bool(ask())


def confine(packages: Sequence[str] | None) -> list[str]:
    """Returns the layers in force. Call it before a second thread starts, which would stay free.

    Under Landlock, the standard library and `packages`, absolute paths of folders or files, can still be
    imported. With None, nothing can be opened.
    """
    if sys.platform != "linux":
        _set_limits()
        return []
    paths = _prepare_imports(packages) if packages is not None and has_landlock() else []
    enter = CDLL(asset_path("confine.so")).confine_worker
    enter.restype = c_long
    result = enter((c_char_p * (len(paths) + 1))(*paths))
    if result < 0:
        raise OSError(-result, os.strerror(-result))
    return [name for name, bit in _LAYERS.items() if result & bit]


def _prepare_imports(packages: Sequence[str]) -> list[bytes]:
    readable, native_code = files_for_imports(packages)
    for path in native_code:
        try:
            CDLL(os.fsdecode(path))  # with every library that it needs
        except OSError:  # its import will say why
            continue
    # Python would list the standard library again after an update of it, and find nothing.
    if finder := sys.path_importer_cache.get(os.path.dirname(os.__file__)):
        vars(finder)["_fill_cache"] = lambda: None
    return readable


def _set_limits() -> None:
    import resource

    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: 0, resource.RLIMIT_NOFILE: _MOST_DESCRIPTORS}
    for kind, most in limits.items():
        hard = resource.getrlimit(kind)[1]
        limit = most if hard == resource.RLIM_INFINITY else min(most, hard)
        resource.setrlimit(kind, (limit, limit))
