"""The JavaScript build of cjs-module-lexer, edited to find the names that Node 24 finds.

Node now uses a port of it, which differs in three ways. tests/features/modules/projects.toml has each.
"""

from pathlib import Path

from builder import fetch
from builder.cache import BuildError, cached

_VALUE_OF_MEMBER = "// nothing more complex than identifier expressions for now"
_ADD_MEMBER = "_exports.add(decode(source.slice(startPos, endPos)));\n    }\n"
_EDITS = {
    # A name that is assigned to stays, even if it is also defined with a getter that might do anything.
    " && !unsafeGetters.has(expt)": "",
    # `module.exports = { a: require("b") }` also has the names of "b".
    _VALUE_OF_MEMBER: "{ const at = pos; if (ch === 114) tryParseRequire(ExportAssign); pos = at; }",
    # `module.exports = { get a() {} }` has no name "get".
    _ADD_MEMBER: f'if (source.slice(startPos, endPos) !== "get" || !isIdentifierStart(ch)) {_ADD_MEMBER}',
}


def edited_lexer() -> Path:
    original = fetch.npm_packages() / "cjs-module-lexer" / "lexer.js"

    def edit(folder: Path) -> None:
        code = original.read_text(encoding="utf-8")
        for anchor, replacement in _EDITS.items():
            if anchor not in code:
                raise BuildError(f"cjs-module-lexer no longer holds {anchor!r}")
            code = code.replace(anchor, replacement)
        (folder / "lexer.cjs").write_text(code, encoding="utf-8")

    return cached("cjs-lexer", [original, Path(__file__)], edit) / "lexer.cjs"
