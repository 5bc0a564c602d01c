"""From a policy file's bytes to plain data, with the cure for what is not TOML."""

import codecs

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.limits import MIB, format_size

MAX_FILE_BYTES = MIB


def parse_toml(data: bytes, origin: str, what: str = "a policy file") -> dict[str, object]:
    import tomli

    text = _decode(data, origin, what)
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        line = text.split("\n")[error.lineno - 1].strip()
        where = f"{origin}:{error.lineno}:{error.colno}"
        raise PolicyError(f"{where}: not valid TOML: {error.msg}{_syntax_advice(line)}") from None
    except RecursionError:
        raise PolicyError(f"{origin}: not valid TOML: values are nested too deeply") from None
    except ValueError:
        raise PolicyError(f"{origin}: not valid TOML: a number has too many digits") from None


def _decode(data: bytes, origin: str, what: str) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise PolicyError(f"{origin}: {what} may hold at most {format_size(MAX_FILE_BYTES)}")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:4]:
        raise PolicyError(f"{origin}: the file is UTF-16 or binary. Save it as UTF-8.")
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        byte = data[error.start]
        raise PolicyError(f"{origin}:{line}: byte {byte:#x} is not UTF-8. Save the file as UTF-8.") from None


def _syntax_advice(line: str) -> str:
    """The cure for the commonest slips. The line itself is not shown, since it may hold a secret."""
    value = line.partition("=")[2].strip()
    if any(mark in line for mark in "\u2018\u2019\u201c\u201d"):
        return '. Use straight quotes (") instead of curly ones.'
    if "\xa0" in line:
        return ". The line has a no-break space; use an ordinary one."
    if "\r" in line:
        return ". Lines must end with LF or CRLF, not CR alone."
    if value[:1].isalnum() and not value.isdigit() and value not in ("true", "false"):
        return '. Text needs quotes, as in timeout = "30s".'
    return ""
