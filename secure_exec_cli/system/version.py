"""The version of this package."""

import functools


@functools.cache
def installed_version() -> str:
    from importlib import metadata  # slow, and few commands need it

    try:
        return metadata.version("secure-exec-cli")
    except metadata.PackageNotFoundError:
        return "(not installed)"
