"""The line editor: entries of several lines, completion and history."""

import re
from collections.abc import Callable, Iterable, Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_completions, is_searching
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

_INDENT = "  "
_NAME = r"(?!\d)[\w$]+"
_TEXT = r"""(?:"[^"\\]*"|'[^'\\]*')"""
# No call is part of it, and nothing before it could make it mean something else.
_BEFORE_CURSOR = re.compile(
    rf"(?:(?<=\.\.\.)|(?<![\w$.]))"
    rf"(?:(?P<owner>(?:{_NAME}|{_TEXT})(?:\??\.{_NAME}|\[(?:\d+|{_TEXT})\])*)\??\.)?(?P<start>{_NAME})?$"
)
_LONGEST_COMPLETED = 200


class NameCompleter(Completer):
    def __init__(self, names_of: Callable[[str], set[str]], commands: Iterable[str]) -> None:
        self._names_of = names_of
        self._commands = commands

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        if re.fullmatch(r"\.[a-z]*", start := document.text_before_cursor):
            names = self._commands
        elif found := _BEFORE_CURSOR.search(document.current_line_before_cursor[-_LONGEST_COMPLETED:]):
            start = found["start"] or ""
            names = filter(re.compile(_NAME).fullmatch, self._names_of(found["owner"] or "globalThis"))
        else:
            return
        for name in sorted(names, key=lambda name: (name.startswith("_"), name)):
            if name.startswith(start):
                yield Completion(name, -len(start))


def make_editor(
    is_unfinished: Callable[[str], bool], completer: Completer, history: History
) -> PromptSession[str]:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def run_or_continue(event: KeyPressEvent) -> None:
        if is_unfinished(event.current_buffer.text):
            add_line(event)
        else:
            event.current_buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def add_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")  # unindented, since this may be inside a template

    @keys.add("tab", filter=~has_completions & Condition(lambda: _is_at_margin(editor)))
    def indent(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text(_INDENT)

    editor: PromptSession[str] = PromptSession(
        "> ",
        multiline=True,
        prompt_continuation="| ",
        key_bindings=keys,
        completer=completer,
        complete_while_typing=False,
        history=history,
    )
    return editor


def _is_at_margin(editor: PromptSession[str]) -> bool:
    document = editor.default_buffer.document
    return document.cursor_position_row > 0 and not document.current_line_before_cursor.strip()
