"""`[env]` and `--env`."""

from secure_exec_cli.policy.grants import Variable, Variables
from secure_exec_cli.policy.load.field import Field, Section
from secure_exec_cli.wording import quote

_KEYS = ("pass", "set")


def _read(section: Field, variables: Variables) -> Variables:
    table = section.table(_KEYS)
    passed = table["pass"].items() if "pass" in table else []
    fixed = table["set"].table() if "set" in table else {}
    return (
        *variables,
        *(Variable(check_name(field.text("a variable's name"), field), None) for field in passed),
        *(
            Variable(check_name(name, field), field.text("a string in quotes"))
            for name, field in fixed.items()
        ),
    )


def _read_flag(flag: Field, variables: Variables) -> Variables:
    name, equals, value = flag.text("NAME or NAME=VALUE").partition("=")
    return (*variables, Variable(check_name(name, flag), value if equals else None))


def check_name(name: str, field: Field) -> str:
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


SECTION = Section[Variables](
    keys=_KEYS,
    empty=(),
    read=_read,
    flags={"env": _read_flag},
    write=_write,
)
