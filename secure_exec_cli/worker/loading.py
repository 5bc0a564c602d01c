"""What a worker can import, and when. It gets nothing else of the caller's `sys.path`."""

import sys
from _frozen_importlib_external import PathFinder  # `importlib.machinery` would add to the start
from typing import TYPE_CHECKING

from secure_exec_cli.system.assets import PACKAGE
from secure_exec_cli.worker.confinement import confine, has_landlock

if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

_DEPENDENCIES = (
    "_brotli",
    "_cffi_backend",
    "ada_url",
    "brotli",
    "cryptography",
    "typing_extensions",
    "wasmtime",
)
_IMAGES = ("runtime", "testing", "typescript")
# What each role is sure to need. It loads while the caller does.
_FIRST = {"apart": (), "javascript": ("worker.guest",), "typescript": ("worker.guest", "compiler.transpile")}
_OURS = ("compiler", "compute", "vm", "worker")
_CODECS = ("cp932", "cp949", "cp950", "euc_jp", "gb18030", "utf_16", "utf_16_le")
_STANDARD = ("json", "unicodedata", *(f"encodings.{name}" for name in _CODECS))


class _Finder(dict[str, "ModuleSpec"]):
    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        return self.get(name)


def find_packages(callers_paths: list[str]) -> list[str]:
    """Make our dependencies importable, and give their paths and ours."""
    # The last was lent to find this package. The caller may know it only by a relative path.
    folders = [*callers_paths, sys.path.pop()]
    found = filter(None, (PathFinder.find_spec(name, folders) for name in _DEPENDENCIES))
    sys.meta_path.insert(0, specs := _Finder({spec.name: spec for spec in found}))
    return [PACKAGE, *((spec.submodule_search_locations or [str(spec.origin)])[0] for spec in specs.values())]


def load_for(role: str) -> None:
    for module in _FIRST[role]:
        __import__(f"secure_exec_cli.{module}")
    if vm := sys.modules.get("secure_exec_cli.vm"):
        vm.keep_pagemap_open()
        vm.load_image("runtime")
        if "secure_exec_cli.vm.portable" in sys.modules:  # the others too must be compiled, into the cache
            _load_images()


def confine_for(role: str, packages: list[str]) -> list[str]:
    if sys.platform == "linux" and not has_landlock():  # then no file can be opened later
        _import_everything()
        if role != "apart":
            _load_images()
    return confine(packages)


def _load_images() -> None:
    for name in _IMAGES:
        sys.modules["secure_exec_cli.vm"].load_image(name)


def _import_everything() -> None:
    import pkgutil

    for name in _STANDARD:
        __import__(name)
    for name in ("cryptography.hazmat", "cryptography.x509", *(f"secure_exec_cli.{each}" for each in _OURS)):
        for module in pkgutil.walk_packages(__import__(name, fromlist=["_"]).__path__, f"{name}."):
            __import__(module.name)
