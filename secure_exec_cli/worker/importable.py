"""The files that a confined worker may still read, so that it can import a module when it first needs it.

Landlock allows a folder with all that is beneath it. So where a folder may hold an application or a user's
files, its entries are named one by one. Paths are bytes here, which saves converting some hundreds of them.
"""

import os
import sys
from collections.abc import Sequence

_NOT_STANDARD = (b"site-packages", b"dist-packages", b"sitecustomize.py")
_LIBRARY_FOLDERS = (b"/lib", b"/lib64", b"/usr/lib", b"/usr/lib64", b"/usr/local/lib", b"/usr/local/lib64")
# Debian's folders for nothing but libraries. They are allowed whole, since they have thousands.
_MULTIARCH = tuple(b"%s/%s-linux-gnu" % (lib, os.uname().machine.encode()) for lib in (b"/lib", b"/usr/lib"))


def importable_paths(packages: Sequence[str]) -> list[bytes]:
    """Some of them may not exist."""
    paths = [*_standard_library(), *_shared_libraries()]
    for package in map(os.fsencode, packages):
        paths += [package, package + b".libs"]  # where a wheel keeps the libraries that it brings
        if os.path.islink(first_file := package + b"/__init__.py"):  # some installers link each file
            paths.append(os.path.dirname(os.path.realpath(first_file)))
    return paths


def _standard_library() -> list[bytes]:
    """Its own folder cannot be listed afterwards, but Python has kept the list since its first import."""
    folder = os.fsencode(os.path.dirname(os.__file__))
    others = [os.fsencode(entry) for entry in sys.path if entry.endswith(("/lib-dynload", ".zip"))]
    return [entry.path for entry in _entries(folder) if entry.name not in _NOT_STANDARD] + others


def _shared_libraries() -> list[bytes]:
    paths = [b"/etc/ld.so.cache", b"/etc/ld-musl-%s.path" % os.uname().machine.encode(), *_MULTIARCH]
    for folder in _library_folders():
        paths.append(folder + b"/ossl-modules")  # OpenSSL's providers
        paths += [entry.path for entry in _entries(folder) if _is_library(entry)]
    return paths


def _library_folders() -> set[bytes]:
    chosen = [entry for entry in os.environb.get(b"LD_LIBRARY_PATH", b"").split(b":") if os.path.isabs(entry)]
    folders = {*_LIBRARY_FOLDERS, os.fsencode(sys.base_prefix) + b"/lib", *chosen, *_folders_in_use()}
    return folders.difference(_MULTIARCH)


def _folders_in_use() -> set[bytes]:
    try:
        with open("/proc/self/maps", "rb") as maps:
            files = {line[line.index(b"/") :] for line in maps if b".so" in line}
    except OSError:
        return set()
    return {folder for folder, name in map(os.path.split, files) if name.startswith(b"lib")}


def _is_library(entry: os.DirEntry[bytes]) -> bool:
    name = entry.name
    return name.startswith(b"lib") and (name.endswith(b".so") or b".so." in name) and entry.is_file()


def _entries(folder: bytes) -> list[os.DirEntry[bytes]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []
