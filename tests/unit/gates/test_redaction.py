"""A secret is found however it is escaped and cut, and nothing else is touched."""

import base64
import html
import json
import random
import string
from html.entities import html5
from urllib.parse import quote, quote_plus

import pytest

from secure_exec_cli.gates.net import redaction
from secure_exec_cli.gates.net.redaction import Needles, Redactor, spellings

MARK = b"\xff"
PRINTABLE = string.ascii_letters + string.digits + string.punctuation + " "
NAMES = {char: [name for name, text in html5.items() if text == char and ";" in name] for char in PRINTABLE}
ENCODERS = [
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
    lambda text: quote(text, ""),
    quote_plus,
    html.escape,
]


def redactor_of(*texts):
    needles = Needles(dict.fromkeys(texts, MARK))
    return Redactor(lambda: needles, lambda: None)


def redact(texts, data, rng=None):
    """In one piece, or with `rng` in pieces of random sizes."""
    redactor, parts, at = redactor_of(*texts), [], 0
    while at < len(data):
        size = rng.choice([1, 2, 3, 7, 50]) if rng else len(data)
        parts.append(redactor.feed(data[at : at + size]))
        at += size
    return b"".join(parts) + redactor.feed(b"", is_last=True)


def escape_at_random(text, rng):
    def escape(char):
        code, zeros = ord(char), "0" * rng.choice([0, 0, 1, 5])
        forms = [f"%{code:02x}", f"\\u{code:04x}", f"&#{zeros}{code};", f"&#x{zeros}{code:x};"]
        forms += [f"&{name}" for name in NAMES[char]] + [f"\\{char}"] * (char in '"/\\')
        form = rng.choice(forms + ["+"] * (char == " "))
        return rng.choice([form, form.upper()])

    share = rng.choice([0.1, 0.5, 1])
    return "".join(escape(char) if rng.random() < share else char for char in text)


def test_any_mix_of_escapes_in_any_chunks_is_replaced():
    rng = random.Random(1)
    for _ in range(400):
        alphabet = rng.choice([PRINTABLE, "%25&#;amp\\u0/ +"])
        value = "K" + "".join(rng.choices(alphabet, k=rng.randint(8, 20))) + "y"
        wrapped = base64.b64encode(rng.randbytes(rng.randint(0, 2)) + value.encode()).decode()
        echo = rng.choice(
            [value, value.swapcase(), *(s.decode() for s in spellings(value) if s.decode() in wrapped)]
        )
        for _ in range(rng.randint(0, 3)):
            echo = rng.choice(ENCODERS)(echo) if rng.random() < 0.4 else escape_at_random(echo, rng)
        data = f"before\n{echo}\nafter".encode()
        assert redact(spellings(value), data, rng) == b"before\n" + MARK + b"\nafter", (value, echo)


@pytest.mark.parametrize("decoy", ["%", "%4", "\\", "\\u00", "\\u004", "&", "&#", "&#x", "41", "41ab+"])
def test_what_a_snippet_puts_before_the_value_does_not_hide_it(decoy):
    assert redact([b"41ab+41ab/="], f"{decoy}41ab\\u002b41ab%2F=".encode()) == decoy.encode() + MARK


def test_exactly_the_matches_are_hidden_even_where_they_overlap():
    rng = random.Random(4)
    for _ in range(500):
        texts = [bytes(rng.choices(b"ab", k=rng.randint(1, 6))) for _ in range(2)]
        data = bytes(rng.choices(b"abc", k=40))
        found = [(at, text) for text in texts for at in range(40) if data.startswith(text, at)]
        hidden = {at + offset for at, text in found for offset in range(len(text))}
        output = redact(texts, data, rng)
        assert output == redact(texts, data)
        assert output.replace(MARK, b"") == bytes(byte for at, byte in enumerate(data) if at not in hidden)


def test_skipping_ahead_misses_nothing_that_reading_every_byte_finds():
    rng = random.Random(5)
    pieces = [*"ab/%\\&#;u0x26", "%25", "%61", "\\u0062", "&#47", "&amp;", "%5c", "\n"]
    changed = 0
    for _ in range(1500):
        text, data = rng.choice([b"ab", b"/a", b"a/b"]), "".join(rng.choices(pieces, k=25)).encode()
        redactor = redactor_of(text)
        slowly = b"".join(redactor.feed(bytes([byte])) for byte in data) + redactor.feed(b"", is_last=True)
        assert redact([text], data) == slowly
        changed += slowly != data
    assert changed > 100


def test_other_text_is_left_as_it_is():
    rng = random.Random(2)
    for _ in range(100):
        data = escape_at_random("Made+Up/Key=" + "".join(rng.choices("abc %&\\", k=30)), rng).encode()
        assert redact([b"Made+Up/Key=="], data + bytes(range(256)), rng) == data + bytes(range(256))


def test_only_an_ending_that_may_become_a_match_waits():
    redactor = redactor_of(b"Made+Up")
    assert redactor.feed(b"one Made%2") == b"one "
    assert redactor.feed(b"BUp") == MARK
    assert redactor.feed(b" 50%\n") == b" 50%\n"


def test_a_needle_may_be_added_in_the_middle_of_a_match():
    replacements = {b"first": b"1"}
    redactor = Redactor(lambda: Needles(replacements), lambda: None)
    assert redactor.feed(b"fir") == b""
    replacements[b"second"] = b"2"
    assert redactor.feed(b"st second") == b"1 2"


@pytest.mark.parametrize("unit", [b"a", b"\\", b"%25", b"&#0", b"%61"])
def test_work_grows_with_the_body_and_not_with_a_secret_that_repeats_itself(unit, monkeypatch):
    steps, step = [], redaction.step
    monkeypatch.setattr(redaction, "step", lambda *arguments: steps.append(1) or step(*arguments))
    data = unit * (30_000 // len(unit))
    redact(spellings("a" * 4000), data, random.Random(3))
    assert len(steps) <= 2 * len(data)


def test_an_escape_that_never_ends_is_not_held_for_ever():
    redactor, data = redactor_of(b"+a"), b"&#" + b"0" * 300_000
    given = redactor.feed(data)
    assert given and data.startswith(given)
    assert b"43;a" not in redactor.feed(b"43;a", is_last=True)
