"""A problem as HumanEval-X, MultiPL-E or MBXP publishes it.

Each of their harnesses runs the prompt, the completion and the test as one program. Here the test runs apart.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from secure_exec_cli.batch.fields import Invalid, check_type
from secure_exec_cli.source.program import Language
from secure_exec_cli.wording import quote

TASK_KEYS = ("task_id", "name")

_LANGUAGES: dict[str, Language] = {
    "js": "js",
    "javascript": "js",
    "jsx": "jsx",
    "ts": "ts",
    "typescript": "ts",
    "tsx": "tsx",
}
# HumanEval-X has no "language": each task's id starts with it.
_LANGUAGE_OF_TASK = re.compile(r"(javascript|typescript|python|java|cpp|go|rust)/", re.IGNORECASE)

_LODASH = re.compile(r"""(?<=\b_ = require\()(["'])lodash\1""")
_LODASH_CALL = re.compile(r"(?<![\w$])_(?:\.(\w+))?\(")
_MBXP_THROW = re.compile(r"throw '(Error at \d+th assert statement)\. Value = ' \+ JSON\.stringify\(x\)")


class BenchmarkProblem(NamedTuple):
    prompt: str
    ending: str  # follows the completion
    test: str
    language: Language | None


def to_problem(task: str | int, fields: Mapping[str, Any]) -> BenchmarkProblem:
    test_key = "tests" if "tests" in fields and "test" not in fields else "test"
    for key in ("prompt", test_key):
        if key not in fields:
            raise Invalid(f'a problem needs "{key}"')
        check_type(key, fields[key], (str,))
    test, ending = fields[test_key], ""
    if test.lstrip().startswith("}"):  # a completion that stops at "\n}" leaves its brace to the test
        test, ending = test.replace("}", " ", 1), "\n}"
    if isinstance(entry_point := fields.get("entry_point"), str):
        test = _adapt_mbxp(test, entry_point)
    return BenchmarkProblem(fields["prompt"], ending, test, _language_of(task, fields))


def _language_of(task: str | int, fields: Mapping[str, Any]) -> Language | None:
    name = fields.get("language")
    if name is None:
        if not (found := _LANGUAGE_OF_TASK.match(str(task))):
            return None
        name = found[1]
    check_type("language", name, (str,))
    if name.lower() not in _LANGUAGES:
        raise Invalid(f"its language is {quote(name)}, and only JavaScript and TypeScript can run")
    return _LANGUAGES[name.lower()]


def _adapt_mbxp(test: str, entry_point: str) -> str:
    """MBXP's JavaScript tests make no assertion: they compare with lodash, and throw at a difference."""
    if set(_LODASH_CALL.findall(test)) == {"isEqual"}:
        test = _LODASH.sub('"secure-exec:lodash"', test)
    # A test that never calls the candidate must not pass by reaching its end.
    if re.search(r"\bthrow\b", test) and re.search(rf"(?<![\w$]){re.escape(entry_point)}\s*\(", test):
        # Most of them lack the `x` of their own message, which would turn a wrong answer into a crash.
        test = _MBXP_THROW.sub(r"require('node:assert').fail('\1')", test) + "\n;console.assert(true)\n"
    return test
