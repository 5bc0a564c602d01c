"""The licences of all that the wheel bundles, gathered from the packages themselves."""

import re
from pathlib import Path

from builder import fetch, frameworks, node_library, typecheck
from builder.cache import PROJECT, BuildError

_RULE = "=" * 100


def collect_notices() -> str:
    zig = fetch.package_folder("ziglang")
    sources = node_library.load_node()["sources"]
    mit_terms = _leading_comment(sources["events"])
    notices = {
        "QuickJS-NG": _leading_comment((fetch.quickjs_source() / "quickjs.c").read_text(encoding="utf-8")),
        "Node.js (its JavaScript library)": "Copyright Node.js contributors. All rights reserved.\n"
        + mit_terms,
        "undici, as bundled in Node.js": "Copyright (c) Matteo Collina and Undici contributors. MIT.",
        "acorn, as bundled in Node.js": "Copyright (C) 2012-2022 by various contributors. MIT.",
        "minimatch, as bundled in Node.js": "Copyright (c) Isaac Z. Schlueter and Contributors. "
        "Blue Oak Model License 1.0.0: https://blueoakcouncil.org/license/1.0.0",
        "Unicode CLDR and ICU (the data of Intl, recorded from Node.js)": _read(
            PROJECT / "builder/intl/unicode-license.txt"
        ),
        "Zig (its C library and compiler runtime)": _read(zig / "LICENSE"),
        "musl": _read(zig / "lib/libc/musl/COPYRIGHT"),
        "wasi-libc": _read(zig / "lib/libc/wasi/LICENSE") + _read(zig / "lib/libc/wasi/LICENSE-MIT"),
    }
    for packages in (fetch.npm_packages(), frameworks.npm_packages(), typecheck.npm_packages()):
        notices |= _npm_notices(packages)
    return "".join(f"{_RULE}\n{name}\n{_RULE}\n{text.strip()}\n\n" for name, text in notices.items())


def _npm_notices(packages: Path) -> dict[str, str]:
    notices = {}
    for manifest in sorted([*packages.glob("*/package.json"), *packages.glob("@*/*/package.json")]):
        name = manifest.parent.relative_to(packages).as_posix()
        files = sorted(
            path for path in manifest.parent.iterdir() if re.match("licen[sc]e|.*notice", path.name, re.I)
        )
        if not files and not name.startswith("@esbuild/"):  # the binary's terms are in the package esbuild
            raise BuildError(f"The npm package {name} has no licence file")
        if files:
            notices[name] = "\n".join(map(_read, files))
    return notices


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _leading_comment(source: str) -> str:
    comment = re.match(r"/\*.*?\*/|(?://[^\n]*\n)+", source, re.DOTALL)
    if comment is None or "Permission is hereby granted" not in comment.group():
        raise BuildError("A licence is no longer at the top of its source file")
    return re.sub(r"^(?://|/\*| \*/?) ?", "", comment.group(), flags=re.MULTILINE)
