"""The JSON Schema of a policy. After a change, save the output of `policy schema` as policy.schema.json."""

from collections.abc import Iterable
from typing import Any

from secure_exec_cli.limits import LIMIT_KEYS
from secure_exec_cli.policy.grants import PROGRAM_NAME
from secure_exec_cli.policy.load import units
from secure_exec_cli.policy.load.draft import VERSION
from secure_exec_cli.policy.load.field import IDENTIFIER
from secure_exec_cli.policy.load.package_specs import PACKAGE_NAME, WANTED_VERSION
from secure_exec_cli.policy.load.sections import commands, limits, secrets
from secure_exec_cli.policy.network_rules import HTTP_TOKEN
from secure_exec_cli.policy.policy import ISOLATIONS

Schema = dict[str, Any]

_NAME = f"^{IDENTIFIER}$"


def json_schema() -> Schema:
    base = _string("A policy file. A relative path starts at this file.")
    roots = _array("Folders whose source files and packages may be imported.", _string("A folder."))
    keys = {
        "version": {"description": "The format's version.", "const": VERSION},
        "extends": {
            "description": "Policies to build on. Lists add up, tables merge and single values replace.",
            "anyOf": [base, _array("Applied in order.", base)],
        },
        "limits": _limits(),
        "runtime": _runtime(),
        "network": _network(),
        "env": _variables("What process.env holds."),
        "secrets": _secrets(),
        "mounts": _mounts(),
        "modules": _table("What may be imported from disk.", {"roots": roots}),
        "packages": _packages(),
        **_programs(),
        "tests": _tests(),
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",  # the latest that TOML editors all read
        "title": "secure-exec policy",
        **_table("The limits of a run, and what it may reach. What is not granted is denied.", keys),
    }


def _limits() -> Schema:
    kinds = {
        "duration": {"type": "string", "pattern": _duration()},
        "size": {"type": "string", "pattern": rf"^\s*{_term(units.BYTES)}$"},
        "count": {"type": "integer", "minimum": 0},
    }
    lifted = {"type": "string", "pattern": rf"^\s*{_any_case('none')}\s*$"}
    defaults = limits.SECTION.write(limits.ChosenLimits(cpu_is_set=True))
    keys = {
        key: {"description": limit.meaning, "default": defaults[key], "anyOf": [kinds[limit.unit], lifted]}
        for key, limit in LIMIT_KEYS.items()
    }
    return _table('What a run may consume. Times and sizes need a unit, and "none" lifts a limit.', keys)


def _runtime() -> Schema:
    meaning = (
        '"process" runs the VM in a confined process, and is refused where the system cannot confine one.'
        ' "none" runs it in the caller\'s. If unset, commands confine it as far as they can, and the library'
        " does not."
    )
    return _table("How a snippet is run.", {"isolation": {"description": meaning, "enum": list(ISOLATIONS)}})


def _network() -> Schema:
    keys = {
        "allow": _array("Where requests may go.", _rule(deny=False)),
        "deny": _array("Wins over allow. It also takes CIDR ranges.", _rule(deny=True)),
        "ca_file": _string("A PEM file of certificate authorities to trust."),
        "proxy": _string("An HTTP proxy for every request.", pattern=r"^[Hh][Tt][Tt][Pp]://[^\s/\\?#@]+/?$"),
    }
    return _table("Where fetch may go.", keys)


def _rule(*, deny: bool) -> Schema:
    url = _string(
        "A host, host:port, *.domain or URL prefix. In a path, * is one segment.", pattern=r"^[^\s?#\\]+$"
    )
    url["not"] = {"const": "*"}
    method = _string("An HTTP method.", pattern=f"^{HTTP_TOKEN}$")
    keys = {"url": url, "methods": _array("Only these methods.", method, minItems=1)}
    keys["exact"] = _boolean("Whether the path is the whole path, and not a prefix.")
    if not deny:
        keys["private"] = _boolean("Whether the name may resolve to an address that is not public.")
    return {"anyOf": [url, _table("A rule with conditions.", keys, required=["url"])]}


def _variables(description: str) -> Schema:
    name = _string("The name of one variable.", pattern="^[^$=*, ][^=*, ]*$")
    passed = _array("The host's variables to hand in. The snippet can read and send them.", name)
    return _table(description, {"pass": passed, "set": _by_name("Fixed values.", {"type": "string"}, name)})


