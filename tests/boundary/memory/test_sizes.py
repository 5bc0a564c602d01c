"""The sizes that are found beforehand, beside those of the real objects."""

import json
import random
import tracemalloc

import pytest

from secure_exec_cli.system import sizes

N = 20_000
VALUES = {
    "zeros": [0] * N,
    "bytes": [index % 256 for index in range(N)],
    "floats": [0.5] * N,
    "huge integers": [10**4000] * 100,
    "short strings": ["ab"] * N,
    "letters": ["a"] * N,
    "wide letters": ["中"] * N,
    "empty lists": [[]] * N,
    "nested lists": [json.loads("[" * 100 + "]" * 100)] * 200,
    "nested dicts": [json.loads('{"":' * 100 + "0" + "}" * 100)] * 200,
    "one large dict": {f"key {index}": 0 for index in range(N)},
    "records": [{"id": index, "name": f"user {index}", "tags": ["a", "bc"]} for index in range(N)],
    "CSV": "a,b,[c],{d}:e\n" * N,
    "quotes and backslashes": ['",[\\'] * N,
    "one emoji in a long string": "x" * N * 9 + "😀",
    "an emoji beside a long string": ["😀", "x" * N * 9],
}


def really_held(text):
    tracemalloc.start()
    try:
        json.loads(text)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", VALUES)
def test_the_size_of_parsed_json_is_close_to_the_truth(name):
    text = json.dumps(VALUES[name], ensure_ascii=False, separators=(",", ":"))
    size, _ = sizes.parsed_size(text)
    assert 0.8 < size / really_held(text) < 1.8
    assert size < len(text) * sizes.MOST_BYTES_PER_JSON_CHARACTER


def test_an_escape_cannot_hide_a_wide_character():
    text = json.dumps("x" * N * 9 + "😀")
    assert sizes.parsed_size(text)[0] > 4 * N * 9


def test_no_step_ends_inside_an_escape(monkeypatch):
    """Were a quote misread, the brackets in these strings would count as items."""
    monkeypatch.setattr(sizes, "SHORT_JSON", 0)
    chance = random.Random(3)
    for _ in range(500):
        monkeypatch.setattr(sizes, "_STEP", chance.randrange(1, 12))
        strings = ["".join(chance.choices('"\\[,:\0é😀\ud800', k=chance.randrange(9))) for _ in range(5)]
        text = json.dumps(strings, ensure_ascii=chance.random() < 0.5)
        assert sizes.parsed_size(text)[1] == 5


def test_a_check_comes_between_short_steps():
    checks = []
    sizes.parsed_size(json.dumps("x" * (1 << 20)), lambda: checks.append(1))
    assert len(checks) >= 16


@pytest.mark.parametrize(("character", "width"), [("a", 1), ("é", 1), ("Ā", 2), ("\ud800", 2), ("😀", 4)])
def test_text_is_as_wide_as_its_widest_character(character, width):
    text = "x" * 100_000 + character
    data = text.encode(errors="surrogatepass")
    assert (sizes.decoded_size(data), sizes.utf8_size(text)) == (len(text) * width, len(data))
