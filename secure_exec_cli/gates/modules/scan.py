"""What can be told of a module from its text, with no parser. Comments and strings are searched too."""

import re
from collections.abc import Callable

_NAME = r"[^\W\d][\w$]*+|\$[\w$]*+"
_TEXT = r""""[^"\\\n]{0,1024}+"|'[^'\\\n]{0,1024}+'"""
_GAP = r"(?:\s++|//[^\n]{0,1024}+|/\*[\s\S]{0,4096}?\*/)*+"
_REQUIRE = rf"require\(\s*+({_TEXT})\s*+\)"

# Each pattern opens with a literal, which makes a search many times faster.
_EXPORT = re.compile(
    rf"""exports(?<![\w$]exports)(?:(?<=module\.exports)|(?<!\.exports))\s*+
    (?:(?:\.\s*+({_NAME})|\[\s*+({_TEXT})\s*+\])\s*+=
    |=\s*+(?:(\{{)|{_REQUIRE}))""",
    re.VERBOSE,
)
_DEFINED = re.compile(rf"Object\.defineProperty\(\s*+(?:module\.)?exports\s*+,\s*+({_TEXT})")
_MEMBER = (
    rf"{_GAP}(?:\.\.\.(?:{_REQUIRE}|{_NAME})|({_NAME}|{_TEXT})(?:\s*+:{_GAP}(?:{_NAME})|(?!\s*+:))){_GAP}(,)?"
)
_TYPESCRIPT_STAR = re.compile(rf"__export(?:Star)?\(\s*+{_REQUIRE}")
_BABEL_STAR = re.compile(
    r"Object\.keys\(([\w$]++)\)\.forEach\(function ?\(\w++\) ?\{\s*+if ?\(\w++ ?=== ?.default"
)
_BABEL_IMPORT = rf"var ([\w$]++) ?= ?(?:_interopRequireWildcard\()?{_REQUIRE}"
# The specifier is optional so that each search ends at the next keyword, and time can be checked.
_IMPORT = rf"\b(?:from|import){_GAP}(?:\({_GAP})?({_TEXT})?"


def commonjs_exports(code: str, check: Callable[[], object]) -> tuple[list[str], list[str]]:
    """The names that Node would detect, and the specifiers whose names it would add to them."""
    # Ordered sets: lists of members can overlap, and then each is met many times.
    names = dict.fromkeys(text[1:-1] for text in _DEFINED.findall(code))
    stars = dict.fromkeys(_TYPESCRIPT_STAR.findall(code))
    for found in _EXPORT.finditer(code):
        check()
        name, text, brace, required = found.groups()
        if name or text:
            names.setdefault(name or text[1:-1])
        elif not code.endswith("module.", 0, found.start()):
            continue
        elif required:
            stars.setdefault(required)
        position = found.end()
        while brace and (member := re.compile(_MEMBER).match(code, position)):
            check()
            required, key, brace = member.groups()
            if key:
                names.setdefault(key.strip("\"'"))
            elif required:
                stars.setdefault(required)
            position = member.end()
    if copied := set(_BABEL_STAR.findall(code)):
        stars |= {text: None for variable, text in re.findall(_BABEL_IMPORT, code) if variable in copied}
    return list(names), [text[1:-1] for text in stars]


def find_import(code: str, specifier: str, name: str | None, check: Callable[[], object]) -> int | None:
    """The offset of the import of `specifier`, or of `name` in it."""
    first = None
    for found in re.finditer(_IMPORT, code):
        check()
        if found[1] and found[1][1:-1] == specifier:
            first = first or found.start(1)
            start = max(code.rfind(word, 0, found.start()) for word in ("import ", "import{", "export"))
            words = re.compile(r"[\w$]+").finditer(code, max(start, 0) + len("import"), found.start())
            for word in words if name else ():
                check()
                if name in (word[0], "default"):
                    return word.start()
    return first
