"""How a response is framed: its head and its chunks, read as strictly as Node reads them.

`http.client` reads a head as if it were mail, and guesses at broken chunks.
"""

import http.client
import re

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.net.messages import Headers
from secure_exec_cli.policy.network_rules import HTTP_TOKEN

# A short field costs the host far more than its bytes, so their number needs a bound of its own.
MAX_FIELDS = 1000

_TEXT = r"[\t\x20-\x7e\x80-\xff]*"
_STATUS_LINE = re.compile(r"HTTP/1\.([01]) ([1-9][0-9]{2})(?: ([^\r]*))?")
_FIELD = re.compile(rf"({HTTP_TOKEN}):({_TEXT})")
_CHUNK_SIZE = re.compile(rf"([0-9A-Fa-f]+)(?:;{_TEXT})?")
_BLANKS = " \t"
# Node leaves trailing blanks on a value. These lose theirs, because the host acts on them.
_TRIMMED_FIELDS = ("content-encoding", "content-length", "transfer-encoding")


class StrictResponse(http.client.HTTPResponse):
    """The socket that it reads from bounds the length of a line."""

    _method: str

    def begin(self) -> None:
        self._read_head()
        while self.status < http.client.OK:
            self._read_head()
        self._choose_framing()

    def _read_head(self) -> None:
        minor, status, reason = _parse(_STATUS_LINE, self._read_line()).groups("")
        self.version, self.status, self.reason = 10 + int(minor), int(status), reason.strip(_BLANKS)
        if self.status == http.client.SWITCHING_PROTOCOLS:
            raise http.client.HTTPException
        self.headers = self.msg = http.client.HTTPMessage()
        for name, value in self._read_fields():
            self.headers[name] = value

    def _choose_framing(self) -> None:
        lengths = set(self.headers.get_all("content-length", []))
        codings = [coding.lower() for coding in self.headers.get_all("transfer-encoding", [])]
        if (
            codings not in ([], ["chunked"])
            or len(lengths) + len(codings) > 1
            or not all(length.isascii() and length.isdigit() for length in lengths)
        ):
            raise http.client.HTTPException
        self.chunked, self.chunk_left = bool(codings), None
        self.length = int(lengths.pop()) if lengths else None
        if self._method == "HEAD" or self.status in (http.client.NO_CONTENT, http.client.NOT_MODIFIED):
            self.chunked, self.length = False, 0
        options = re.split(r"[,\s]+", ",".join(self.headers.get_all("connection", [])).lower())
        is_kept = "close" not in options and (self.version == 11 or "keep-alive" in options)
        self.will_close = not is_kept or (self.length is None and not self.chunked)

    def _get_chunk_left(self) -> int | None:
        """Called by `http.client` before each read of a chunked body. `None` is the body's end."""
        if self.chunk_left:
            return self.chunk_left
        if self.chunk_left == 0 and self._read_line():
            raise http.client.HTTPException  # the chunk is longer than it said
        self.chunk_left = int(_parse(_CHUNK_SIZE, self._read_line())[1], 16) or None
        if self.chunk_left is None:
            self._read_fields()  # trailers
            self._close_conn()  # type: ignore[attr-defined]
        return self.chunk_left

    def _read_fields(self) -> Headers:
        fields: Headers = []
        for _ in range(MAX_FIELDS + 1):
            line = self._read_line()
            if not line:
                return fields
            name, value = _parse(_FIELD, line).groups()
            trim = str.strip if name.lower() in _TRIMMED_FIELDS else str.lstrip
            fields.append((name, trim(value, _BLANKS)))
        raise OpError("UND_ERR_HEADERS_OVERFLOW", f"The response has more than {MAX_FIELDS} header lines")

    def _read_line(self) -> str:
        line = self.fp.readline()
        if not line.endswith(b"\n"):
            raise http.client.IncompleteRead(b"")
        if not line.endswith(b"\r\n"):
            raise http.client.HTTPException
        return line[:-2].decode("latin-1")


def _parse(pattern: re.Pattern[str], line: str) -> re.Match[str]:
    match = pattern.fullmatch(line)
    if not match:
        raise http.client.HTTPException
    return match
