"""From the text of one tsconfig.json to the values that we use, each of the type that tsc requires."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from secure_exec_cli.gates.modules.tree import LONGEST_PATH
from secure_exec_cli.system.strict_json import read_json

# `strict`, and the options that it turns on. Only the type checker has a use for them.
STRICTNESS = (
    "strict",
    "noImplicitAny",
    "noImplicitThis",
    "strictBindCallApply",
    "strictBuiltinIteratorReturn",
    "strictFunctionTypes",
    "strictNullChecks",
    "strictPropertyInitialization",
    "useUnknownInCatchVariables",
)
_SWITCHES = (
    "emitDecoratorMetadata",
    "experimentalDecorators",
    "useDefineForClassFields",
    "verbatimModuleSyntax",
    *STRICTNESS,
)
_JSX_KINDS = ("preserve", "react", "react-jsx", "react-jsxdev", "react-native")
_LONGEST_TEXT = 1 << 20
_MOST_TARGETS = 256
_LONGEST_NAME = 214  # npm's limit. The compiler may write a name once for each element

# A string or a comment that is never closed still matches, to its end, so no text is searched twice.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_IGNORED = rf"(?s){_STRING}|(//[^\r\n]*+|/\*.*?\*/|[^\S \t\r\n]|\ufeff)|/\*.*"
_TRAILING_COMMA = rf"(?s){_STRING}|(,)(?=\s*+[}}\]])"

_Rule = tuple[Callable[[Any], object], str]


class Stated(NamedTuple):
    values: dict[str, Any]  # those of the top level and of `compilerOptions` together
    problem: str = ""  # why some or all are left out. It quotes no value


def read_settings(text: str) -> Stated:
    """A value that does not fit is left out, and the others stay: a newer TypeScript may know it."""
    try:
        config = _read_json_with_comments(text)
    except ValueError as error:
        return Stated({}, str(error))
    if not isinstance(config, dict):
        return Stated({}, "it must hold an object")
    problems: list[str] = []
    top = {key: value for key, value in _pick(config, _TOP_LEVEL, problems).items() if value is not None}
    options = _pick(top.pop("compilerOptions", {}), _COMPILER_OPTIONS, problems)
    return Stated(top | options, "; ".join(problems))


def _read_json_with_comments(text: str) -> object:
    """What tsc allows beyond JSON becomes spaces, so an error keeps its position."""
    if len(text) > _LONGEST_TEXT:
        raise ValueError("it is larger than 1 MiB")
    for pattern in (_IGNORED, _TRAILING_COMMA):
        text = re.sub(pattern, lambda found: re.sub(".", " ", found[1]) if found[1] else found[0], text)
    try:
        return read_json(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at")
        raise ValueError(f"{problem} at line {error.lineno}, column {error.colno}") from None


def _pick(values: Mapping[str, object], rules: Mapping[str, _Rule], problems: list[str]) -> dict[str, Any]:
    """A null is kept, since it undoes an inherited option."""
    picked = {}
    for key in filter(values.__contains__, rules):
        is_fit, expected = rules[key]
        if values[key] is None or is_fit(values[key]):
            picked[key] = values[key]
        else:
            problems.append(f'"{key}" must be {expected}')
    return picked


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_references(value: object) -> bool:
    return isinstance(value, list) and all(
        isinstance(each, dict) and _is_text(each.get("path")) for each in value
    )


def _is_path(value: object) -> bool:
    return isinstance(value, str) and len(value) <= LONGEST_PATH


def _is_paths(value: object) -> bool:
    return isinstance(value, dict) and all(
        _is_texts(targets)
        and len(targets) <= _MOST_TARGETS
        and all(_is_path(each) and each.count("*") <= 1 for each in (pattern, *targets))
        for pattern, targets in value.items()
    )


def _is_name(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= _LONGEST_NAME and value.isprintable()


def _is_dotted_name(value: Any) -> bool:
    return _is_name(value) and all(part.isidentifier() for part in value.replace("$", "_").split("."))


def _is_one_of(pattern: str) -> Callable[[object], object]:
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value.lower())


_TOP_LEVEL: dict[str, _Rule] = {
    "compilerOptions": (lambda value: isinstance(value, dict), "an object"),
    "extends": (lambda value: _is_text(value) or _is_texts(value), "a string or a list of strings"),
    "references": (_is_references, 'a list such as [{"path": "./tsconfig.app.json"}]'),
    **dict.fromkeys(("files", "include", "exclude"), (_is_texts, "a list of strings")),
}
_COMPILER_OPTIONS: dict[str, _Rule] = {
    "baseUrl": (_is_path, "a path"),
    "paths": (
        _is_paths,
        f'like {{"@/*": ["./src/*"]}}, with at most {_MOST_TARGETS} paths in a list and one * in a string',
    ),
    "jsx": (_is_one_of("|".join(_JSX_KINDS)), f"one of {', '.join(_JSX_KINDS)}"),
    "jsxFactory": (_is_dotted_name, "a name such as h or React.createElement"),
    "jsxFragmentFactory": (_is_dotted_name, "a name such as Fragment or React.Fragment"),
    "jsxImportSource": (_is_name, "the name of a module, such as preact"),
    "module": (_is_text, "a string"),
    "target": (_is_one_of("es(?:[356]|20[0-9][0-9]|next)"), "a version such as ES2022 or ESNext"),
    **dict.fromkeys(_SWITCHES, (lambda value: isinstance(value, bool), "true or false")),
}
