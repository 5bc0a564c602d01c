import io
import json

import pytest

from secure_exec_cli import evaluate


class Chunks(io.RawIOBase):
    """A stdin whose every read gives the next chunk."""

    def __init__(self, chunks):
        self._chunks = filter(None, chunks)

    def read(self, size):
        return next(self._chunks, b"")


@pytest.fixture
def read_records():
    """The records in some chunks, and the message of the error after them."""

    def read(format, *chunks):
        stdin = Chunks(chunk.encode() if isinstance(chunk, str) else chunk for chunk in chunks)
        result = evaluate("it", each=format, stdin=stdin)
        assert (result.exit_code, result.error and result.error.code) in ((0, None), (1, "ERR_BAD_RECORD"))
        records = [json.loads(line) for line in result.stdout_bytes.splitlines()]
        return records, result.error and result.error.message

    return read
