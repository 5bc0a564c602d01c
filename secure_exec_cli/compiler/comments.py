"""Where a source's comments are, which esbuild does not say."""

from array import array
from collections.abc import Sequence

from secure_exec_cli.boundary.caller import Caller
from secure_exec_cli.compiler.fixups.tokens import tokenize


def gaps_with(caller: Caller, source: str, mark: str, has_jsx: bool) -> Sequence[object]:
    """The start and end, as 64-bit numbers, of each gap between two tokens that holds `mark`."""
    offsets, end, last_mark = array("Q"), 0, source.rfind(mark)
    for token in tokenize(source, caller.check_progress, has_jsx=has_jsx):
        if source.find(mark, end, token.start) >= 0:
            offsets.extend((end, token.start))
        if (end := token.end) > last_mark:
            break
    else:
        offsets.extend((end, len(source)))
    return [offsets.tobytes()]
