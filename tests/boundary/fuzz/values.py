"""Values that no sane caller would give, and damage to sane ones."""

import math
import types
import typing

SMALL = [0, 0, 1, 1, 2, 3, 3, 4, 5, 8, 9, 12, 15, 16, 31, 32, 64, 0o644]
HUGE = [-1, -15, 255, 256, 65537, 2**31, -(2**31), 2**32, 2**53, -(2**53), 2**63, -(2**64), 10**400]
FRACTIONS = [0.5, -0.5, 5e-324, 1e18, 1e308, -1e308, math.nan, math.inf, -math.inf]
ODD_TEXT = [
    *("", " ", "\0", "\ud800", "\udcff", "\udfff\ud800", "😀", "é", "ß", "İ", "²", "٣", "\u2028", "\ufeff"),
    *("\r\n", "\n", "\x1b[2J", "\n::error::", "##[", "%", "%00", "%2e%2e", "%ff", "\\", "/", "..", "*"),
    *("=", ":", "@", "#", "?", "[", "]", '"', "'", "{", "-", "1e999", "9" * 5000, "x" * 300, "a/" * 600),
]
JSON_TEXT = [
    *(
        "null",
        "1",
        '{"text":"a"}',
        '"\\ud800"',
        '"\ud800"',
        "1e999",
        "[-1e999]",
        "NaN",
        "9" * 5000,
        "9" * 400,
    ),
    *(
        '{"a":1,"a":2}',
        '{"text":1e999}',
        "[",
        "-0",
        *("[" * depth + "]" * depth for depth in (199, 511, 985, 5000)),
    ),
]


def number(chance):
    return chance.choice(SMALL if chance.random() < 0.75 else HUGE)


def damage(chance, sample, pieces=ODD_TEXT):
    """`sample`, which is text or bytes, with a few parts cut, repeated or replaced."""
    for _ in range(chance.choice([1, 1, 2, 4])):
        start = chance.randint(0, len(sample))
        end = start + chance.choice([0, 0, 1, 1, 2, 8, len(sample)])
        piece = chance.choice(pieces)
        if isinstance(sample, bytes):
            piece = chance.choice([piece.encode(errors="surrogatepass"), chance.randbytes(end - start)])
        sample = (
            sample[:start] + chance.choice([piece, piece, sample[:0], sample[start:end] * 2]) + sample[end:]
        )
    return sample


def any_json(chance, words=ODD_TEXT, depth=3):
    match chance.randrange(6 if depth else 4):
        case 0:
            return chance.choice([None, True, False, *FRACTIONS])
        case 1:
            return number(chance)
        case 2 | 3:
            return chance.choice(words)
        case 4:
            return [any_json(chance, words, depth - 1) for _ in range(chance.randrange(3))]
    return {chance.choice(words): any_json(chance, words, depth - 1) for _ in range(chance.randrange(3))}


def damage_tree(chance, tree, words=ODD_TEXT):
    """A copy of a JSON value with one part of it changed."""
    if isinstance(tree, dict | list) and tree and chance.random() < 0.9:
        copy = tree.copy()
        key = chance.choice(list(tree) if isinstance(tree, dict) else range(len(tree)))
        copy[key] = damage_tree(chance, tree[key], words)
        if isinstance(tree, dict) and chance.random() < 0.1:
            copy[damage(chance, key)] = copy.pop(key)
        return copy
    return (
        damage(chance, tree) if isinstance(tree, str) and chance.random() < 0.7 else any_json(chance, words)
    )


class Arguments:
    """Makes values to fit annotations. It prefers what a name suggests, and what ops have answered."""

    def __init__(self, chance, hints):
        self._chance = chance
        self._hints = hints
        self._answers = {}

    def remember(self, area, answer):
        self._answers.setdefault((area, type(answer)), []).append(answer)

    def make(self, kind, area="", name=""):
        chance, origin, parts = self._chance, typing.get_origin(kind), typing.get_args(kind)
        if origin is typing.Literal:
            return chance.choice(parts)
        if origin in (types.UnionType, typing.Union):
            return self.make(chance.choice(parts), area, name)
        if typing.is_typeddict(kind):
            return {key: self.make(field, area, key) for key, field in kind.__annotations__.items()}
        if origin is list:
            return [self.make(parts[0], area, name) for _ in range(chance.randrange(4))]
        if origin is tuple:
            return [self.make(part, area, name) for part in parts]
        if origin is dict:
            earlier = chance.choice(self._answers.get((area, dict), [{"kty": "EC"}]))
            return {**earlier, chance.choice([*earlier, "d"]): self.make(parts[1], area, name)}
        return self._simple(kind, area, name)

    def _simple(self, kind, area, name):
        chance = self._chance
        hints = [hint for hint in self._hints.get(name, ()) if type(hint) is kind]
        answers = self._answers.get((area, kind), [])[-4:]
        is_handle = name in ("handle", "fd", "file", "pid", "ticket") or name.endswith("der")
        known = hints + answers if is_handle else hints or (answers if chance.random() < 0.3 else [])
        if known and chance.random() < 0.9:
            value = chance.choice(known)
            return damage(chance, value) if kind in (str, bytes) and chance.random() < 0.25 else value
        if kind is str:
            return chance.choice(chance.choice([ODD_TEXT, self._hints["path"]]))
        if kind is bytes:
            return chance.randbytes(chance.choice([0, 1, 12, 16, 16, 32, 32, 64, 5000]))
        if kind is float and chance.random() < 0.4:
            return chance.choice(FRACTIONS)
        return {bool: chance.random() < 0.5, int: number(chance), float: number(chance)}.get(kind)
