"""Bundle the guest of the second snapshot: the TypeScript compiler and the declarations of our runtime."""

from pathlib import Path

from builder import fetch, guest
from builder.cache import PROJECT, cached, run

SOURCES = PROJECT / "guest" / "typecheck"
_READER = PROJECT / "builder" / "read-declarations.cjs"
_LOCK = SOURCES / "package-lock.json"
# The compiler asks for these only when it finds itself on Node.
_NODE_MODULES = ("crypto", "fs", "inspector", "os", "path", "perf_hooks", "source-map-support")
# What a snippet or a test can touch. The lock's others run Jest and Vitest, and their types become `any`.
_PACKAGES = (
    "@jest/environment",
    "@jest/expect",
    "@jest/fake-timers",
    "@jest/globals",
    "@jest/types",
    "@types/chai",
    "@types/jest",
    "@types/node",
    "@vitest/mocker",
    "expect",
    "expect-type",
    "jest-matcher-utils",
    "jest-mock",
    "jest-snapshot",
    "typescript",
    "undici-types",
    "vitest",
)


def npm_packages() -> Path:
    return fetch.npm_packages(SOURCES, only=_PACKAGES)


def bundle() -> Path:
    def make(folder: Path) -> None:
        options = [
            "--main-fields=main",
            "--minify",  # the engine copies each function's text, which leaves holes in the snapshot
            f"--alias:typescript={npm_packages() / 'typescript/lib/typescript.js'}",
            f"--alias:declarations={_declarations()}",
            *(f"--external:{name}" for name in _NODE_MODULES),
        ]
        run([*guest.bundle_command("main.ts", folder), *options], cwd=SOURCES)

    inputs = [Path(__file__), Path(guest.__file__), _READER, _LOCK, *sorted(SOURCES.glob("*.ts"))]
    return cached("typecheck", inputs, make) / "guest.js"


def _declarations() -> Path:
    def make(folder: Path) -> None:
        (folder / "files.json").write_text(run([fetch.node(), _READER, npm_packages()]), encoding="utf-8")

    return cached("declarations", [_READER, _LOCK, *_PACKAGES], make) / "files.json"
