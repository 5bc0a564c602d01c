"""One HTTP/1.1 response, read as strictly as Node reads it.

Neither `http.client` nor h11 would do. Both take bare line feeds and folded headers, which Node refuses,
and h11 refuses a doubled `Transfer-Encoding`, which Node takes.
"""

import re
import socket
from collections.abc import Generator, Iterator
from functools import partial

from secure_exec_cli.errors import OpError, Unsupported
from secure_exec_cli.gates.net.codings import MAX_CODINGS, can_decode, decoded
from secure_exec_cli.gates.net.holding import Holding
from secure_exec_cli.gates.net.messages import Headers, options, size_of, values
from secure_exec_cli.limits import MIB
from secure_exec_cli.policy.network_rules import HTTP_TOKEN

# A short field costs the host far more than its bytes, so their number needs a bound of its own.
MAX_FIELDS = 1000

_PIECE_BYTES = 256 << 10
# What one step may work through. Without this, endless interim responses, trailers or empty compressed
# blocks would keep a thread busy while counting against no limit.
_HEAD_ALLOWANCE_BYTES = 128 << 10
_READ_ALLOWANCE_BYTES = MIB

_TEXT = r"[\t\x20-\x7e\x80-\xff]*"
_STATUS_LINE = re.compile(r"HTTP/(0\.9|1\.[01]|2\.0) ([1-9][0-9]{2})(?: ([^\r]*))?")
_FIELD = re.compile(rf"({HTTP_TOKEN}):[ \t]*+({_TEXT})")
_LENGTH = re.compile(r"0*([0-9]{1,19})")
_CHUNK_SIZE = re.compile(rf"([0-9A-Fa-f]+)(?:;{_TEXT})?")
_BLANKS = " \t"


