"""The edits of QuickJS do what they say, fail the build when they no longer fit, and name their tests."""

import tomllib

import pytest

from builder import engine
from builder.cache import PROJECT, BuildError
from builder.edits import apply_edits

SOURCE = """\
static int twice(int n);

int not_twice(int n)
{
    return twice(n);
}

static int twice(int n)
{
    if (n) {
        n += n;
    }
    return n;
}
"""


def edited(tmp_path, *edits):
    subject = tmp_path / "subject.toml"
    subject.write_text("".join(f'[[edit]]\nin = "twice"\n{edit}\n' for edit in edits))
    return apply_edits(SOURCE, [subject])


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        ('at_start = "hook();"', "    if (n)", "    hook();\n    if (n)"),
        ('before = "+="\ninsert = "hook();"', "n += n;", "hook();\n        n += n;"),
        ('after = "+="\ninsert = "a();\\nb();"', "n += n;", "n += n;\n        a();\n        b();"),
        ('replace = ["(n)", "+="]\nwith = "?"', "(n) {\n        n +=", "? {\n        n ?"),
        ('replace = "return"\nwith = "return 1 +"', "return n", "return 1 + n"),
        ('replace = "{ n +="\nwith = "{ n *="', "{\n        n +=", "{ n *="),
        ('delete_from = "if"\nthrough = "}"', "    if (n) {\n        n += n;\n    }\n", ""),
        ('delete_from = "+="\nthrough = ";"\ninsert = "hook();"', "n += n;", "hook();"),
        ("replace_function = true", "\n{\n    if (n) {\n        n += n;\n    }\n    return n;\n}", ";"),
    ],
)
def test_an_operation_changes_only_its_place(tmp_path, edit, old, new):
    assert SOURCE.count(old) == 1
    assert edited(tmp_path, edit) == SOURCE.replace(old, new)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (['before = "while"\ninsert = "a();"'], "finds 'while' 0 times, not 1"),
        (['replace = "(n)"\nwith = "(m)"\ntimes = 2'], "1 times, not 2"),
        (['delete_from = "return"\nthrough = "if"'], "finds no 'if' after 'return'"),
        (['before = "return"'], "no known operation"),
        (["replace_function = true", 'at_start = "a();"'], "overlaps"),
    ],
)
def test_an_edit_that_does_not_fit_fails_the_build(tmp_path, edits, message):
    with pytest.raises(BuildError, match=f"subject.toml: the edit of twice .*{message}"):
        edited(tmp_path, *edits)


@pytest.mark.parametrize("path", engine.SHIPPED.files("*.toml"), ids=lambda path: path.stem)
def test_a_subject_gives_its_reason_and_its_tests(path):
    subject = tomllib.loads(path.read_text())
    assert subject["reason"]
    assert subject["tests"]
    assert [test for test in subject["tests"] if not (PROJECT / test).exists()] == []


def test_the_diff_shows_an_edit_of_each_folder():
    added = "".join(line for line in engine.diff().splitlines() if line.startswith("+"))
    assert all(name in added for name in ("throw_if_too_deep", "v8_message", "SHORTCUT"))
