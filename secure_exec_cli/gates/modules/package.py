"""A package.json, and its `exports` and `imports` maps as Node's resolution algorithm reads them."""

import json
import re
from collections.abc import Collection
from typing import Any, Literal, NamedTuple, Self

from secure_exec_cli.errors import OpError
from secure_exec_cli.system.waiting import Check

_LONGEST_TARGET = 1024
_DEEPEST_CONDITION = 64
_BAD_SEGMENTS = frozenset({".", "..", "node_modules"})
_ARRAY_INDEX = re.compile("0|[1-9][0-9]{0,8}")
_NOT_PLAIN = frozenset("%?#\\\t\n\r ")
_AS_URL = str.maketrans("\\", "/", "\t\n\r")


class Package(NamedTuple):
    folder: str
    name: str
    type: str
    main: str
    exports: Any
    imports: Any

    @classmethod
    def parse(cls, folder: str, text: str) -> Self:
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise _invalid_config(folder, "it is not a JSON object")
        name, kind, main = (fields.get(key, "") for key in ("name", "type", "main"))
        if not isinstance(name, str) or not isinstance(kind, str):
            raise _invalid_config(folder, '"name" and "type" must be strings')
        # Node overlooks these three if they are of a kind that it has no use for, such as `false`.
        maps = (fields.get(key) for key in ("exports", "imports"))
        exports, imports = (each if isinstance(each, str | list | dict) else None for each in maps)
        return cls(folder, name, kind, main if isinstance(main, str) else "", exports, imports)

    def export_target(self, subpath: str, conditions: Collection[str], check: Check) -> str:
        """The `./path` that `subpath`, which is `.` or `./name`, stands for."""
        table = self.exports
        kinds = {key.startswith(".") for key in table} if isinstance(table, dict) else {False}
        if len(kinds) > 1:
            raise _invalid_config(self.folder, '"exports" cannot mix paths and conditions')
        if kinds == {False}:
            table = {".": table}
        if target := _Lookup(self.folder, "exports", subpath, conditions, check).run(table):
            return target
        what = 'No "exports" main defined'
        if subpath != ".":
            what = f"Package subpath '{subpath}' is not defined by \"exports\""
        raise OpError("ERR_PACKAGE_PATH_NOT_EXPORTED", f"{what} in {self.folder}/package.json")

    def import_target(self, name: str, conditions: Collection[str], check: Check) -> str | None:
        """The `./path` or the bare specifier that `#name` stands for."""
        table = self.imports if isinstance(self.imports, dict) else {}
        return _Lookup(self.folder, "imports", name, conditions, check).run(table)


class _Lookup(NamedTuple):
    folder: str
    field: Literal["exports", "imports"]
    request: str
    conditions: Collection[str]
    check: Check

    def run(self, table: dict[str, Any]) -> str | None:
        request = self.request
        if request in table and "*" not in request and not request.endswith("/"):
            return self._choose(table[request], 0)
        matches = []
        for key in table:
            before, star, after = key.partition("*")
            fits = request.startswith(before) and request.endswith(after) and len(request) >= len(key)
            if star and fits and "*" not in after:
                matches.append((len(before), len(key), key, request[len(before) : len(request) - len(after)]))
        if not matches:
            return None
        *_, key, filling = max(matches)
        target = self._choose(table[key], 0)
        if target and _has_bad_segment(filling):
            message = (
                f'Invalid module "{request}": not a valid match for "{key}" in {self.folder}/package.json'
            )
            raise OpError("ERR_INVALID_MODULE_SPECIFIER", message, name="TypeError")
        return target and target.replace("*", filling)

    def _choose(self, target: object, depth: int) -> str | None:
        """Empty if the target is null, which ends the search, and None if no condition applies."""
        if depth > _DEEPEST_CONDITION:
            raise _invalid_config(self.folder, f'"{self.field}" is nested too deeply')
        if target is None:
            return ""
        if isinstance(target, list):
            return self._first_valid(target, depth + 1)
        if isinstance(target, dict):
            if any(map(_ARRAY_INDEX.fullmatch, target)):  # JavaScript would move it to the front
                raise _invalid_config(self.folder, f'"{self.field}" cannot have a number as a condition')
            for condition, inner in target.items():
                if condition in self.conditions and (chosen := self._choose(inner, depth + 1)) is not None:
                    return chosen
            return None
        if isinstance(target, str) and self._is_valid(target):
            return target
        what = f"Invalid \"{self.field}\" target {json.dumps(target)[:200]} defined for '{self.request}'"
        raise OpError(
            "ERR_INVALID_PACKAGE_TARGET", f"{what} in the package config {self.folder}/package.json"
        )

    def _first_valid(self, targets: list[object], depth: int) -> str | None:
        last: OpError | str | None = None if targets else ""
        for target in targets:
            self.check()
            try:
                if chosen := self._choose(target, depth):
                    return chosen
                last = last if chosen is None else chosen
            except OpError as error:
                if error.code != "ERR_INVALID_PACKAGE_TARGET":
                    raise
                last = error
        if isinstance(last, OpError):
            raise last
        return last

    def _is_valid(self, target: str) -> bool:
        if not 0 < len(target) <= _LONGEST_TARGET:
            return False
        if target.startswith("./"):
            return not _has_bad_segment(target[2:])
        return self.field == "imports" and not target.startswith(("../", "/")) and ":" not in target


def path_of_url(reference: str) -> str:
    """The path that a relative URL names. The targets of a package are URLs, even to `require`."""
    if _NOT_PLAIN.isdisjoint(reference):
        return reference
    path = re.split("[?#]", reference.translate(_AS_URL).rstrip(" "), maxsplit=1)[0]
    try:
        if not re.search("%(?:2f|5c|(?![0-9a-f]{2}))", path, re.IGNORECASE):
            return _unquote(path, "strict")
    except UnicodeError:
        pass
    message = f'Invalid module "{reference[:200]}": it has a malformed escape, or an encoded "/" or "\\"'
    raise OpError("ERR_INVALID_MODULE_SPECIFIER", message, name="TypeError")


def _has_bad_segment(path: str) -> bool:
    return any(
        _unquote(segment, "replace").lower() in _BAD_SEGMENTS
        for segment in path.translate(_AS_URL).split("/")
    )


def _unquote(text: str, errors: str) -> str:
    if "%" not in text:
        return text
    from urllib.parse import unquote  # slow, and hardly any package needs it

    return unquote(text, errors=errors)


def _invalid_config(folder: str, reason: str) -> OpError:
    return OpError("ERR_INVALID_PACKAGE_CONFIG", f"Invalid package config {folder}/package.json: {reason}")
