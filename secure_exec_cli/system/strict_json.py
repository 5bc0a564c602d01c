"""JSON as its standard has it. Python's own reader takes NaN, and reads 1e999 as infinity."""

import math
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain
from typing import Any


class UnfitJson(ValueError):
    """Python could parse the text, but only by changing or dropping a part. The message says which."""


def read_json(text: str, *, unique_keys: bool = False) -> Any:
    """Raises `UnfitJson` or `json.JSONDecodeError`. Both are a `ValueError`."""
    try:
        return _decoder(unique_keys)(text)
    except RecursionError:
        raise UnfitJson("it is nested too deeply") from None
    except ValueError as error:
        if type(error) is ValueError:  # from `int`
            raise UnfitJson("an integer has too many digits") from None
        raise


def is_deeper(value: object, most_levels: int) -> bool:
    """Whether the lists and dicts of a parsed value nest further than this."""
    members: Iterable[Any] = [value]
    for _ in range(most_levels + 1):
        if not (level := [each for each in members if type(each) is list or type(each) is dict]):
            return False
        members = chain.from_iterable(each.values() if type(each) is dict else each for each in level)
    return True


@cache
def _decoder(unique_keys: bool) -> Callable[[str], Any]:
    import json  # a plain run needs none

    pairs = _unique if unique_keys else None
    return json.JSONDecoder(object_pairs_hook=pairs, parse_float=_finite, parse_constant=_finite).decode


def _finite(text: str) -> float:
    if math.isfinite(number := float(text)):
        return number
    raise UnfitJson(f'the number "{text[:80]}" is too large' if text[-1].isdigit() else f"{text} is not JSON")


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    import json

    members: dict[str, object] = {}
    for key, value in pairs:
        if key in members:
            raise UnfitJson(f"the key {json.dumps(key[:80])} appears twice")
        members[key] = value
    return members
