"""A `#!` line that lets whoever calls the script add to our flags. No run ever reads this line."""

import re
import shlex
from contextlib import suppress

# Linux reads this much of the line, and drops the rest without a word.
_KERNEL_BYTES = 255
# As a path, a module, or what `uvx` and `pipx run` are given.
_OUR_NAME = re.compile(r"(?:.*/|-m)?secure[-_]exec(?:[-_]cli)?(?:[@=\[].*)?")


def shebang_fault(source: str) -> str | None:
    line = re.match(r"#!.*", source[: _KERNEL_BYTES + 1])
    if line is None:
        return None
    data = line[0].encode(errors="replace")
    words = _words(data[2:_KERNEL_BYTES].decode(errors="ignore"))
    ours = [at for at, word in enumerate(words) if _OUR_NAME.fullmatch(word)]
    if not ours or "--" in words[ours[-1] :]:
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
