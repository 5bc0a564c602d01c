"""TextDecoder's East Asian encodings, whose tables are too large to put in every VM."""

import codecs
import re
from typing import Literal

from secure_exec_cli.compute.computing import Computing
from secure_exec_cli.ops.table import check_range, op

MAX_CHUNK_BYTES = 32 * 1024

_STRICT = "secure-exec.strict"
_REPLACE = "secure-exec.replace"

Encoding = Literal["big5", "euc-jp", "euc-kr", "gb18030", "shift_jis"]

# On the web these names mean Microsoft's extended tables.
_CODECS = {"big5": "cp950", "euc-kr": "cp949", "shift_jis": "cp932"}

# Characters for which Python's tables and the web's disagree.
_CORRECTIONS = {
    "euc-jp": str.maketrans("\u301c\u2016\u2212\xa2\xa3\xac", "\uff5e\u2225\uff0d\uffe0\uffe1\uffe2"),
    "gb18030": str.maketrans(
        "\ue5e5\ue78d\ue78e\ue78f\ue790\ue791\ue792\ue793\ue794\ue795"
        "\ue796\ue7c7\ue81e\ue826\ue82b\ue82c\ue832\ue843\ue854\ue864\u1e3f",
        "\u3000\ufe10\ufe12\ufe11\ufe13\ufe14\ufe15\ufe16\ufe17\ufe18"
        "\ufe19\u1e3f\u9fb4\u9fb5\u9fb6\u9fb7\u9fb8\u9fb9\u9fba\u9fbb\ue7c7",
    ),
    # Microsoft gives private characters for four bytes that mean nothing.
    "shift_jis": str.maketrans("\uf8f0\uf8f1\uf8f2\uf8f3", "\ufffd" * 4),
}

# The bytes that one U+FFFD stands for. An ASCII byte that breaks a sequence is read again.
_MALFORMED_GB18030 = re.compile(rb"[\x81-\xfe](?:\d[\x81-\xfe]\d|\d[\x81-\xfe]?\Z|[\x80-\xff])|.", re.DOTALL)


@op("text.decode")
def decode(
    run: Computing, encoding: Encoding, chunk: bytes, is_fatal: bool, is_last: bool
) -> tuple[str, int] | None:
    """The text and the number of bytes at the end that wait for more, or `None` for malformed fatal input."""
    check_range("The length of a chunk", len(chunk), 0, MAX_CHUNK_BYTES)
    decoder = codecs.getincrementaldecoder(_CODECS.get(encoding, encoding))(_STRICT if is_fatal else _REPLACE)
    try:
        text = decoder.decode(chunk)
        # Python waits for more after this byte, which on the web is a whole character.
        while encoding == "gb18030" and (waiting := decoder.getstate()[0]).startswith(b"\x80"):
            decoder.reset()
            text += "€" + decoder.decode(waiting[1:])
        text += decoder.decode(b"", is_last)
        # Python ends after one error in the bytes that were waiting, though more may follow it.
        while is_last and decoder.getstate()[0]:
            text += decoder.decode(b"", True)
    except UnicodeError:
        return None
    text = text.translate(_CORRECTIONS.get(encoding, {}))
    if is_fatal and encoding == "shift_jis" and "\ufffd" in text:
        return None
    return text, len(decoder.getstate()[0])


def _vendor_character(error: UnicodeError) -> tuple[str, int] | None:
    """A character that the web's table has and Python's lacks, and where it ends."""
    assert isinstance(error, UnicodeDecodeError)
    pair = error.object[error.start : error.start + 2]
    if error.encoding == "gb18030" and pair[0] == 0x80:
        return "€", error.start + 1
    if error.encoding == "euc_jp" and len(pair) == 2 and min(pair) >= 0xA1 and max(pair) <= 0xFE:
        # NEC's and IBM's rows, which cp932 has at the same place in JIS X 0208.
        lead, trail = divmod((pair[0] - 0xA1) * 94 + pair[1] - 0xA1, 188)
        shifted = bytes([lead + (0x81 if lead < 0x1F else 0xC1), trail + (0x40 if trail < 0x3F else 0x41)])
        if "\ufffd" not in (character := shifted.decode("cp932", "replace")):
            return character, error.start + 2
    return None


def _replacement(error: UnicodeError) -> tuple[str | bytes, int]:
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding == "gb18030" and (malformed := _MALFORMED_GB18030.match(error.object, error.start)):
        return "\ufffd", malformed.end()
    return codecs.replace_errors(error)


codecs.register_error(_STRICT, lambda error: _vendor_character(error) or codecs.strict_errors(error))
codecs.register_error(_REPLACE, lambda error: _vendor_character(error) or _replacement(error))
