"""The files that a confined worker needs, so that it can import a module when it first uses it.

Landlock allows a folder with all that is beneath it. So where a folder may hold an application or a user's
files, its entries are named one by one. Paths are bytes here, which saves converting some hundreds of them.
"""

import os
import struct
import sys
from collections.abc import Sequence

_MACHINE = os.uname().machine.encode()
_NOT_STANDARD = (b"site-packages", b"dist-packages", b"sitecustomize.py")
_USUAL_FOLDERS = (b"/lib", b"/lib64", b"/usr/lib", b"/usr/lib64", b"/usr/local/lib", b"/usr/local/lib64")
# Debian's folders for libraries. They are allowed whole, since they have thousands, and no Python packages.
_MULTIARCH = (b"/lib/%s-linux-gnu/" % _MACHINE, b"/usr/lib/%s-linux-gnu/" % _MACHINE)
_LOADER_CACHE, _MUSL_SEARCH_PATH = b"/etc/ld.so.cache", b"/etc/ld-musl-%s.path" % _MACHINE
# The modules of the standard library that a worker uses, and that need a library of someone else's.
_LINKED_MODULES = (b"_hashlib.", b"zlib.")
_SHT_DYNAMIC, _DT_RPATH, _DT_RUNPATH = 6, 15, 29


def files_for_imports(packages: Sequence[str]) -> tuple[list[bytes], list[bytes]]:
    """The paths to keep readable, of which some may not exist, and the native code to load beforehand."""
    roots, folders = [os.fsencode(package) for package in packages], _library_folders()
    parts = [part for root in roots for part in _parts(root)]
    early = _native_code(roots) if _has_scattered_libraries(folders) else []
    return [*parts, *_standard_library(), *_shared_libraries(folders)], early


def _standard_library() -> list[bytes]:
    """Not its own folder, which holds `site-packages`."""
    folder = os.fsencode(os.path.dirname(os.__file__))
    entries = [entry.path for entry in _entries(folder) if entry.name not in _NOT_STANDARD]
    return [*entries, *_on_sys_path("/lib-dynload"), *_on_sys_path(".zip")]


def _parts(package: bytes) -> list[bytes]:
    if package.endswith(b".py"):
        folder, name = os.path.split(package)
        return [
            package,
            b"%s/__pycache__/%s.%s.pyc" % (folder, name[:-3], sys.implementation.cache_tag.encode()),
        ]
    parts = [package, package + b".libs"]  # where a wheel keeps the libraries that it brings
    if os.path.islink(first_file := package + b"/__init__.py"):  # some installers link each file
        parts.append(os.path.dirname(os.path.realpath(first_file)))
    return parts


def _shared_libraries(folders: set[bytes]) -> set[bytes]:
    paths = {
        _LOADER_CACHE,
        _MUSL_SEARCH_PATH,
        *_MULTIARCH,
        *_libraries_in(_read(_LOADER_CACHE), b"\0/", b"\0"),
    }
    for folder in folders:
        paths.add(folder + b"/ossl-modules")  # OpenSSL's providers
        paths.update(entry.path for entry in _entries(folder) if _is_library(entry.name) and entry.is_file())
    return paths


def _library_folders() -> set[bytes]:
    chosen = filter(os.path.isabs, os.environb.get(b"LD_LIBRARY_PATH", b"").split(b":"))
    in_use = map(os.path.dirname, _libraries_in(_read(b"/proc/self/maps"), b" /", b"\n"))
    folders = {*_USUAL_FOLDERS, os.fsencode(sys.base_prefix) + b"/lib", *chosen, *in_use}
    return {os.path.realpath(folder) if os.path.islink(folder) else folder for folder in folders}


def _libraries_in(listing: bytes, start: bytes, end: bytes) -> set[bytes]:
    """Those that `listing` names, unless allowed already. `start` ends with a path's first slash."""
    allowed = tuple(folder[1:] for folder in _MULTIARCH)
    pieces = [piece for piece in listing.split(start)[1:] if not piece.startswith(allowed)]
    paths = {b"/" + piece.partition(end)[0] for piece in pieces}
    return {path for path in paths if _is_library(os.path.basename(path))}


def _is_library(name: bytes) -> bool:
    return name.startswith(b"lib") and (name.endswith(b".so") or b".so." in name)


def _has_scattered_libraries(known_folders: set[bytes]) -> bool:
    """Nix, Homebrew and the like give each library a folder of its own, which only its users name.

    Their whole store would include applications. So there, the loader must find everything beforehand.
    """
    named = {os.path.normpath(folder) for module in _linked_modules() for folder in _run_path(module)}
    return any(map(os.path.isabs, named - known_folders))


def _native_code(packages: list[bytes]) -> list[bytes]:
    beneath = [
        top + b"/" + name for package in packages for top, _, names in os.walk(package) for name in names
    ]
    return [path for path in (*_linked_modules(), *packages, *beneath) if path.endswith(b".so")]


def _linked_modules() -> list[bytes]:
    entries = (entry for folder in _on_sys_path("/lib-dynload") for entry in _entries(folder))
    return [
        entry.path
        for entry in entries
        if entry.name.startswith(_LINKED_MODULES) and entry.name.endswith(b".so")
    ]


def _run_path(module: bytes) -> list[bytes]:
    """The folders in which this ELF file has the loader look."""
    elf = _read(module)
    table, entry_size, count = struct.unpack_from("<40xQ10xHH", elf)
    sections = [struct.unpack_from("<4xI16xQQI", elf, table + n * entry_size) for n in range(count)]
    texts = [
        sections[strings][1] + offset
        for kind, start, size, strings in sections
        if kind == _SHT_DYNAMIC
        for tag, offset in struct.iter_unpack("<QQ", elf[start : start + size])
        if tag in (_DT_RPATH, _DT_RUNPATH)
    ]
    return [folder for at in texts for folder in elf[at : elf.index(0, at)].split(b":")]


def _on_sys_path(ending: str) -> list[bytes]:
    return [os.fsencode(entry) for entry in sys.path if entry.endswith(ending)]


def _entries(folder: bytes) -> list[os.DirEntry[bytes]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _read(path: bytes) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