def _secrets() -> Schema:
    keys = {
        "from_env": _string("The host's variable that holds the value.", pattern=_NAME),
        "from_file": _string("The file that holds the value."),
        "hosts": _array("Who may receive it. This grants no network access.", _rule(deny=False)),
    }
    # No key is required, since a base may give it.
    secret = _table("One secret.", keys) | {"not": {"required": ["from_env", "from_file"]}}
    description = "Values that the host puts into request headers. The snippet sees placeholders."
    return _by_name(description, secret, {"pattern": _NAME, "not": {"enum": list(secrets.KEYS)}})


def _mounts() -> Schema:
    keys = {
        "host": _string("A folder or a file on the host. A relative path starts at this file."),
        "guest": _string('Where the snippet finds it, such as "/data".', pattern="^/+[^/]"),
        "write": _boolean("Whether the snippet may change it."),
    }
    mount = _table("One folder or file.", keys, required=["host", "guest"])
    return _array("Host folders and files that node:fs may use.", mount)


def _packages() -> Schema:
    wanted = _string('A version, a range or a tag, such as "4.6.7" or "^4".', pattern=f"^{WANTED_VERSION}$")
    description = "npm packages to fetch, which may then be imported. `secure-exec install` locks them."
    return _by_name(description, wanted, {"pattern": f"^{PACKAGE_NAME}$"})


def _programs() -> dict[str, Schema]:
    command = {  # no key is required, since a base may give it
        "command": _array(
            "The program and its arguments. There is no shell.", {"type": "string"}, minItems=1
        ),
        "cwd": _string("The program's working folder. By default, that of this file."),
        "env": _variables("Variables for the program, beyond a minimal set."),
        "timeout": _string("The longest that one call may take.", pattern=_duration()),
    }
    about = {"description": "What the function does, for its declaration.", "type": "string"}
    function = _table("One function: JSON on stdin, JSON on stdout.", command | {"description": about})
    pattern = _string("A tool's name, in which * stands for any text.", pattern=f"^{commands.TOOL_PATTERN}$")
    server = _table(
        "One stdio server.", command | {"tools": _array("The tools that may be called.", pattern)}
    )
    wasm = _string("A WASI preview 1 command. A relative path starts at this file.")
    return {
        "functions": _by_name(
            "Host programs that a snippet may call.", _by_name("One global object.", function)
        ),
        "mcp": _by_name("MCP servers whose tools a snippet may call.", server),
        "tools": _by_name(
            "WebAssembly programs that a snippet may start through node:child_process.",
            _table("One program.", {"wasm": wasm}),
            {"pattern": f"^{PROGRAM_NAME}$"},
        ),
    }


def _tests() -> Schema:
    forms = (
        '"GET URL", "GET URL with SECRET", "read PATH", "write PATH", "call a.b", "env NAME" or "run TOOL".'
    )
    test = _string(forms, pattern=r"^(read|write|call|env|run|[^\sa-z]+) +\S")
    keys = {"allow": _array("What must be allowed.", test), "deny": _array("What must be denied.", test)}
    return _array(
        "What `policy test` checks. They grant nothing.", _table("Some tests.", keys, minProperties=1)
    )


def _table(description: str, keys: dict[str, Any], **rules: Any) -> Schema:
    """A table that takes no key but `keys`."""
    closed = {"properties": keys, "additionalProperties": False}
    return {"description": description, "type": "object", **closed, **rules}


def _by_name(description: str, entry: Schema, name: Schema | None = None) -> Schema:
    """A table whose keys the user chooses."""
    names = {"propertyNames": name or {"pattern": _NAME}, "additionalProperties": entry}
    return {"description": description, "type": "object", **names}


def _array(description: str, items: Schema, **rules: Any) -> Schema:
    return {"description": description, "type": "array", "items": items, **rules}


def _string(description: str, **rules: Any) -> Schema:
    return {"description": description, "type": "string", "minLength": 1, **rules}


def _boolean(description: str) -> Schema:
    return {"description": description, "type": "boolean", "default": False}


def _duration() -> str:
    return rf"^\s*({_term(units.NANOSECONDS)})+$"


def _term(names: Iterable[str]) -> str:
    return rf"{units.NUMBER}\s*({'|'.join(map(_any_case, names))})\s*"


def _any_case(word: str) -> str:
    """A pattern for `word` in any letter case, since a schema's patterns take no flags."""
    return "".join(f"[{char}{char.upper()}]" if char.isascii() else char for char in word)
