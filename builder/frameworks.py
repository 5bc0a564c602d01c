"""Bundle Jest's and Vitest's libraries with our runner, for the snapshot that tests run in."""

from pathlib import Path

from builder import fetch
from builder.cache import PROJECT, cached, run

SOURCES = PROJECT / "guest" / "frameworks"


def npm_packages() -> Path:
    return fetch.npm_packages(SOURCES)


def bundle() -> Path:
    """CommonJS, which guest/testing/frameworks.ts compiles apart from the runtime."""
    sources = [path for path in sorted(SOURCES.rglob("*.ts")) if "node_modules" not in path.parts]

    def make(folder: Path) -> None:
        options = ["--bundle", "--format=cjs", "--target=es2025", "--platform=node", "--legal-comments=none"]
        command = [fetch.esbuild(), "main.ts", *options, f"--outfile={folder / 'frameworks.txt'}"]
        run(command, cwd=SOURCES, env={"NODE_PATH": str(npm_packages())})

    inputs = [Path(__file__), SOURCES / "package-lock.json", *sources]
    return cached("frameworks", inputs, make) / "frameworks.txt"
