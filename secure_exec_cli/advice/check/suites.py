"""What a test file is, and what project and framework it has, for `test` and `check` alike.

The names are those that Jest, Vitest or `node --test` would run.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from secure_exec_cli.gates.basics.suite import Framework
from secure_exec_cli.limits import MIB
from secure_exec_cli.policy.mounts import is_within
from secure_exec_cli.source.compile import decode_source
from secure_exec_cli.system.strict_json import read_json

_SURE_NAME = re.compile(r"\.(?:test|spec)\.[cm]?[jt]sx?$")
_LOOSE_NAME = re.compile(r"^test-|(?:^test|^spec|[-_]test)\.[cm]?[jt]sx?$")

# `expect.extend` and its like set tests up, and are none.
_CALLEE = r"expect|(?:console\.)?(?:[xf]?(?:describe|it|test)|suite|assert)(?:\.\w{1,30}){0,4}"
_CALL = rf"(?:await )?(?:{_CALLEE}) ?[(`<]"
_ANY_SIGN = rf"""(?<![.\w$])(?<!function ){_CALL}|["'](?:node:test|(?:node:)?assert(?:/strict)?)["']"""
_EXPORT = r"(?m)^(?:export\b(?! ?\{ ?\}| (?:type|interface)\b)|module\.exports\b|exports\.)"

_VITEST_CONFIGS = [f"vitest.config.{ending}" for ending in ("js", "mjs", "cjs", "ts", "mts", "cts")]
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


def is_test_file(path: str, source: str) -> bool:
    """Or a helper of tests, which a run gives the same globals."""
    is_among_tests = may_be_test(path) or "tests" in path.split(os.sep)
    return is_named_as_test(path) or (is_among_tests and bool(re.search(_ANY_SIGN, source)))


def is_named_as_test(path: str) -> bool:
    return bool(_SURE_NAME.search(os.path.basename(path)))


def may_be_test(path: str) -> bool:
    """Helpers, fixtures and scripts have such paths too, so the text must decide."""
    whole = path
    with suppress(OSError, ValueError):  # there may be no working folder
        whole, path = os.path.abspath(path), os.path.relpath(path)
    *folders, name = path.split(os.sep)
    # Jest looks at the whole path, and Node only from the working folder down.
    return bool(_LOOSE_NAME.search(name)) or "__tests__" in whole.split(os.sep) or "test" in folders


def holds_tests(source: str) -> bool:
    """A helper may declare tests or assert too, but inside the functions that it exports."""
    return bool(re.search(f"(?m)^{_CALL}" if re.search(_EXPORT, source) else _ANY_SIGN, source))


def project_folder(folder: str) -> str:
    """For a test in `folder`: the nearest with a package.json, or else the working folder, or else its own.

    It is never a folder as wide as the user's home, unless the test itself is there.
    """
    home = os.path.realpath(os.path.expanduser("~"))
    narrow = [each for each in _from_here_up(folder) if not is_within(home, each)]
    packages = (each for each in narrow if os.path.isfile(os.path.join(each, "package.json")))
    return next(packages, os.getcwd() if os.getcwd() in narrow else folder)


def framework_of(project: str) -> Framework:
    """That of a test which imports none."""
    inside = partial(os.path.join, project)
    if any(os.path.isfile(inside(name)) for name in _VITEST_CONFIGS):
        return "vitest"
    needs: set[str] = set()
    with suppress(ValueError):  # a run says what is wrong with the file
        if isinstance(package := read_json(read_start(inside("package.json")) or "{}"), dict):
            needs.update(*(package[key] for key in _DEPENDENCIES if isinstance(package.get(key), dict)))
    return "vitest" if "vitest" in needs and "jest" not in needs else "jest"


def read_start(path: str) -> str | None:
    if os.path.isfile(path):  # opening a pipe would wait
        with suppress(OSError), open(path, "rb") as file:
            return decode_source(file.read(MIB))
    return None


def _from_here_up(folder: str) -> Iterator[str]:
    while folder != "/":
        yield folder
        folder = os.path.dirname(folder)
