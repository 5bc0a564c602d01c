import pytest

from secure_exec_cli import evaluate
from secure_exec_cli.compute import text, url
from secure_exec_cli.errors import OpError


def test_a_url_past_the_limit_is_a_range_error():
    snippet = (
        f'try {{ new URL("data:," + "é".repeat({url.MAX_URL_BYTES // 2})) }} catch (error) {{ `${{error}}` }}'
    )
    assert evaluate(snippet).value == "RangeError: A URL can be at most 2097152 bytes long"


def test_a_url_at_the_limit_is_parsed():
    href = "data:,".ljust(url.MAX_URL_BYTES, "a")
    assert url.parse(None, href, None)[0] == href


def test_setting_a_part_of_an_invalid_url_is_refused():
    assert url.update(None, "not a url", "search", "a") is None


def test_a_chunk_past_the_limit_is_refused():
    with pytest.raises(OpError, match="from 0 to 32768, not 32769"):
        text.decode(None, "big5", bytes(text.MAX_CHUNK_BYTES + 1), False, True)
