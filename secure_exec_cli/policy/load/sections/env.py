"""`[env]` and `--env`."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from secure_exec_cli.policy import risks
from secure_exec_cli.policy.load import schema
from secure_exec_cli.policy.load.field import Field, Section, quote

_KEYS = ("pass", "set")


class Variable(NamedTuple):
    name: str
    value: str | None  # None takes the host's value when a run starts


Variables = tuple[Variable, ...]


def resolve(variables: Variables) -> dict[str, str]:
    """The last value of each name. Passing a variable that the host lacks changes nothing."""
    environment = {}
    for name, value in variables:
        if value is not None:
            environment[name] = value
        elif name in os.environ:
            environment[name] = os.fsencode(os.environ[name]).decode(errors="replace")
    return environment


def _read(section: Field, variables: Variables) -> Variables:
    table = section.table(_KEYS)
    passed = table["pass"].items() if "pass" in table else []
    fixed = table["set"].table() if "set" in table else {}
    return (
        *variables,
        *(Variable(_check_name(field.text("a variable's name"), field), None) for field in passed),
        *(
            Variable(_check_name(name, field), field.text("a string in quotes"))
            for name, field in fixed.items()
        ),
    )


def _read_flag(flag: Field, variables: Variables) -> Variables:
    name, equals, value = flag.text("NAME or NAME=VALUE").partition("=")
    return (*variables, Variable(_check_name(name, flag), value if equals else None))


def _check_name(name: str, field: Field) -> str:
    if not name:
        field.fail("a variable needs a name")
    if "=" in name:
        field.fail('a name cannot hold "=". To give a value, write set = { NAME = "value" }.')
    if "*" in name:
        field.fail(f"{quote(name)} is a pattern. Name each variable, so that none gets in by accident.")
    if not name.isprintable() or name.startswith("$") or " " in name or "," in name:
        field.fail(f'{quote(name)} is not the name of one variable, such as "CI"')
    return name


def _write(variables: Variables) -> dict[str, object]:
    last = dict(variables)
    table = {
        "pass": [name for name, value in last.items() if value is None],
        "set": {name: value for name, value in last.items() if value is not None},
    }
    return {key: value for key, value in table.items() if value}


def _warnings(variables: Variables) -> Iterator[str]:
    fixed = {name for name, value in variables if value is not None}
    for name, value in dict(variables).items():
        if risks.looks_like_credential(name):
            key = "env.pass" if value is None else "env.set"
            yield f"{key}: {quote(name)} looks like a credential, and the snippet can read it. Use [secrets]"
        if value is None and name in fixed:
            yield f"env.pass: where the host lacks {quote(name)}, a base's value applies, which is not shown"


def _schema() -> schema.Schema:
    name = schema.string("The name of one variable.", pattern="^[^$=*, ][^=*, ]*$")
    fixed = {
        "description": "Fixed values.",
        "type": "object",
        "propertyNames": name,
        "additionalProperties": {"type": "string"},
    }
    passed = schema.array("The host's variables to hand in. The snippet can read and send them.", name)
    return schema.table("What process.env holds.", {"pass": passed, "set": fixed})


SECTION = Section[Variables](
    name="env",
    keys=_KEYS,
    empty=(),
    read=_read,
    flags={"env": _read_flag},
    write=_write,
    warnings=_warnings,
    schema=_schema,
)