class Response:
    """Making one reads the head. Any step may raise `OSError`."""

    def __init__(self, sock: socket.socket, method: str, holding: Holding, *, decompress: bool) -> None:
        self._file = sock.makefile("rb")
        self._holding = holding
        self._allowance = _HEAD_ALLOWANCE_BYTES
        try:
            self._read_head()
            holding.resize("response head", size_of(self.headers) + len(self.reason))
            self._pieces = self._choose_framing(method)
        except BaseException:
            self._file.close()
            raise
        self.codings = options(self.headers, "content-encoding") if decompress else []
        self._body = self._decode()

    @property
    def is_decoded(self) -> bool:
        """Whether `read` undoes the codings."""
        return can_decode(self.codings)

    @property
    def is_plain(self) -> bool:
        """Whether a response that was to be decompressed has no coding at all."""
        return all(coding in ("", "identity") for coding in self.codings)

    @property
    def is_searchable(self) -> bool:
        """Whether `read` gives the body as its text, with nothing left for the snippet to undo."""
        transfers = self._transfer_codings()
        undone = {"identity", "chunked"} if transfers[-1:] == ["chunked"] else {"identity"}
        return (self.is_plain or self.is_decoded) and undone.issuperset(transfers)

    def read(self) -> bytes:
        """What has arrived of the body, decompressed only as far as one piece. Empty at its end."""
        self._allowance = _READ_ALLOWANCE_BYTES
        piece = next(self._body, b"")
        self.has_ended = not piece
        return piece

    def close(self) -> None:
        self._body.close()
        self._pieces.close()
        self._file.close()

    def _read_head(self) -> None:
        self.status = 100
        while self.status < 200:
            # A stray empty line is what some servers leave after the body before.
            while not (line := self._read_line()):
                pass
            self.version, status, reason = _parse(_STATUS_LINE, line).groups("")
            self.status, self.reason = int(status), reason.strip(_BLANKS)
            if self.status == 101:  # nobody asked for another protocol
                raise _malformed()
            self.headers = self._read_fields()

    def _choose_framing(self, method: str) -> Generator[bytes]:
        lengths = {
            int(_parse(_LENGTH, text.rstrip(_BLANKS))[1]) for text in values(self.headers, "content-length")
        }
        transfers = self._transfer_codings()
        if len(lengths) + bool(transfers) > 1:
            raise _malformed()
        is_chunked = transfers[-1:] == ["chunked"]
        if method == "HEAD" or self.status in (204, 304):
            is_chunked, lengths = False, {0}
        self.has_ended = lengths == {0}
        self.keep_alive_s = self._keep_alive_s()
        if is_chunked:
            return self._read_chunks()
        if lengths:
            return self._read_exactly(*lengths)
        self.keep_alive_s = 0
        return self._read_to_close()

    def _transfer_codings(self) -> list[str]:
        """As in Node, only a last `chunked` is undone, and a body without it runs to the connection's end."""
        given = filter(None, values(self.headers, "transfer-encoding"))
        return [coding.strip(_BLANKS) for value in given for coding in value.lower().split(",")]

    def _keep_alive_s(self) -> float:
        """How long the connection may idle after this response. The numbers are those of Node's fetch."""
        wishes = options(self.headers, "connection")
        if "close" in wishes or (self.version != "1.1" and "keep-alive" not in wishes):
            return 0
        promised = re.search(r"timeout=([0-9]{1,9})", ",".join(values(self.headers, "keep-alive")))
        # Less than the server says, and than the five seconds of common ones: no request is sent twice.
        return min(int(promised[1]) - 2, 600) if promised else 4

    def _decode(self) -> Generator[bytes]:
        if "zstd" in self.codings:
            raise Unsupported("Content-Encoding: zstd")
        pieces: Iterator[bytes] = self._pieces
        if self.is_decoded:
            if len(self.codings) > MAX_CODINGS:
                raise OpError("Z_DATA_ERROR", f"The response has more than {MAX_CODINGS} content codings")
            for layer, coding in enumerate(reversed(self.codings)):
                hold = partial(self._holding.resize, ("decoder", layer))
                pieces = decoded(map(partial(self._hand_on, layer), pieces), coding, hold)
        yield from pieces

    def _hand_on(self, layer: int, piece: bytes) -> bytes:
        self._holding.resize(("packed", layer), len(piece))
        return self._spend(piece)

    def _read_chunks(self) -> Generator[bytes]:
        while size := int(_parse(_CHUNK_SIZE, self._read_line())[1], 16):
            yield from self._read_exactly(size)
            if self._read_line():
                raise _malformed()  # the chunk is longer than it said
        self._read_fields()  # trailers

    def _read_exactly(self, size: int) -> Generator[bytes]:
        while size:
            if not (piece := self._file.read1(min(size, _PIECE_BYTES))):
                raise cut_short()
            size -= len(piece)
            yield piece

    def _read_to_close(self) -> Generator[bytes]:
        while piece := self._file.read1(_PIECE_BYTES):
            yield piece

    def _read_fields(self) -> Headers:
        fields: Headers = []
        while line := self._read_line():
            if len(fields) == MAX_FIELDS:
                raise _overflow(f"The response has more than {MAX_FIELDS} header lines")
            field = _parse(_FIELD, line)
            fields.append((field[1], field[2]))
        return fields

    def _read_line(self) -> str:
        line = self._spend(self._file.readline(self._allowance + 1))
        if not line.endswith(b"\r\n"):
            raise _malformed() if line.endswith(b"\n") else cut_short()
        return line[:-2].decode("latin-1")

    def _spend(self, data: bytes) -> bytes:
        self._allowance -= len(data)
        if self._allowance < 0:
            raise _overflow("The response's headers or framing are too long")
        return data


def cut_short() -> OpError:
    return OpError("UND_ERR_SOCKET", "other side closed")


def _parse(pattern: re.Pattern[str], line: str) -> re.Match[str]:
    if not (match := pattern.fullmatch(line)):
        raise _malformed()
    return match


def _malformed() -> OpError:
    """It never quotes the response, which may hold a secret."""
    return OpError("HPE_INVALID_CONSTANT", "Response does not match the HTTP/1.1 protocol")


def _overflow(message: str) -> OpError:
    return OpError("UND_ERR_HEADERS_OVERFLOW", message)
