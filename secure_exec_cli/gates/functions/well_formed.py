"""What every function may assume of its input. Our guest code sends nothing else, but may be replaced."""

import json
import math

from secure_exec_cli.errors import OpError


def _finite(text: str) -> None:
    if not math.isfinite(float(text)):
        raise ValueError("not a finite number")


# Numbers are dropped, since only the shape matters here.
_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, parse_int=len).decode


def check_well_formed(target: str, input_json: str) -> None:
    """A second line would be a second request to a command, and NaN passes a test like `amount > most`."""
    try:
        if "\n" not in input_json and "\r" not in input_json and type(_decode(input_json)) is dict:
            return
    except (ValueError, RecursionError):
        pass
    message = f"Invalid input for {target}: it must be one line of JSON: an object, with finite numbers"
    raise OpError("ERR_INVALID_ARG_VALUE", message, name="TypeError")
