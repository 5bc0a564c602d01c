"""The tokenizer, for modules that every TypeScript run loads. Few runs need it, and it loads slowly."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from secure_exec_cli.system.waiting import Check

if TYPE_CHECKING:
    from secure_exec_cli.compiler.fixups.tokens import Token


def tokens_of(text: str, check: Check, start: int = 0, *, has_jsx: bool = False) -> "Iterator[Token]":
    from secure_exec_cli.compiler.fixups.tokens import tokenize

    return tokenize(text, check, start, has_jsx=has_jsx)
