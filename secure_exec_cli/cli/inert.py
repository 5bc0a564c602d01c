"""Makes a snippet's text safe to show: it can steer neither a terminal nor a CI runner."""

import re

# Controls other than tab and newline, line and direction overrides, and lone surrogates.
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
# GitHub obeys `::name::` at the start of a line.
_LINE_COMMAND = r"(?m)^([^\S\n]*):(?=:)"
# GitHub, Azure and TeamCity obey these anywhere in a line.
_INLINE_COMMAND = r"(?i)##(?=(?:vso|teamcity)?\[)"


def inert_text(text: str) -> str:
    """`text` with whatever could act as a command shown as an escape."""
    text = re.sub(_CONTROL, lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
    text = re.sub(_LINE_COMMAND, r"\1\\x3a", text)
    return re.sub(_INLINE_COMMAND, r"#\\x23", text)


def inert_toml(text: str) -> str:
    """The same TOML, as inert as `inert_text`. Its strings must be basic ones, each on one line."""
    text.encode()  # TOML has no escape for a lone surrogate, so let that raise
    text = re.sub(_CONTROL, lambda match: f"\\u{ord(match[0]):04x}", text)
    return re.sub(_INLINE_COMMAND, r"#\\u0023", text)


def json_line(value: object) -> bytes:
    """One line of printable ASCII, which parses back to exactly `value`."""
    import json  # a plain run needs none

    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    if "##" in text:
        text = re.sub(_INLINE_COMMAND, r"#\\u0023", text)
    return f"{text}\n".encode()
