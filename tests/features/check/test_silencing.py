import pytest

from secure_exec_cli import Sandbox

DENIED, BAD = "ERR_ACCESS_DENIED", "NOTE_BAD_IGNORE"
FETCH, IGNORE = 'fetch("https://no.test")', "// secure-exec-ignore"


def codes(source, filename="a.js", types=False):
    return [found.code for found in Sandbox().check(source, filename=filename, types=types)]


@pytest.mark.parametrize("filename", ["a.js", "a.ts", "a.tsx"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"{IGNORE} {DENIED}\n{FETCH}\n{FETCH}", [DENIED]),
        (f"a(); {IGNORE} {DENIED} -- it is staging\r\n{FETCH}", []),
        (f"{IGNORE} {DENIED}. It is staging\n{FETCH}", []),
        (f"/* secure-exec-ignore {DENIED}: why */\n{FETCH}", []),
        (f"{IGNORE} ERR_UNSUPPORTED, {DENIED} NOTE_COMPUTED_URL\n{FETCH}; process.dlopen(); fetch(a)", []),
        (f"{IGNORE} ERR_UNSUPPORTED\n  {IGNORE} {DENIED}\n{FETCH}; process.dlopen()", []),
        (f"{IGNORE} {DENIED}\nawait fetch(\n  'https://no.test',\n)", []),
        (f"await fetch(\n  {IGNORE} {DENIED}\n  'https://no.test',\n)", []),
        (f"{IGNORE} ERR_MISSING_EXPORT\nimport {{\n  a,\n}} from 'fs'; a()", []),
        (f"{IGNORE} {DENIED}\nrun(() => {{\n  {FETCH}\n}})", [DENIED]),
        (f"{IGNORE} {DENIED}\n\n{FETCH}", [DENIED]),
        (f"{FETCH} {IGNORE} {DENIED}", [DENIED]),
        (f"{IGNORE} ERR_UNSUPPORTED not {DENIED}\n{FETCH}", [DENIED]),
        (f"a = '{IGNORE} {DENIED} '\n{FETCH}", [DENIED]),
        (f"a = `\n{IGNORE} {DENIED}\n${{{FETCH}}}`", [DENIED]),
        (f"a = /[{IGNORE} {DENIED} ]/\n{FETCH}", [DENIED]),
        (f"/* see {IGNORE} {DENIED} */\n{FETCH}", [DENIED]),
        (f"{IGNORE}\n{FETCH}", [BAD, DENIED]),
        (f"{IGNORE} ERR_ACESS_DENIED\n{FETCH}", [BAD, DENIED]),
        (f"{IGNORE} ERR_TIME_LIMIT\n1", [BAD]),
        (f"{IGNORE} ERR_SYNTAX\nlet a = (;", ["ERR_SYNTAX"]),
    ],
)
def test_a_comment_silences_the_next_line(source, expected, filename):
    assert codes(source, filename) == expected


def test_the_text_of_jsx_is_no_comment():
    assert codes(f"<a>\n{IGNORE} {DENIED}\n{{{FETCH}}}</a>", "a.jsx") == [DENIED]
    assert codes(f"<a>\n{{/* secure-exec-ignore {DENIED} */}}\n{{{FETCH}}}</a>", "a.jsx") == []


def test_a_type_error_can_be_silenced():
    assert codes(f"{IGNORE} TS2322\nlet a: 1 = 2;\nlet b: 1 = 2", "a.ts", types=True) == ["TS2322"]


def test_a_file_that_was_not_read_to_its_end_cannot_pass():
    assert codes(f"{IGNORE} ERR_UNSUPPORTED\n{FETCH}; a = {'[' * 2000}{']' * 2000}") == ["ERR_UNSUPPORTED"]


def test_a_slip_gets_the_nearest_code():
    [note] = Sandbox().check(f"{IGNORE} err_access_denied", types=False)
    assert note.message.endswith(f"Did you mean {DENIED}?")
