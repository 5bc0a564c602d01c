"""Builds the snippet's global `inputs` from --inputs and --input."""

import json
import os
from collections.abc import Sequence
from typing import Any

from secure_exec_cli.cli.streams import read_chunks
from secure_exec_cli.errors import UsageError
from secure_exec_cli.limits import format_size
from secure_exec_cli.system.sizes import MOST_BYTES_PER_JSON_CHARACTER, parsed_size
from secure_exec_cli.system.strict_json import UnfitJson, read_json

# No value takes more than this many times as much in Python as in the VM, so what is refused could not fit.
_MOST_TIMES_THE_VM = 6


def load_inputs(path: str | None, assignments: Sequence[str], *, max_bytes: int | None) -> dict[str, Any]:
    """The object in the file at `path`, with each `NAME=JSON` set on top of it."""
    inputs = {} if path is None else _parse(_read(path, max_bytes), f"--inputs {path}", max_bytes)
    if not isinstance(inputs, dict):
        raise UsageError(f'--inputs {path} must hold a JSON object, such as {{"name": "value"}}')
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not (name and equals):
            raise UsageError(f"--input takes NAME=JSON, such as count=3, not {assignment[:80]!r}")
        hint = f". Text needs its own quotes: --input '{name}=\"text\"'"
        inputs[name] = _parse(os.fsencode(text), f"--input {name}", None, hint)
    return inputs


def _read(path: str, max_bytes: int | None) -> bytes:
    data = bytearray()
    try:
        with open(0 if path == "-" else path, "rb", buffering=0, closefd=path != "-") as file:
            for chunk in read_chunks(file.fileno()):
                data += chunk
                if max_bytes is not None and len(data) > max_bytes:
                    limit = format_size(max_bytes)
                    raise UsageError(f"--inputs {path} is larger than the memory limit of {limit}")
    except OSError as error:
        raise UsageError(f"Cannot read --inputs {path}: {error.strerror}") from None
    return bytes(data)


def _parse(data: bytes, origin: str, max_bytes: int | None, hint: str = "") -> Any:
    try:
        text = data.decode(json.detect_encoding(data), "surrogatepass")
        if max_bytes is not None and _is_larger_parsed(text, max_bytes * _MOST_TIMES_THE_VM):
            raise UsageError(
                f"{origin} holds too many values for the memory limit of {format_size(max_bytes)}"
            )
        return read_json(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise UsageError(f"{origin} is not JSON: {error.msg} ({where}){hint}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{origin} is not UTF-8 text") from None
    except UnfitJson as error:
        raise UsageError(f"{origin} cannot be used: {error}") from None


def _is_larger_parsed(text: str, size: int) -> bool:
    return len(text) * MOST_BYTES_PER_JSON_CHARACTER > size and parsed_size(text)[0] > size
