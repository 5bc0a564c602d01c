"""Bundle the guest runtime, and check it."""

import shutil
import subprocess
from pathlib import Path

from builder import cjs_lexer, fetch, frameworks
from builder.cache import PROJECT, BuildError, cached, run

GUEST = PROJECT / "guest"
GENERATED = GUEST / "generated"


def bundle(entry: str) -> Path:
    _write_tables()
    sources = [path for path in sorted(GUEST.rglob("*.ts")) if "node_modules" not in path.parts]
    apart = {"typecheck", "frameworks", "testing"} - {Path(entry).parent.name}  # bundles of their own
    sources = [path for path in sources if path.relative_to(GUEST).parts[0] not in apart]
    sources = [path for path in sources if path != GENERATED / "ops.ts"]  # types only
    lexer = cjs_lexer.edited_lexer()

    def make(folder: Path) -> None:
        packages = {"NODE_PATH": str(fetch.npm_packages())}
        options = ["--main-fields=module,main", f"--alias:cjs-module-lexer={lexer}"]
        run([*bundle_command(entry, folder), *options], cwd=GUEST, env=packages)

    names = [str(path.relative_to(GUEST)) for path in sources]
    return (
        cached("guest", [entry, Path(__file__), GUEST / "package-lock.json", lexer, *names, *sources], make)
        / "guest.js"
    )


def bundle_command(entry: str, folder: Path) -> list[str | Path]:
    """The esbuild command that makes `guest.js` in `folder`: one strict script, as the engine boots it."""
    return [
        fetch.esbuild(),
        entry,
        "--bundle",
        "--format=iife",
        "--target=es2025",
        "--platform=neutral",
        "--legal-comments=none",
        '--banner:js="use strict";',
        f"--outfile={folder / 'guest.js'}",
    ]


def lint() -> None:
    from builder.op_types import op_declarations  # imports every op, and so the product's dependencies

    _write_tables()
    (GENERATED / "ops.ts").write_text(op_declarations())
    packages = fetch.npm_packages(with_dev_tools=True)
    _link_packages(GUEST, packages)
    _link_packages(frameworks.SOURCES, frameworks.npm_packages())
    for tool in (
        ["typescript/bin/tsc", "-p", "."],
        ["typescript/bin/tsc", "-p", "frameworks"],
        ["oxlint/bin/oxlint", "--deny-warnings", ".", str(PROJECT / "builder")],
    ):
        if subprocess.run([fetch.node(), packages / tool[0], *tool[1:]], cwd=GUEST).returncode:
            raise BuildError(f"{tool[0]} found problems in the guest")


def _link_packages(project: Path, packages: Path) -> None:
    link = project / "node_modules"
    if link.is_dir() and not link.is_symlink():
        shutil.rmtree(link)
    link.unlink(missing_ok=True)
    link.symlink_to(packages)


def _write_tables() -> None:
    """A new file in either folder is all that it takes to add a binding, or to replace a file of Node's."""
    # With `require`, a file runs when it is first asked for, so it may use Node's library as it loads.
    lines = ["declare const require: (path: string) => { default(): object };"]
    for table in ("bindings", "replacements"):
        folder = GUEST / "node" / table
        ids = sorted(path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.ts"))
        members = [f'  ["{id}", () => require("../node/{table}/{id}.ts").default()],' for id in ids]
        lines += [f"export const {table} = new Map<string, () => object>([", *members, "]);"]
    GENERATED.mkdir(exist_ok=True)
    (GENERATED / "tables.ts").write_text("\n".join(lines) + "\n")
