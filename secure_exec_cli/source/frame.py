"""The lines around an error, with a caret."""

from secure_exec_cli.source.text import Text

_LINES_BEFORE = 2
_LINES_AFTER = 1
_WINDOW = 100  # characters shown of a long line
_TAB = "    "


def code_frame(text: Text, line: int, column: int) -> str:
    """Plain text, safe for a terminal, with no final newline. Empty if `text` has no such line."""
    source = text.value
    if not 1 <= line <= text.line_count:
        return ""
    caret = text.offset(line, column) - text.line_span(line)[0]
    skipped = 0 if caret < _WINDOW * 3 // 4 else caret - _WINDOW // 2
    last = min(line + _LINES_AFTER, text.line_count)
    if last > line and text.line_span(last)[0] == len(source):
        last -= 1
    gutter = len(str(last))

    rows = []
    for number in range(max(line - _LINES_BEFORE, 1), last + 1):
        start, end = text.line_span(number)
        left, right = start + skipped, start + skipped + _WINDOW
        lead = "..." if skipped and end > start else ""
        shown = lead + _harmless(source[left : min(right, end)]) + ("..." if right < end else "")
        rows.append(f"{'>' if number == line else ' '} {number:>{gutter}} | {shown}".rstrip())
        if number == line:
            indent = _width(lead + _harmless(source[left : start + caret]))
            rows.append(f"  {'':>{gutter}} | {' ' * indent}^")
    # GitHub Actions obeys this older form of workflow command anywhere in a line.
    return "\n".join(rows).replace("##[", "#\ufffd[")


def _harmless(text: str) -> str:
    """Escapes, bidirectional overrides and lone surrogates are all unprintable."""
    return "".join(
        char if char.isprintable() else _TAB if char == "\t" else char.encode("unicode_escape").decode()
        for char in text
    )


def _width(text: str) -> int:
    """Terminal cells."""
    if text.isascii():
        return len(text)
    from unicodedata import category, east_asian_width

    return sum(
        0 if category(char) in ("Mn", "Me") else 2 if east_asian_width(char) in "WF" else 1 for char in text
    )
