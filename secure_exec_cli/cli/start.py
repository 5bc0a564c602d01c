"""The command's entry point. It starts the worker first, so that the two load side by side."""

import gc
import sys

from secure_exec_cli.isolation.process import start_early

# A batch has other processes do its runs.
_COMMANDS_THAT_RUN = ("run", "eval", "check", "repl", "mcp")


def main() -> None:
    gc.disable()  # importing makes many objects and no garbage
    command, *words = sys.argv[1:] or [""]
    # A wrong guess here only costs time: the command line and the policy are yet to be read.
    if command in _COMMANDS_THAT_RUN and not {"none", "--isolation=none", "--help"} & _flags_in(words):
        is_javascript = command == "run" and any(word.endswith((".js", ".mjs", ".cjs")) for word in words)
        start_early("javascript" if is_javascript else "typescript")

    from secure_exec_cli.cli.main import main

    gc.enable()
    main()


def _flags_in(words: list[str]) -> set[str]:
    """Those that start with a dash, and the value of --isolation."""
    pairs = zip(["", *words], words, strict=False)
    return {word for before, word in pairs if word.startswith("-") or before == "--isolation"}
