"""`python docs/generate.py` rewrites the manual's tables of flags and limits from the code."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from typer.main import get_command

from secure_exec_cli.cli.app import make_app
from secure_exec_cli.limits import LIMIT_KEYS, PACKAGE_SOURCE_BYTES, Limits, format_duration, format_size

REFERENCE = Path(__file__).parent / "reference"
MARKED = re.compile(r"(?<=<!-- generated -->\n).*?(?=<!-- /generated -->)", re.DOTALL)
# Bare, Markdown would take these for emphasis, a link or HTML.
CODE_WORD = re.compile(r"--[a-z-]+|\*\.\w+|\{.*\}|\bprocess\.argv\.slice\(2\)")


def current_pages() -> dict[Path, str]:
    """The text that each page should have."""
    tables = {REFERENCE / "cli.md": _flags(), REFERENCE / "limits.md": _limits()}
    return {page: _fill(page, text) for page, text in tables.items()}


def _fill(page: Path, generated: str) -> str:
    text, count = MARKED.subn(lambda _: f"\n{generated}\n\n", page.read_text("utf-8"))
    if count != 1:
        raise ValueError(f"{page} needs one pair of <!-- generated --> and <!-- /generated --> lines")
    return text


def _limits() -> str:
    writers: dict[str, Any] = {"duration": format_duration, "size": format_size, "count": str}
    defaults = {**Limits()._asdict(), "package_source": PACKAGE_SOURCE_BYTES}
    rows = [
        (
            f"`{key}`",
            writers[limit.unit](defaults[key]),
            limit.meaning + ("" if limit.may_be_zero else " Not zero."),
            limit.code and f"`{limit.code}`",
        )
        for key, limit in LIMIT_KEYS.items()
    ]
    return _table(("Key", "Default", "Bounds", "`error.code`"), rows)


def _flags() -> str:
    """A section for each command, then one for each panel of options that commands share."""
    sections = []
    panels: dict[str, list[Any]] = {}
    for name, command in _commands("secure-exec", get_command(make_app())):
        own = [each for each in command.params if not each.rich_help_panel]
        titles = dict.fromkeys(each.rich_help_panel for each in command.params if each.rich_help_panel)
        for title in titles:
            panels[title] = [each for each in command.params if each.rich_help_panel == title]
        links = [f"[{title.lower()}](#{title.lower().replace(' ', '-')}-options)" for title in titles]
        shared = f" Shared options: {', '.join(links)}." if links else ""
        sections += [f"## `{name}`", command.help + shared, _parameters(own)]
    for title, options in panels.items():
        sections += [f"## {title} options", _parameters(options)]
    return "\n\n".join(filter(None, sections))


def _commands(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    members = getattr(command, "commands", {})
    if command.params or not members:
        yield name, command
    for word, member in members.items():
        yield from _commands(f"{name} {word}", member)


def _parameters(parameters: list[Any]) -> str:
    rows = [(_spelling(each), CODE_WORD.sub(r"`\g<0>`", each.help)) for each in parameters]
    return _table(("Argument", "Meaning"), rows) if rows else ""


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return f"`{parameter.metavar}`"
    value = parameter.metavar or "|".join(getattr(parameter.type, "choices", ()))
    return ", ".join(f"`{flag} {value}`" if value else f"`{flag}`" for flag in parameter.opts)


def _table(head: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [head, ("---",) * len(head), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    for path, content in current_pages().items():
        path.write_text(content, "utf-8")
