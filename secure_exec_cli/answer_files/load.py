"""From the paths that a user names to the answers of a dry run."""

import os
from collections.abc import Iterable, Iterator

from secure_exec_cli.answer_files.har_reader import read_har
from secure_exec_cli.answer_files.toml_reader import read_toml
from secure_exec_cli.errors import UsageError
from secure_exec_cli.limits import MIB, format_size
from secure_exec_cli.ops.answers import Answers, GivenAnswer

MAX_FILE_BYTES = 256 * MIB


def load_answers(paths: Iterable[str]) -> Answers:
    """Earlier files come first. Raises `UsageError`."""
    return Answers(given for path in paths for given in _read(path))


def _read(path: str) -> Iterator[GivenAnswer]:
    try:
        with open(path, "rb") as file:
            is_large = os.fstat(file.fileno()).st_size > MAX_FILE_BYTES
            data = b"" if is_large else file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read the answers in {path}: {error.strerror}") from None
    if is_large or len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{path}: a file of answers may hold at most {format_size(MAX_FILE_BYTES)}")
    # A pipe has no telling name, but no TOML starts with a brace.
    is_har = path.lower().endswith(".har") or data[:64].lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n")[:1] == b"{"
    return read_har(data, path) if is_har else read_toml(data, path)
