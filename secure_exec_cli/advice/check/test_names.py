"""What a test file is, for `test` and `check` alike: what Jest, Vitest or `node --test` would run."""

import os
import re

_SURE_NAME = re.compile(r"(?:^|\.)(?:test|spec)\.[cm]?[jt]sx?$")
_LOOSE_NAME = re.compile(r"^test-|[-_]test\.[cm]?[jt]sx?$")
_LOOSE_FOLDERS = frozenset({"test", "__tests__"})

_CALL = (
    r"(?:await )?(?:console\.)?(?:[xf]?(?:describe|it|test)|suite|assert|expect)(?:\.\w{1,30}){0,4} ?[(`<]"
)
_ANY_SIGN = rf"""(?<![.\w$])(?<!function ){_CALL}|["'](?:node:test|(?:node:)?assert(?:/strict)?)["']"""
_EXPORT = r"(?m)^(?:export\b(?! ?\{ ?\}| (?:type|interface)\b)|module\.exports\b|exports\.)"


def is_test_file(path: str, source: str) -> bool:
    return is_named_as_test(path) or (may_be_test(path) and holds_tests(source))


def is_named_as_test(path: str) -> bool:
    return bool(_SURE_NAME.search(os.path.basename(path)))


def may_be_test(path: str) -> bool:
    """Helpers and fixtures have such paths too, so the text must decide."""
    *folders, name = os.path.relpath(path).split(os.sep)
    return bool(_LOOSE_NAME.search(name)) or not _LOOSE_FOLDERS.isdisjoint(folders)


def holds_tests(source: str) -> bool:
    """A helper may declare tests or assert too, but inside the functions that it exports."""
    return bool(re.search(f"(?m)^{_CALL}" if re.search(_EXPORT, source) else _ANY_SIGN, source))
