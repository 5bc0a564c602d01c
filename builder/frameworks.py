"""Bundle Jest's and Vitest's libraries with our runner, for the snapshot that tests run in."""

from pathlib import Path

from builder import fetch
from builder.cache import PROJECT, BuildError, cached, run

SOURCES = PROJECT / "guest" / "frameworks"

# What cannot serve in a snapshot, and the file of stand-ins/ that replaces it. Each says why.
_STAND_INS = {
    "@sinonjs/commons": "sinon-commons",
    "@vitest/utils/error": "vitest-error",
    "chalk": "colours",
    "jest-message-util": "jest-message-util",
    "jest-util": "jest-util",
    "tinyrainbow": "colours",
}
_IS_MEANT_AS_MATCHER = ' && require("secure-exec-posing").isMeantAsMatcher(obj)'  # see posing.ts
# For each package's main file: after this text, add that.
_ADDITIONS = {
    ("@jest/expect-utils", "build/index.js"): {"isA('Function', obj.asymmetricMatch)": _IS_MEANT_AS_MATCHER},
    ("@vitest/expect", "dist/index.js"): {
        'isA("Function", obj.asymmetricMatch)': _IS_MEANT_AS_MATCHER,
        "$$jest-matchers-object": "-of-vitest",  # both libraries keep their state under this global name
    },
}


def npm_packages() -> Path:
    """Five are there only for their licences, since other packages hold their code and not their terms.

    chai holds check-error, deep-eql, loupe and pathval. Both tools' diffs hold a part of diff-match-patch.
    """
    return fetch.npm_packages(SOURCES)


def bundle() -> Path:
    """CommonJS, which guest/testing/frameworks.ts compiles apart from the runtime."""
    sources = [path for path in sorted(SOURCES.rglob("*.ts")) if "node_modules" not in path.parts]

    def make(folder: Path) -> None:
        aliases = {name: SOURCES / "stand-ins" / f"{file}.ts" for name, file in _STAND_INS.items()}
        aliases |= {"secure-exec-posing": SOURCES / "posing.ts", **_edited_packages(folder)}
        options = ["--bundle", "--format=cjs", "--target=es2025", "--platform=node", "--legal-comments=none"]
        options += ['--define:process.env.NODE_ENV="production"']
        options += [f"--alias:{name}={path}" for name, path in aliases.items()]
        options += [f"--outfile={folder / 'frameworks.txt'}"]
        run([fetch.esbuild(), "main.ts", *options], cwd=SOURCES, env={"NODE_PATH": str(npm_packages())})

    inputs = [Path(__file__), SOURCES / "package-lock.json", *sources]
    return cached("frameworks", inputs, make) / "frameworks.txt"


def _edited_packages(folder: Path) -> dict[str, Path]:
    copies = {}
    for (package, main), additions in _ADDITIONS.items():
        code = (npm_packages() / package / main).read_text(encoding="utf-8")
        for anchor, addition in additions.items():
            if code.count(anchor) != 1:
                raise BuildError(f"{package} no longer holds {anchor!r} once")
            code = code.replace(anchor, anchor + addition)
        copies[package] = folder / f"{package.replace('/', '-')}.js"
        copies[package].write_text(code, encoding="utf-8")
    return copies
