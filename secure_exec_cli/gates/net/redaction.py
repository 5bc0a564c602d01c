"""Replacing a secret's value in what a server sends back, however that is cut into chunks."""

import base64
import json
from collections.abc import Callable, Iterator, Mapping
from urllib.parse import quote, quote_plus

# From each text that must not be seen to the one that takes its place.
Replacements = Mapping[bytes, bytes]

_SHORTEST_BASE64 = 8  # anything shorter would turn up in unrelated data


def escapes(value: str) -> set[bytes]:
    """The value, and what it becomes inside JSON or a URL."""
    in_json = json.dumps(value)[1:-1]
    texts = (value, in_json, in_json.replace("/", "\\/"), quote(value), quote(value, ""), quote_plus(value))
    return {text.encode() for text in texts}


def spellings(value: str) -> set[bytes]:
    """Its escapes, also in the one case that a server gives a name, and what it becomes inside base64."""
    found = escapes(value) | escapes(value.lower()) | escapes(value.upper())
    for offset in range(3):
        # Only the digits that the value alone decides, at each place where it can start in a group.
        first, last = -(-offset * 8 // 6), (offset + len(value)) * 8 // 6
        if last - first >= _SHORTEST_BASE64:
            found |= escapes(base64.b64encode(bytes(offset) + value.encode())[first:last].decode())
    return found


class Redactor:
    """For one stream. It holds back only an ending that could still grow into a match."""

    def __init__(self, replacements: Callable[[], Replacements]) -> None:
        self._replacements = replacements  # another request may add some while this one is read
        self._held = b""
        self._replaced = 0  # how much of what is held belongs to a match that is already replaced

    def feed(self, chunk: bytes, *, is_last: bool = False) -> bytes:
        data, replacements = self._held + chunk, self._replacements()
        cut = len(data)
        if not is_last:
            cut = min((_unfinished_match(data, text) for text in replacements), default=cut)
        # Overlapping matches all count. Otherwise a decoy just before the value would expose its rest.
        matches = [(start, text) for text in replacements for start in _starts(data, text) if start < cut]
        parts, position = [], self._replaced
        for start, text in sorted(matches, key=lambda match: (match[0], -len(match[1]))):
            if start + len(text) > position:
                parts += [data[position:start], replacements[text]]
                position = start + len(text)
        parts.append(data[position:cut])
        self._held, self._replaced = data[cut:], max(position - cut, 0)
        return b"".join(parts)

    def redact_text(self, text: str) -> str:
        """A whole text from a response's head."""
        return self.feed(text.encode("latin-1"), is_last=True).decode("latin-1")


def _starts(data: bytes, text: bytes, first: int = 0) -> Iterator[int]:
    while (first := data.find(text, first)) >= 0:
        yield first
        first += 1


def _unfinished_match(data: bytes, text: bytes) -> int:
    """Where `data` ends in a beginning of `text`, or its length."""
    candidates = _starts(data, text[:1], max(len(data) - len(text) + 1, 0))
    return next((start for start in candidates if text.startswith(data[start:])), len(data))
