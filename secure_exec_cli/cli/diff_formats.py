"""The three forms of `policy diff`."""

import re
from collections.abc import Callable, Iterator

from secure_exec_cli.advice.diff.changes import PolicyChange, PolicyDiff
from secure_exec_cli.cli.inert import inert_text, json_line
from secure_exec_cli.wording import visible

_TITLES = ("Widenings", "Narrowings", "Notes")
_EXAMPLE_LABELS = ("now allowed", "now denied", "")
_MOST_COMMENT_BYTES = 60_000  # GitHub refuses a comment of more than 65,536 characters
_LONGEST_CODE = 1000


def as_text(diff: PolicyDiff) -> bytes:
    lines = []
    for title, label, changes in zip(_TITLES, _EXAMPLE_LABELS, _lists(diff), strict=True):
        lines += [f"{title}:"] if changes else []
        for change in changes:
            lines.append(f"  {change.key}: {change.summary}: {visible(change.detail)}")
            lines += [f"    {label}: {_example(change, visible)}"] if change.example else []
    return _encode([*lines, _verdict(diff)])


def as_json(diff: PolicyDiff) -> bytes:
    return json_line(diff.to_dict())


def as_markdown(diff: PolicyDiff) -> bytes:
    """A policy's own text is only ever in a code span, where nothing is markup, a link or a mention."""
    output = _encode(["### Policy changes", "", f"**{_verdict(diff)}**"])
    left = sum(map(len, _lists(diff)))
    for item in _markdown_items(diff):
        if len(output) + len(item) > _MOST_COMMENT_BYTES:
            return output + _encode(
                ["", f"**{left} more are not shown.** Run `secure-exec policy diff` for all."]
            )
        output, left = output + item, left - 1
    return output


FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown}


def _markdown_items(diff: PolicyDiff) -> Iterator[bytes]:
    for title, label, changes in zip(_TITLES, _EXAMPLE_LABELS, _lists(diff), strict=True):
        for at, change in enumerate(changes):
            lines = [] if at else ["", f"#### {title}", ""]
            lines.append(f"- {_code(change.key)}: {change.summary}: {_code(change.detail)}")
            lines += [f"  - {label}: {_example(change, _code)}"] if change.example else []
            yield _encode(lines)


def _lists(diff: PolicyDiff) -> tuple[tuple[PolicyChange, ...], ...]:
    return diff.widenings, diff.narrowings, diff.notes


def _verdict(diff: PolicyDiff) -> str:
    if not diff.widenings:
        return "The new policy allows nothing more." if diff.narrowings else "Both policies allow the same."
    count = len(diff.widenings)
    return f"The new policy may allow more: {count} widening{'s' * (count != 1)}."


def _example(change: PolicyChange, show: Callable[[str], str]) -> str:
    condition = f", if the name resolves to {show(change.address)}" if change.address else ""
    return show(change.example or "") + condition


def _code(text: str) -> str:
    text = visible(text)
    if len(text) > _LONGEST_CODE:
        text = f"{text[:_LONGEST_CODE]}... ({len(text) - _LONGEST_CODE} more characters)"
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if len(ticks) > 1 or not text else f"`{text}`"


def _encode(lines: list[str]) -> bytes:
    return inert_text("".join(f"{line}\n" for line in lines)).encode()
