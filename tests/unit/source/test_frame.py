import pytest

from secure_exec_cli.source import frame
from secure_exec_cli.source.text import Text


def code_frame(source, line, column):
    return frame.code_frame(Text(source), line, column)


def test_shows_the_lines_around_the_position():
    source = "".join(f"line {n}\r\n" for n in range(1, 12))
    assert code_frame(source, 9, 6).split("\n") == [
        "   7 | line 7",
        "   8 | line 8",
        ">  9 | line 9",
        "     |      ^",
        "  10 | line 10",
    ]


@pytest.mark.parametrize(
    ("before", "units", "cells"),
    [("\t", 1, 4), ("日本", 2, 4), ("😀", 2, 2), ("e\u0301", 2, 1), ("\x1b", 1, 4)],
)
def test_the_caret_lines_up(before, units, cells):
    assert code_frame(f"{before}x\n", 1, units + 1).split("\n")[1:] == ["    | " + " " * cells + "^"]


def test_a_long_line_is_windowed():
    row, caret = code_frame("a" * 50_000 + "X" + "b" * 50_000, 1, 50_001).split("\n")
    assert len(row) < 120
    assert row[caret.index("^")] == "X"


def test_text_cannot_drive_a_terminal_or_a_ci_runner():
    shown = code_frame("\x1b[2J\x9b\x07\u202e\ud800 ##[error]x", 1, 1)
    assert shown.replace("\n", "").isprintable()
    assert "##[" not in shown


def test_a_position_outside_the_source():
    assert code_frame("a", 0, 1) == code_frame("a", 2, 1) == ""
    assert code_frame("a", 1, 10**9) == "> 1 | a\n    |  ^"
