"""A `#!` line that lets whoever calls the script add to our flags. No run ever reads this line."""

import posixpath
import re
import shlex
from contextlib import suppress

# Linux reads this much of the line, and drops the rest without a word.
_KERNEL_BYTES = 255
_OUR_NAMES = ("secure-exec", "secure_exec_cli")


def shebang_fault(source: str) -> str | None:
    line = re.match(r"#!.*", source[: _KERNEL_BYTES + 1])
    if line is None:
        return None
    data = line[0].encode(errors="replace")
    words = _words(data[2:_KERNEL_BYTES].decode(errors="ignore"))
    start = next((at for at, word in enumerate(words) if posixpath.basename(word) in _OUR_NAMES), None)
    if start is None or "--" in words[start:]:
        return None
    risk = "so this script's arguments are read as flags of secure-exec, and could widen its policy"
    if len(data) > _KERNEL_BYTES:
        return (
            f"Linux reads only {_KERNEL_BYTES} bytes of a #! line, {risk}. Move the grants to a policy file"
        )
    return f'The #! line does not end in "--", {risk}. Write: #!/usr/bin/env -S secure-exec run [flags] --'


def _words(line: str) -> list[str]:
    """As `env -S` splits them, which takes a word that starts with # for a comment."""
    line = re.split(r"\s#", re.sub(r"\s(?:-\w*S|--split-string=)", " ", line))[0]
    with suppress(ValueError):
        return shlex.split(line)
    return line.split()
