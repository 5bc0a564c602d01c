"""Odd responses are accepted or refused as Node does."""

import pytest

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
BODY = b"Content-Length: 5\r\n\r\nhello"
MALFORMED, CUT = "HPE_INVALID_CONSTANT", "UND_ERR_SOCKET"

CASES = {
    "101 cookies": (OK + b"Set-Cookie: a=b\r\n" * 101 + BODY, "hello"),
    "multipart": (OK + b"Content-Type: multipart/mixed\r\n" + BODY, "hello"),
    "mail": (OK + b"Content-Type: message/rfc822\r\n" + BODY, "hello"),
    "no reason": (b"HTTP/1.1 200\r\n" + BODY, "hello"),
    "early hints": (b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK + BODY, "hello"),
    "space after chunked": (OK + b"Transfer-Encoding: chunked \r\n\r\n5\r\nhello\r\n0\r\n\r\n", "hello"),
    "extension and trailer": (CHUNKED + b"2;a=b\r\nhe\r\n03\r\nllo\r\n0\r\nA: b\r\n\r\n", "hello"),
    "long chunk": (CHUNKED + b"3\r\nhello0\r\n\r\n", MALFORMED),
    "negative size": (CHUNKED + b"-5\r\nhello\r\n0\r\n\r\n", MALFORMED),
    "prefixed size": (CHUNKED + b"0x5\r\nhello\r\n0\r\n\r\n", MALFORMED),
    "bad trailer": (CHUNKED + b"5\r\nhello\r\n0\r\nnonsense\r\n\r\n", MALFORMED),
    "cut trailer": (CHUNKED + b"5\r\nhello\r\n0\r\n", CUT),
    "cut head": (OK + b"A: b\r\n", CUT),
    "bare CR": (OK + b"A: b\rC: d\r\n" + BODY, MALFORMED),
    "bare LF": (OK + b"A: b\nC: d\r\n" + BODY, MALFORMED),
    "folded": (OK + b"A: b\r\n c\r\n" + BODY, MALFORMED),
    "NUL": (OK + b"A: b\0\r\n" + BODY, MALFORMED),
    "no colon": (OK + b"From x\r\n" + BODY, MALFORMED),
    "two lengths": (OK + b"Content-Length: 4\r\n" + BODY, MALFORMED),
    "too many": (OK + b"Set-Cookie: a=b\r\n" * 2000 + BODY, "UND_ERR_HEADERS_OVERFLOW"),
}


@pytest.mark.parametrize(("raw", "expected"), CASES.values(), ids=CASES)
def test_framing(value_of, server, raw, expected):
    server.routes["/"] = lambda handler: handler.send_raw(raw)
    assert value_of("await fetch(inputs.url).then(r => r.text()).catch(e => e.cause.code)") == expected
